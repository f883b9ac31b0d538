// REQUIRES: cuda-assembler, cuobjdump, nvdisasm
// RUN: warpfold-compile %s --target=sm_90 --emit=cubin -o %t.cubin
// RUN: cuobjdump -sass %t.cubin | FileCheck %s --implicit-check-not=F2I

// Warps exchange an f64 as two words. Storing the low one must not become a conversion, which the
// simulator cannot show, since the fault is the assembler's.
// CHECK: STS
func.func @exchange(%w: tensor<128x6xf64>, %x: tensor<6xf64>, %y: tensor<128xf64>) -> tensor<128xf64> {
  %0 = linalg.matvec {warpfold.schedule = #warpfold.schedule<lanes = [32, 1], unroll = [4, 3], warps = [1, 2]>}
      ins(%w, %x : tensor<128x6xf64>, tensor<6xf64>) outs(%y : tensor<128xf64>) -> tensor<128xf64>
  return %0 : tensor<128xf64>
}
