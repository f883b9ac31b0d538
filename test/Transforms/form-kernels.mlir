// RUN: warpfold-opt %s --warpfold-form-kernels | warpfold-opt | FileCheck %s

// A producer is evaluated inside the reduction, which is still in order.
// CHECK-LABEL: @producer
// CHECK:       warpfold.kernel (%[[ROW:.*]] < 4) reduce (%[[K:.*]] < 8)
// CHECK:         warpfold.load %arg0[%[[ROW]] * 8 + %[[K]]]
// CHECK-NEXT:    math.exp
// CHECK-NEXT:    warpfold.reduce in_order
// CHECK-NOT:   warpfold.kernel
func.func @producer(%x: tensor<4x8xf32>, %start: tensor<4xf32>) -> tensor<4xf32> {
  %0 = math.exp %x : tensor<4x8xf32>
  %1 = linalg.reduce { arith.addf } ins(%0 : tensor<4x8xf32>) outs(%start : tensor<4xf32>) dimensions = [1]
  return %1 : tensor<4xf32>
}

// Neighbouring reduced axes become one loop, with no division left.
// CHECK-LABEL: @two_axes
// CHECK:       warpfold.kernel () reduce (%[[K:.*]] < 15)
// CHECK:         warpfold.load %arg0[%[[K]]]
func.func @two_axes(%x: tensor<3x5xf32>, %start: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<3x5xf32>) outs(%start : tensor<f32>) dimensions = [0, 1]
  return %0 : tensor<f32>
}

// Reshapes and slices are only index arithmetic.
// CHECK-LABEL: @views
// CHECK:       warpfold.kernel (%[[I:.*]] < 4)
// CHECK-NEXT:    warpfold.load %arg0[%[[I]] * 6 + 2]
func.func @views(%x: tensor<24xf32>) -> tensor<4xf32> {
  %0 = tensor.expand_shape %x [[0, 1]] output_shape [4, 6] : tensor<24xf32> into tensor<4x6xf32>
  %1 = tensor.extract_slice %0[0, 2] [4, 1] [1, 1] : tensor<4x6xf32> to tensor<4xf32>
  return %1 : tensor<4xf32>
}

// Sizes that must agree are checked once, on the host.
// CHECK-LABEL: @dynamic
// CHECK:       cf.assert %{{.*}}, "arith.addf on line [[#@LINE+4]]: the sizes of its operands do not agree"
// CHECK-NOT:   cf.assert
// CHECK:       warpfold.kernel
func.func @dynamic(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = arith.addf %x, %y : tensor<?xf32>
  %1 = arith.mulf %0, %y : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// Strides given at launch are symbols of the offset, in a form that parses again.
// CHECK-LABEL: @dynamic_strides
// CHECK-SAME:  memref<2x3xf32, strided<[?, ?]>>
// CHECK:       warpfold.load %arg0[%{{.*}} * symbol(%{{.*}}) + %{{.*}} * symbol(%{{.*}})]
func.func @dynamic_strides(%x: tensor<2x3xf32> {warpfold.strides = array<i64: -1, -1>}) -> tensor<2x3xf32> {
  return %x : tensor<2x3xf32>
}

// An index read from memory is clamped into the table.
// CHECK-LABEL: @gather
// CHECK:       %[[LAST:.*]] = arith.constant 9 : index
// CHECK:       %[[BELOW:.*]] = arith.minsi %{{.*}}, %[[LAST]]
// CHECK:       %[[AT:.*]] = arith.maxsi %[[BELOW]]
// CHECK:       warpfold.load %arg0[symbol(%[[AT]])]
func.func @gather(%table: tensor<10xf32>, %at: tensor<index>) -> f32 {
  %0 = tensor.extract %at[] : tensor<index>
  %1 = tensor.extract %table[%0] : tensor<10xf32>
  return %1 : f32
}

// A broadcast that cannot be one, as the sizes agree, is a plain load.
// CHECK-LABEL: @dynamic_broadcast
// CHECK:       warpfold.kernel (%[[I:.*]] < %{{.*}})
// CHECK-NEXT:    warpfold.load %arg0[%[[I]]]
func.func @dynamic_broadcast(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %0 = tensor.generate %n {
  ^bb0(%i: index):
    %is_one = arith.cmpi eq, %n, %c1 : index
    %at = arith.select %is_one, %c0, %i : index
    %1 = tensor.extract %x[%at] : tensor<?xf32>
    tensor.yield %1 : f32
  } : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// Each point makes a whole byte of a packed result.
// CHECK-LABEL: @packed_result
// CHECK:       warpfold.kernel (%[[BYTE:.*]] < 3)
// CHECK:         warpfold.store %{{.*}}[%[[BYTE]]] : i8, memref<6xi4>
func.func @packed_result(%x: tensor<6xi8>) -> tensor<6xi4> {
  %0 = arith.trunci %x : tensor<6xi8> to tensor<6xi4>
  return %0 : tensor<6xi4>
}

// A vector that every row of a matvec needs is computed once, by a kernel of its own.
// CHECK-LABEL: @reused_operand
// CHECK:       warpfold.kernel (%{{.*}} < 64) {
// CHECK:         math.exp
// CHECK:       warpfold.kernel (%{{.*}} < 512) reduce
// CHECK-NOT:     math.exp
func.func @reused_operand(%w: tensor<512x64xf32>, %x: tensor<64xf32>, %y: tensor<512xf32>) -> tensor<512xf32> {
  %0 = math.exp %x : tensor<64xf32>
  %1 = linalg.matvec ins(%w, %0 : tensor<512x64xf32>, tensor<64xf32>) outs(%y : tensor<512xf32>) -> tensor<512xf32>
  return %1 : tensor<512xf32>
}

// CHECK-LABEL: @table
// CHECK:       warpfold.constant dense<[1, 2, 3]> : tensor<3xi8> -> memref<3xi8>
func.func @table() -> tensor<3xi8> {
  %0 = arith.constant dense<[1, 2, 3]> : tensor<3xi8>
  return %0 : tensor<3xi8>
}

// CHECK-LABEL: @keeps_a_schedule
// CHECK:       warpfold.kernel {{.*}} #warpfold.schedule<vector = [1], lanes = [32]>
func.func @keeps_a_schedule(%x: tensor<64xf32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = linalg.dot {warpfold.schedule = #warpfold.schedule<lanes = [32]>}
      ins(%x, %x : tensor<64xf32>, tensor<64xf32>) outs(%y : tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @empty_result
// CHECK-NOT:   warpfold.kernel
func.func @empty_result(%x: tensor<0x4xf32>) -> tensor<0x4xf32> {
  %0 = math.exp %x : tensor<0x4xf32>
  return %0 : tensor<0x4xf32>
}
