// These matvecs stream their weights 128 bits at a time, spill nothing and leave room for
// four waves on each SIMD. Steps within a wave are in butterfly.mlir.
// DEFINE: %{shape} =
// DEFINE: %{compile} = warpfold-compile %t.mlir --emit=amdgcn --strategy=vector-distribute --target
// DEFINE: %{check} = FileCheck %s --implicit-check-not=scratch_load --implicit-check-not=scratch_store
// DEFINE: %{all} = sed '%{shape}' %s > %t.mlir \
// DEFINE:   && %{compile}=gfx90a | %{check} && %{compile}=gfx942 | %{check} \
// DEFINE:   && %{compile}=gfx950 | %{check} && %{compile}=gfx1100 | %{check} \
// DEFINE:   && %{compile}=gfx1201 | %{check}
// REDEFINE: %{shape} = s/_N_/14336/g; s/_K_/4096/g
// RUN: %{all}
// REDEFINE: %{shape} = s/_N_/4096/g; s/_K_/14336/g
// RUN: %{all}
// REDEFINE: %{shape} = s/_N_/128256/g; s/_K_/4096/g
// RUN: %{all}
// REDEFINE: %{shape} = s/_N_/4096/g; s/_K_/4096/g
// RUN: %{all}
// REDEFINE: %{shape} = s/_N_/1024/g; s/_K_/4096/g
// RUN: %{all}

// CHECK: global_load_{{(dwordx4|b128) .*( nt| slc|TH_LOAD_NT)}}
// CHECK: {{v_dot2|v_fma_mix|v_mfma|v_wmma|v_dual_dot2}}
// CHECK: ScratchSize: 0
// CHECK: Occupancy: {{([4-9]|1[0-9])$}}

func.func @matvec(%x: tensor<4x_K_xf16>, %w: tensor<_N_x_K_xf16> {warpfold.constant}) -> tensor<4x_N_xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x_N_xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x_N_xf32>) -> tensor<4x_N_xf32>
  %y = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
                                      affine_map<(m, n, k) -> (n, k)>,
                                      affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<4x_K_xf16>, tensor<_N_x_K_xf16>)
      outs(%init : tensor<4x_N_xf32>) -> tensor<4x_N_xf32>
  return %y : tensor<4x_N_xf32>
}
