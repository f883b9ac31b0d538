// RUN: warpfold-opt %s --split-input-file --warpfold-pipeline="target=sm_90 stop-after=distribute" \
// RUN:   | FileCheck %s --implicit-check-not=gpu.shuffle --implicit-check-not=warpfold.mma

// A 16 x 32 tile of f16 is two instructions, which also sum across the lanes.
// CHECK-LABEL:   gpu.func @halves
// CHECK-COUNT-2: warpfold.mma {{.*}} : vector<8xf16>, vector<4xf16>, vector<4xf32>
func.func @halves(%w: tensor<16x32xf16>, %x: tensor<32xf16>, %y: tensor<16xf32>) -> tensor<16xf32> {
  %0 = linalg.matvec {warpfold.schedule = #warpfold.schedule<vector = [1, 8], matrix = [0, -1]>}
      ins(%w, %x : tensor<16x32xf16>, tensor<32xf16>) outs(%y : tensor<16xf32>) -> tensor<16xf32>
  return %0 : tensor<16xf32>
}

// -----

// CHECK-LABEL: gpu.func @bytes
// CHECK:       warpfold.mma {{.*}} : vector<16xi8>, vector<8xi8>, vector<4xi32>
func.func @bytes(%w: tensor<16x32xi8>, %x: tensor<32xi8>, %y: tensor<16xi32>) -> tensor<16xi32> {
  %0 = linalg.matvec {warpfold.schedule = #warpfold.schedule<vector = [1, 8], matrix = [0, -1]>}
      ins(%w, %x : tensor<16x32xi8>, tensor<32xi8>) outs(%y : tensor<16xi32>) -> tensor<16xi32>
  return %0 : tensor<16xi32>
}
