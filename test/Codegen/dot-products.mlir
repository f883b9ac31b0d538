// Four products of bytes take one instruction.
// RUN: warpfold-compile %s --target=sm_80 --emit=ptx | FileCheck %s --check-prefix=PTX
// RUN: warpfold-compile %s --target=gfx90a --emit=amdgcn | FileCheck %s --check-prefix=AMD
// RUN: warpfold-compile %s --target=gfx1201 --emit=amdgcn | FileCheck %s --check-prefix=AMD

// PTX:     dp4a.s32.s32
// AMD-NOT: v_perm_b32
// AMD:     v_dot4

func.func @dots(%x: tensor<4096x4096xi8>, %w: tensor<4096x4096xi8>,
                %init: tensor<4096xi32>) -> tensor<4096xi32> {
  %y = linalg.generic {
      indexing_maps = [affine_map<(n, k) -> (n, k)>, affine_map<(n, k) -> (n, k)>,
                       affine_map<(n, k) -> (n)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x, %w : tensor<4096x4096xi8>, tensor<4096x4096xi8>) outs(%init : tensor<4096xi32>) {
  ^bb0(%a: i8, %b: i8, %sum: i32):
    %wa = arith.extsi %a : i8 to i32
    %wb = arith.extsi %b : i8 to i32
    %p = arith.muli %wa, %wb : i32
    %s = arith.addi %sum, %p : i32
    linalg.yield %s : i32
  } -> tensor<4096xi32>
  return %y : tensor<4096xi32>
}
