// RUN: warpfold-opt %s --split-input-file --warpfold-pipeline=stop-after=fuse-kernels \
// RUN:   | FileCheck %s --implicit-check-not=warpfold.kernel --implicit-check-not=warpfold.load \
// RUN:       --implicit-check-not=warpfold.store

// A consumer joins its reduction, and the sums are never stored.
// CHECK-LABEL: @consumer
// CHECK:       warpfold.kernel
// CHECK:         warpfold.load %arg0
// CHECK:         %[[ROOT:.*]] = math.sqrt
// CHECK:         warpfold.store %[[ROOT]]
func.func @consumer(%x: tensor<4x8xf32>) -> tensor<4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4xf32>
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4x8xf32>) outs(%zeros : tensor<4xf32>) dimensions = [1]
  %1 = math.sqrt %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// -----

// Siblings share one load.
// CHECK-LABEL:   @siblings
// CHECK:         warpfold.kernel
// CHECK:           warpfold.load %arg0
// CHECK-COUNT-2:   warpfold.store
func.func @siblings(%x: tensor<4x8xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %zeros = arith.constant dense<0> : tensor<4xi32>
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<4x8xi32>) outs(%zeros : tensor<4xi32>) dimensions = [1]
  %1 = linalg.reduce { arith.maxsi } ins(%x : tensor<4x8xi32>) outs(%zeros : tensor<4xi32>) dimensions = [1]
  return %0, %1 : tensor<4xi32>, tensor<4xi32>
}

// -----

// A softmax reads and writes once, at any size, and its batch axes become one loop.
// CHECK-LABEL:   @softmax
// CHECK:         warpfold.kernel (%{{[a-z0-9]+}} < %{{[a-z0-9_]+}}) reduce
// CHECK:           warpfold.load %arg0
// CHECK-COUNT-2:   warpfold.reduce
// CHECK:           warpfold.store
func.func @softmax(%x: tensor<?x3x?xf32>) -> tensor<?x3x?xf32> {
  %0 = linalg.softmax dimension(2) ins(%x : tensor<?x3x?xf32>) outs(%x : tensor<?x3x?xf32>) -> tensor<?x3x?xf32>
  return %0 : tensor<?x3x?xf32>
}

// -----

// A consumer that sees the rows flattened joins all the same.
// CHECK-LABEL: @flattened_consumer
// CHECK:       warpfold.kernel (%{{.*}} < 4) reduce (%{{.*}} < 8)
// CHECK:         warpfold.load %arg0
// CHECK:         warpfold.store
func.func @flattened_consumer(%x: tensor<4x8xf32>) -> tensor<32xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<4x8xf32>) outs(%x : tensor<4x8xf32>) -> tensor<4x8xf32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<4x8xf32> into tensor<32xf32>
  %2 = math.log %1 : tensor<32xf32>
  return %2 : tensor<32xf32>
}

// -----

// A reduction across another's results needs them all, so it stays apart.
// CHECK-LABEL: @across_rows
// CHECK:       warpfold.kernel
// CHECK:         warpfold.load %arg0
// CHECK:         warpfold.store %{{.*}}, %[[SUMS:.*]][
// CHECK:       warpfold.kernel
// CHECK:         warpfold.load %[[SUMS]]
// CHECK:         warpfold.store
func.func @across_rows(%x: tensor<4x8xi32>) -> tensor<i32> {
  %zeros = arith.constant dense<0> : tensor<4xi32>
  %zero = arith.constant dense<0> : tensor<i32>
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<4x8xi32>) outs(%zeros : tensor<4xi32>) dimensions = [1]
  %1 = linalg.reduce { arith.maxsi } ins(%0 : tensor<4xi32>) outs(%zero : tensor<i32>) dimensions = [0]
  return %1 : tensor<i32>
}

// -----

// An update that reads each element only where it writes it needs no copy.
// CHECK-LABEL: @in_place
// CHECK-NOT:   memref.alloc
// CHECK:       warpfold.kernel
// CHECK:         warpfold.load %arg0
// CHECK:         warpfold.store %{{.*}}, %arg0
func.func @in_place(%x: memref<8xf32>) {
  linalg.exp ins(%x : memref<8xf32>) outs(%x : memref<8xf32>)
  return
}

// -----

// A transposition in place would overwrite what another thread has yet to read.
// CHECK-LABEL: @not_in_place
// CHECK:       warpfold.kernel
// CHECK:         warpfold.load %arg0
// CHECK:         warpfold.store %{{.*}}, %[[COPY:.*]][
// CHECK:       warpfold.kernel
// CHECK:         warpfold.load %[[COPY]]
// CHECK:         warpfold.store %{{.*}}, %arg0
func.func @not_in_place(%x: memref<8x8xf32>) {
  %copy = memref.alloc() : memref<8x8xf32>
  linalg.transpose ins(%x : memref<8x8xf32>) outs(%copy : memref<8x8xf32>) permutation = [1, 0]
  memref.copy %copy, %x : memref<8x8xf32> to memref<8x8xf32>
  return
}

// -----

// A small matvec normalizes its own vector.
// CHECK-LABEL: @small_matvec
// CHECK:       warpfold.kernel
// CHECK:         warpfold.load %arg1
// CHECK:         warpfold.load %arg0
// CHECK:         warpfold.store
func.func @small_matvec(%w: tensor<128x64xf32>, %x: tensor<64xf32>) -> tensor<128xf32> {
  %zeros = arith.constant dense<0.0> : tensor<128xf32>
  %0 = linalg.softmax dimension(0) ins(%x : tensor<64xf32>) outs(%x : tensor<64xf32>) -> tensor<64xf32>
  %1 = linalg.matvec ins(%w, %0 : tensor<128x64xf32>, tensor<64xf32>) outs(%zeros : tensor<128xf32>) -> tensor<128xf32>
  return %1 : tensor<128xf32>
}

// -----

// A large one would repeat that too often.
// CHECK-LABEL: @large_matvec
// CHECK:       warpfold.kernel
// CHECK:         warpfold.load %arg1
// CHECK:         warpfold.store
// CHECK:       warpfold.kernel
// CHECK:         warpfold.load
// CHECK:         warpfold.load
// CHECK:         warpfold.store
func.func @large_matvec(%w: tensor<16777216x64xf32>, %x: tensor<64xf32>) -> tensor<16777216xf32> {
  %zeros = arith.constant dense<0.0> : tensor<16777216xf32>
  %0 = linalg.softmax dimension(0) ins(%x : tensor<64xf32>) outs(%x : tensor<64xf32>) -> tensor<64xf32>
  %1 = linalg.matvec ins(%w, %0 : tensor<16777216x64xf32>, tensor<64xf32>) outs(%zeros : tensor<16777216xf32>) -> tensor<16777216xf32>
  return %1 : tensor<16777216xf32>
}

// -----

// Tiny kernels of one shape share a launch, though they share no data.
// CHECK-LABEL: @counters
// CHECK:       warpfold.kernel
// CHECK:         warpfold.load %arg0
// CHECK:         warpfold.store
// CHECK:         warpfold.load %arg1
// CHECK:         warpfold.store
func.func @counters(%a: tensor<4xi64>, %b: tensor<4xi64>) -> (tensor<4xi64>, tensor<4xi64>) {
  %one = arith.constant dense<1> : tensor<4xi64>
  %0 = arith.addi %a, %one : tensor<4xi64>
  %1 = arith.addi %b, %one : tensor<4xi64>
  return %0, %1 : tensor<4xi64>, tensor<4xi64>
}
