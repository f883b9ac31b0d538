// DEFINE: %{tiles} = vector = [1, 1, 8], unroll = [8, 1, 1], matrix = [1, 0], warpgroup = 4
// DEFINE: %{compile} = warpfold-compile %s --emit=ptx -o - --schedule

// Each of four warps loads a quarter of the activations. The next trip's loads follow the fence,
// which would wait for them.
// DEFINE: %{ahead} = '#warpfold.schedule<%{tiles}, warps = [1, 4, 1], pipeline = 1>' --target=sm_90
// RUN: warpfold-compile %s --emit=llvm -o - --schedule %{ahead} \
// RUN:   | FileCheck %s --implicit-check-not=nvvm.mma --implicit-check-not='store i32'
// CHECK-COUNT-8: store i32 {{.*}} addrspace(3)
// CHECK:         fence.proxy.async
// CHECK:         ld.global
// CHECK:         @llvm.nvvm.barrier
// CHECK:         wgmma.fence
// CHECK-COUNT-2: wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16
// CHECK:         wgmma.wait_group

// RUN: %{compile} %{ahead} | FileCheck %s --check-prefix=NARROWED
// NARROWED: .target sm_90a

// Any other program still serves later chips.
// RUN: %{compile} '#warpfold.schedule<vector = [1, 1, 8], matrix = [1, 0]>' --target=sm_90 \
// RUN:   | FileCheck %s --check-prefix=PLAIN
// PLAIN: .target sm_90{{$}}

// RUN: not %{compile} '#warpfold.schedule<%{tiles}, warps = [1, 4, 1]>' --target=sm_100 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CHIP
// CHIP: it needs a warpgroup of 4, but sm_100 has none
// RUN: not %{compile} '#warpfold.schedule<%{tiles}, warps = [1, 6, 1]>' --target=sm_90 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WARPS
// WARPS: a multiple of 4 warps along the rows
// RUN: not %{compile} '#warpfold.schedule<%{tiles}, warps = [2, 4, 1]>' --target=sm_90 2>&1 \
// RUN:   | FileCheck %s --check-prefix=COLUMNS
// COLUMNS: besides its rows, a warpgroup takes only
func.func @f(%x: tensor<64x512xf16>, %w: tensor<256x512xf16>, %y: tensor<64x256xf32>) -> tensor<64x256xf32> {
  %0 = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<64x512xf16>, tensor<256x512xf16>) outs(%y : tensor<64x256xf32>) -> tensor<64x256xf32>
  return %0 : tensor<64x256xf32>
}
