// RUN: warpfold-opt %s --split-input-file --warpfold-normalize | FileCheck %s

// Only the public function is left, with its calls inlined.
// CHECK-NOT:   @twice
// CHECK-LABEL: @calls(%arg0: f32)
// CHECK-NEXT:  arith.addf %arg0, %arg0
// CHECK-NEXT:  return
func.func private @twice(%x: f32) -> f32 {
  %0 = arith.addf %x, %x : f32
  return %0 : f32
}
func.func @calls(%x: f32) -> f32 {
  %0 = call @twice(%x) : (f32) -> f32
  return %0 : f32
}

// -----

// A written memref becomes a tensor argument and a result.
// CHECK-LABEL: @written
// CHECK-SAME:  (%[[X:.*]]: tensor<4xf32>, %{{.*}}: tensor<4xf32> {warpfold.written}) -> tensor<4xf32>
// CHECK-NEXT:  return %[[X]]
func.func @written(%x: memref<4xf32>, %y: memref<4xf32>) {
  memref.copy %x, %y : memref<4xf32> to memref<4xf32>
  return
}

// -----

// CHECK-LABEL: @strided
// CHECK-SAME:  tensor<4x8xf32> {warpfold.strides = array<i64: -1, 2>}
func.func @strided(%x: memref<4x8xf32, strided<[?, 2], offset: ?>>) {
  return
}

// -----

// A write through a view changes only that part of its buffer.
// CHECK-LABEL: @view
// CHECK:       %[[PART:.*]] = linalg.fill
// CHECK:       %[[WHOLE:.*]] = tensor.insert_slice %[[PART]] into %arg0[2] [3] [1]
// CHECK:       return %[[WHOLE]]
func.func @view(%x: memref<8xf32>, %value: f32) {
  %part = memref.subview %x[2] [3] [1] : memref<8xf32> to memref<3xf32, strided<[1], offset: 2>>
  linalg.fill ins(%value : f32) outs(%part : memref<3xf32, strided<[1], offset: 2>>)
  return
}

// -----

// CHECK-LABEL: @softmax
// CHECK-NOT:   linalg.softmax
// CHECK:       arith.max
// CHECK:       math.exp
// CHECK:       arith.addf
// CHECK:       arith.divf
func.func @softmax(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = linalg.softmax dimension(0) ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

// CHECK-LABEL: @affine
// CHECK:       %[[TILES:.*]] = arith.ceildivsi %arg0
// CHECK:       arith.minsi %[[TILES]], %arg1
func.func @affine(%n: index, %most: index) -> index {
  %0 = affine.min affine_map<(n, most) -> (n ceildiv 8, most)>(%n, %most)
  return %0 : index
}

// -----

// A size that passes through a tensor comes out as the scalar that went in.
// CHECK-LABEL: @shape_tensor
// CHECK-NEXT:  return %arg1
func.func @shape_tensor(%m: index, %n: index) -> index {
  %c1 = arith.constant 1 : index
  %shape = tensor.from_elements %m, %n : tensor<2xindex>
  %0 = tensor.extract %shape[%c1] : tensor<2xindex>
  return %0 : index
}

// -----

// CHECK-LABEL: @flat_position
// CHECK:       %[[ROW:.*]] = arith.muli %arg0, %c9
// CHECK:       arith.addi %[[ROW]], %arg1
func.func @flat_position(%i: index, %j: index) -> index {
  %0 = affine.linearize_index [%i, %j] by (5, 9) : index
  return %0 : index
}

// -----

// CHECK-LABEL: @branch_in_a_reduction
// CHECK-NOT:   scf.if
// CHECK:       arith.select %arg2
func.func @branch_in_a_reduction(%x: tensor<8xf32>, %start: tensor<f32>, %keep: i1) -> tensor<f32> {
  %0 = linalg.reduce ins(%x : tensor<8xf32>) outs(%start : tensor<f32>) dimensions = [0]
    (%in: f32, %sum: f32) {
      %1 = scf.if %keep -> f32 {
        %2 = arith.addf %in, %sum : f32
        scf.yield %2 : f32
      } else {
        scf.yield %sum : f32
      }
      linalg.yield %1 : f32
    }
  return %0 : tensor<f32>
}

// -----

// CHECK-LABEL: @unsigned(%arg0: tensor<4xi8>)
// CHECK-NEXT:  return %arg0
func.func @unsigned(%x: tensor<4xui8>) -> tensor<4xi8> {
  %0 = builtin.unrealized_conversion_cast %x : tensor<4xui8> to tensor<4xi8>
  return %0 : tensor<4xi8>
}

// -----

// A constant that counts along an axis is computed; one that only nearly does is kept.
// CHECK-LABEL: @iota
// CHECK:       tensor.generate
// CHECK-NEXT:  ^bb0(%{{.*}}: index, %[[COLUMN:.*]]: index):
// CHECK-NEXT:    arith.index_cast %[[COLUMN]] : index to i32
// CHECK:       arith.constant dense<[0, 1, 3]>
func.func @iota() -> (tensor<2x3xi32>, tensor<3xi32>) {
  %0 = arith.constant dense<[[0, 1, 2], [0, 1, 2]]> : tensor<2x3xi32>
  %1 = arith.constant dense<[0, 1, 3]> : tensor<3xi32>
  return %0, %1 : tensor<2x3xi32>, tensor<3xi32>
}
