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

// Rows of odd length are read from the vector's boundary before each.
// CHECK-LABEL: gpu.func @odd_rows
// CHECK:       load {{.*}} vector<4xi32>
func.func @odd_rows(%x: tensor<4x127xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4x127xf32>) outs(%y : tensor<4xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<vector = [1, 4], lanes = [1, 32]>}
  return %0 : tensor<4xf32>
}

// -----

// Here the last vector would reach past the buffer.
// CHECK-LABEL: gpu.func @odd_buffer
// CHECK-NOT:   load {{.*}} vector<
func.func @odd_buffer(%x: tensor<3x127xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<3x127xf32>) outs(%y : tensor<3xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<vector = [1, 4], lanes = [1, 32]>}
  return %0 : tensor<3xf32>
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

// -----

// Lanes that each read 64 bytes copy side by side, and so wait for each other before they read.
// CHECK-LABEL:   gpu.func @stretch
// CHECK-COUNT-4: warpfold.copy_async
// CHECK:         warpfold.await_copies 1
// CHECK-NEXT:    warpfold.warp_barrier
// CHECK-COUNT-4: llvm.load {{.*}} !llvm.ptr<3> -> vector<4xi32>
// CHECK:         warpfold.warp_barrier
// CHECK:         warpfold.copy_async
func.func @stretch(%x: tensor<4x4096xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4x4096xf32>) outs(%y : tensor<4xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<vector = [1, 16], lanes = [1, 32], pipeline = 2>}
  return %0 : tensor<4xf32>
}

// -----

// A row that an index picks at each step of the sum is read in vectors too.
// CHECK-LABEL: gpu.func @gathered_rows
// CHECK:       scf.for
// CHECK:       stream_load {{.*}} vector<4xi32>
// CHECK-NOT:   load {{.*}} f16
func.func @gathered_rows(%table: tensor<1000x256xf16>, %picks: tensor<50xi16>, %y: tensor<256xf16>) -> tensor<256xf16> {
  %0 = linalg.generic {indexing_maps = [affine_map<(n, k) -> (k)>, affine_map<(n, k) -> (n)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%picks : tensor<50xi16>) outs(%y : tensor<256xf16>)
      attrs = {warpfold.schedule = #warpfold.schedule<vector = [8, 1], lanes = [32, 1]>} {
  ^bb0(%pick: i16, %sum: f16):
    %row = arith.index_cast %pick : i16 to index
    %n = linalg.index 0 : index
    %value = tensor.extract %table[%row, %n] : tensor<1000x256xf16>
    %next = arith.addf %sum, %value : f16
    linalg.yield %next : f16
  } -> tensor<256xf16>
  return %0 : tensor<256xf16>
}
