// RUN: warpfold-opt %s --split-input-file --warpfold-pipeline="target=sm_90 stop-after=distribute" \
// RUN:   | FileCheck %s

// CHECK-LABEL: gpu.func @half
// CHECK:       math.exp {{.*}} fastmath<afn>
func.func @half(%x: tensor<4x32xf16>) -> tensor<4x32xf16> {
  %0 = linalg.softmax {warpfold.schedule = #warpfold.schedule<lanes = [1, 32]>}
      dimension(1) ins(%x : tensor<4x32xf16>) outs(%x : tensor<4x32xf16>) -> tensor<4x32xf16>
  return %0 : tensor<4x32xf16>
}

// -----

// A result that stays f32 keeps the accurate form.
// CHECK-LABEL: gpu.func @single
// CHECK-NOT:   afn
// CHECK:       math.exp
// CHECK-NOT:   afn
func.func @single(%x: tensor<4x32xf32>) -> tensor<4x32xf32> {
  %0 = linalg.softmax {warpfold.schedule = #warpfold.schedule<lanes = [1, 32]>}
      dimension(1) ins(%x : tensor<4x32xf32>) outs(%x : tensor<4x32xf32>) -> tensor<4x32xf32>
  return %0 : tensor<4x32xf32>
}
