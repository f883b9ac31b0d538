// RUN: warpfold-opt %s --split-input-file --warpfold-pipeline="target=sm_90 stop-after=distribute" \
// RUN:   | FileCheck %s --implicit-check-not=gpu.shuffle --implicit-check-not=gpu.barrier

// A row in one thread needs no exchange.
// CHECK-LABEL: gpu.func @in_a_thread
func.func @in_a_thread(%x: tensor<32x4xf32>, %y: tensor<32xf32>) -> tensor<32xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<32x4xf32>) outs(%y : tensor<32xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<vector = [1, 4], lanes = [32, 1]>}
  return %0 : tensor<32xf32>
}

// -----

// A row held by 8 lanes takes log2(8) shuffles and no barrier.
// CHECK-LABEL:   gpu.func @in_a_warp
// CHECK-COUNT-3: gpu.shuffle xor
func.func @in_a_warp(%x: tensor<4x8xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4x8xf32>) outs(%y : tensor<4xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<lanes = [4, 8]>}
  return %0 : tensor<4xf32>
}

// -----

// Lanes that hold 4 rows each finish half of them at every step: 2 + 1 + 1 shuffles, not 3 x 4.
// CHECK-LABEL:   gpu.func @halving
// CHECK-COUNT-4: gpu.shuffle xor
func.func @halving(%x: tensor<16x8xf32>, %y: tensor<16xf32>) -> tensor<16xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<16x8xf32>) outs(%y : tensor<16xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<lanes = [4, 8], unroll = [4, 1]>}
  return %0 : tensor<16xf32>
}

// -----

// A 64-bit value is shuffled as two words.
// CHECK-LABEL:   gpu.func @wide
// CHECK-COUNT-2: gpu.shuffle xor
func.func @wide(%x: tensor<16x2xf64>, %y: tensor<16xf64>) -> tensor<16xf64> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<16x2xf64>) outs(%y : tensor<16xf64>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<lanes = [16, 2]>}
  return %0 : tensor<16xf64>
}

// -----

// Warps meet once, in shared memory.
// CHECK-LABEL: gpu.func @in_a_workgroup
// CHECK:       llvm.store {{.*}} !llvm.ptr<3>
// CHECK:       gpu.barrier
// CHECK:       llvm.load {{.*}} !llvm.ptr<3>
func.func @in_a_workgroup(%x: tensor<32x2xf32>, %y: tensor<32xf32>) -> tensor<32xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<32x2xf32>) outs(%y : tensor<32xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<lanes = [32, 1], warps = [1, 2]>}
  return %0 : tensor<32xf32>
}
