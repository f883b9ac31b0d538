// RUN: warpfold-opt %s --split-input-file --warpfold-pipeline="target=sm_90 stop-after=distribute" \
// RUN:   | FileCheck %s

// Two rows share one load of the vector, and all three loads are 16 bytes wide.
// CHECK-LABEL:   gpu.func @shared_operand
// CHECK-COUNT-3: load {{.*}} vector<4xi32>
// CHECK-NOT:     load {{.*}} vector<4xi32>
func.func @shared_operand(%w: tensor<16x256xf16>, %x: tensor<256xf16>, %y: tensor<16xf32>) -> tensor<16xf32> {
  %0 = linalg.matvec {warpfold.schedule = #warpfold.schedule<vector = [1, 8], lanes = [1, 32], unroll = [2, 1]>}
      ins(%w, %x : tensor<16x256xf16>, tensor<256xf16>) outs(%y : tensor<16xf32>) -> tensor<16xf32>
  return %0 : tensor<16xf32>
}

// -----

// Rows of odd length do not start on a vector's boundary.
// CHECK-LABEL: gpu.func @odd_rows
// CHECK-NOT:   load {{.*}} vector<
func.func @odd_rows(%x: tensor<4x127xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4x127xf32>) outs(%y : tensor<4xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<vector = [1, 4], lanes = [1, 32]>}
  return %0 : tensor<4xf32>
}

// -----

// No load is wider than its argument's alignment.
// CHECK-LABEL:   gpu.func @alignment
// CHECK-COUNT-2: load {{.*}} vector<2xi32>
func.func @alignment(%x: tensor<4x128xf32> {warpfold.alignment = 8}, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4x128xf32>) outs(%y : tensor<4xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<vector = [1, 4], lanes = [1, 32]>}
  return %0 : tensor<4xf32>
}

// -----

// A row that fits in registers is read once for all three sweeps.
// CHECK-LABEL: gpu.func @softmax
// CHECK:       load {{.*}} vector<4xi32>
// CHECK-NOT:   load
func.func @softmax(%x: tensor<4x128xf32>) -> tensor<4x128xf32> {
  %0 = linalg.softmax {warpfold.schedule = #warpfold.schedule<vector = [1, 4], lanes = [1, 32]>}
      dimension(1) ins(%x : tensor<4x128xf32>) outs(%x : tensor<4x128xf32>) -> tensor<4x128xf32>
  return %0 : tensor<4x128xf32>
}

// -----

// A deep pipeline goes through shared memory. Each thread reads back its own copies, with no barrier.
// CHECK-LABEL: gpu.func @ring
// CHECK:       warpfold.copy_async
// CHECK-NOT:   gpu.barrier
// CHECK:       warpfold.await_copies 2
// CHECK-NOT:   gpu.barrier
func.func @ring(%x: tensor<4x1024xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4x1024xf32>) outs(%y : tensor<4xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<vector = [1, 4], lanes = [1, 32], pipeline = 3>}
  return %0 : tensor<4xf32>
}
