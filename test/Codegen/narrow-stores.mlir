// REQUIRES: cuda-assembler, cuobjdump, nvdisasm
// DEFINE: %{check} = --target=sm_90 --emit=cubin -o %t.cubin && cuobjdump -sass %t.cubin \
// DEFINE:   | FileCheck %s --implicit-check-not=F2I

// Storing part of a float's bits must not become a conversion. The simulator cannot show this,
// since the fault is the assembler's.
// CHECK: STG

// RUN: warpfold-compile %s --function=halves %{check}
func.func @halves(%x: tensor<f32>) -> (tensor<i16>, tensor<i16>) {
  %sixteen = arith.constant dense<16> : tensor<i32>
  %twice = arith.addf %x, %x : tensor<f32>
  %bits = arith.bitcast %twice : tensor<f32> to tensor<i32>
  %shifted = arith.shrui %bits, %sixteen : tensor<i32>
  %low = arith.trunci %bits : tensor<i32> to tensor<i16>
  %high = arith.trunci %shifted : tensor<i32> to tensor<i16>
  return %low, %high : tensor<i16>, tensor<i16>
}

// Warps exchange an f64 as two words.
// RUN: warpfold-compile %s --function=exchange \
// RUN:   --schedule='#warpfold.schedule<lanes = [32, 1], unroll = [4, 3], warps = [1, 2]>' %{check}
func.func @exchange(%w: tensor<128x6xf64>, %x: tensor<6xf64>, %y: tensor<128xf64>) -> tensor<128xf64> {
  %0 = linalg.matvec ins(%w, %x : tensor<128x6xf64>, tensor<6xf64>) outs(%y : tensor<128xf64>) -> tensor<128xf64>
  return %0 : tensor<128xf64>
}
