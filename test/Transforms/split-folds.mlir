// RUN: warpfold-opt %s --warpfold-form-kernels --warpfold-split-folds --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=in_order

#search = {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}

// The sum starts from -0 in f32, and the initial value is added once, afterwards.
// CHECK-LABEL: @half_sum
// CHECK:       %[[START:.*]] = warpfold.load %arg1
// CHECK:       %[[ZERO:.*]] = arith.constant -0.0{{.*}} : f32
// CHECK:       %[[SUM:.*]] = warpfold.reduce (%{{.*}} : f32) from (%[[ZERO]] : f32)
// CHECK:       %[[WIDE:.*]] = arith.extf %[[START]]
// CHECK:       %[[TOTAL:.*]] = arith.addf %[[WIDE]], %[[SUM]]
// CHECK:       arith.truncf %[[TOTAL]] : f32 to f16
func.func @half_sum(%x: tensor<8xf16>, %start: tensor<f16>) -> tensor<f16> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<8xf16>) outs(%start : tensor<f16>) dimensions = [0]
  return %0 : tensor<f16>
}

// CHECK-LABEL: @half_product_is_wide
// CHECK:       arith.mulf {{.*}} fastmath<contract> : f32
func.func @half_product_is_wide(%x: tensor<8xf16>, %start: tensor<f16>) -> tensor<f16> {
  %0 = linalg.dot ins(%x, %x : tensor<8xf16>, tensor<8xf16>) outs(%start : tensor<f16>) -> tensor<f16>
  return %0 : tensor<f16>
}

// Subtracting from the accumulator is a sum of negated elements.
// CHECK-LABEL: @subtraction
// CHECK:       %[[NEGATED:.*]] = arith.negf
// CHECK:       warpfold.reduce (%[[NEGATED]] : f32)
func.func @subtraction(%x: tensor<8xf32>, %start: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce ins(%x : tensor<8xf32>) outs(%start : tensor<f32>) dimensions = [0]
    (%in: f32, %sum: f32) {
      %1 = arith.subf %sum, %in : f32
      linalg.yield %1 : f32
    }
  return %0 : tensor<f32>
}

// An element that a condition skips becomes the identity.
// CHECK-LABEL: @filtered_product
// CHECK:       %[[ONE:.*]] = arith.constant 1 : i32
// CHECK:       %[[ELEMENT:.*]] = arith.select %arg2, %{{.*}}, %[[ONE]]
// CHECK:       warpfold.reduce (%[[ELEMENT]] : i32) from (%[[ONE]] : i32)
func.func @filtered_product(%x: tensor<8xi32>, %start: tensor<i32>, %keep: i1) -> tensor<i32> {
  %0 = linalg.reduce ins(%x : tensor<8xi32>) outs(%start : tensor<i32>) dimensions = [0]
    (%in: i32, %product: i32) {
      %1 = arith.muli %product, %in : i32
      %2 = arith.select %keep, %1, %product : i32
      linalg.yield %2 : i32
    }
  return %0 : tensor<i32>
}

// The low bits of a wider sum are the sum of the low bits.
// CHECK-LABEL: @wider_integers
// CHECK:       warpfold.reduce (%{{.*}} : i8)
func.func @wider_integers(%x: tensor<8xi32>, %start: tensor<i8>) -> tensor<i8> {
  %0 = linalg.reduce ins(%x : tensor<8xi32>) outs(%start : tensor<i8>) dimensions = [0]
    (%in: i32, %sum: i8) {
      %1 = arith.extsi %sum : i8 to i32
      %2 = arith.addi %1, %in : i32
      %3 = arith.trunci %2 : i32 to i8
      linalg.yield %3 : i8
    }
  return %0 : tensor<i8>
}

// The same does not hold for a maximum.
// CHECK-LABEL: @wider_maximum
// CHECK:       warpfold.reduce in_order
func.func @wider_maximum(%x: tensor<8xi32>, %start: tensor<i8>) -> tensor<i8> {
  // expected-remark @+1 {{cannot be split into an associative combiner}}
  %0 = linalg.reduce ins(%x : tensor<8xi32>) outs(%start : tensor<i8>) dimensions = [0]
    (%in: i32, %best: i8) {
      %1 = arith.extsi %best : i8 to i32
      %2 = arith.maxsi %1, %in : i32
      %3 = arith.trunci %2 : i32 to i8
      linalg.yield %3 : i8
    }
  return %0 : tensor<i8>
}

// torch-mlir's argmax.
// CHECK-LABEL: @argmax_by_maximum
// CHECK:       warpfold.reduce
func.func @argmax_by_maximum(%x: tensor<8xf32>, %low: tensor<f32>, %first: tensor<i64>) -> tensor<i64> {
  %0:2 = linalg.generic #search ins(%x : tensor<8xf32>) outs(%low, %first : tensor<f32>, tensor<i64>) {
  ^bb0(%in: f32, %best: f32, %at: i64):
    %k = linalg.index 0 : index
    %here = arith.index_cast %k : index to i64
    %1 = arith.maximumf %in, %best : f32
    %wins = arith.cmpf ogt, %in, %best : f32
    %2 = arith.select %wins, %here, %at : i64
    linalg.yield %1, %2 : f32, i64
  } -> (tensor<f32>, tensor<i64>)
  return %0#1 : tensor<i64>
}

// JAX's argmin, in which NaN wins and positions break ties, on a row of dynamic length.
// CHECK-LABEL: @argmin_by_positions
// CHECK:       warpfold.reduce
func.func @argmin_by_positions(%x: tensor<?xf32>, %high: tensor<f32>, %first: tensor<i32>) -> tensor<i32> {
  %0:2 = linalg.generic #search ins(%x : tensor<?xf32>) outs(%high, %first : tensor<f32>, tensor<i32>) {
  ^bb0(%in: f32, %best: f32, %at: i32):
    %k = linalg.index 0 : index
    %wide = arith.index_cast %k : index to i64
    %here = arith.trunci %wide : i64 to i32
    %less = arith.cmpf olt, %best, %in : f32
    %nan = arith.cmpf une, %best, %best : f32
    %keeps = arith.ori %less, %nan : i1
    %equal = arith.cmpf oeq, %best, %in : f32
    %earlier = arith.cmpi slt, %at, %here : i32
    %tie = arith.andi %equal, %earlier : i1
    %stays = arith.ori %keeps, %tie : i1
    %1 = arith.select %keeps, %best, %in : f32
    %2 = arith.select %stays, %at, %here : i32
    linalg.yield %1, %2 : f32, i32
  } -> (tensor<f32>, tensor<i32>)
  return %0#1 : tensor<i32>
}

// CHECK-LABEL: @first_true
// CHECK:       warpfold.reduce
func.func @first_true(%x: tensor<8xi1>, %no: tensor<i1>, %first: tensor<index>) -> tensor<index> {
  %0:2 = linalg.generic #search ins(%x : tensor<8xi1>) outs(%no, %first : tensor<i1>, tensor<index>) {
  ^bb0(%in: i1, %seen: i1, %at: index):
    %k = linalg.index 0 : index
    %1 = arith.ori %in, %seen : i1
    %wins = arith.cmpi ugt, %in, %seen : i1
    %2 = arith.select %wins, %k, %at : index
    linalg.yield %1, %2 : i1, index
  } -> (tensor<i1>, tensor<index>)
  return %0#1 : tensor<index>
}

// Searches that share no accumulator are split apart.
// CHECK-LABEL:   @least_and_greatest
// CHECK-COUNT-2: warpfold.reduce
func.func @least_and_greatest(%x: tensor<8xi32>, %start: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %0:2 = linalg.generic #search ins(%x : tensor<8xi32>) outs(%start, %start : tensor<i32>, tensor<i32>) {
  ^bb0(%in: i32, %low: i32, %high: i32):
    %less = arith.cmpi slt, %in, %low : i32
    %more = arith.cmpi sgt, %in, %high : i32
    %1 = arith.select %less, %in, %low : i32
    %2 = arith.select %more, %in, %high : i32
    linalg.yield %1, %2 : i32, i32
  } -> (tensor<i32>, tensor<i32>)
  return %0#0, %0#1 : tensor<i32>, tensor<i32>
}

// Subtracting the accumulator alternates the signs, so order matters.
// CHECK-LABEL: @alternating
// CHECK:       warpfold.reduce in_order
func.func @alternating(%x: tensor<8xf32>, %start: tensor<f32>) -> tensor<f32> {
  // expected-remark @+1 {{cannot be split into an associative combiner}}
  %0 = linalg.reduce ins(%x : tensor<8xf32>) outs(%start : tensor<f32>) dimensions = [0]
    (%in: f32, %sum: f32) {
      %1 = arith.subf %in, %sum : f32
      linalg.yield %1 : f32
    }
  return %0 : tensor<f32>
}

// CHECK-LABEL: @declaration
func.func private @declaration()
