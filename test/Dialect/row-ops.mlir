// RUN: warpfold-opt %s --split-input-file --verify-diagnostics | warpfold-opt | FileCheck %s

// CHECK-LABEL: @round_trip
// CHECK: warpfold.scan exclusive ins(%{{.*}} : tensor<4x?xf32>) outs(%{{.*}}) dimension = 1 from (%{{.*}} : f32)
// CHECK: warpfold.select ins(%{{.*}} : memref<9xi8>) outs(%{{.*}} : memref<9xi8>, memref<i32>) dimension = 0
// CHECK: warpfold.sort descending unsigned ins(%{{.*}} : memref<9xi8>)
func.func @round_trip(%x: tensor<4x?xf32>, %zero: f32, %m: memref<9xi8>, %count: memref<i32>) -> tensor<4x?xf32> {
  %0 = warpfold.scan exclusive ins(%x : tensor<4x?xf32>) outs(%x : tensor<4x?xf32>) dimension = 1 from (%zero : f32) {
  ^bb0(%a: f32, %b: f32):
    warpfold.yield %b : f32
  }
  warpfold.select ins(%m : memref<9xi8>) outs(%m, %count : memref<9xi8>, memref<i32>) dimension = 0 {
  ^bb0(%a: i8):
    %odd = arith.trunci %a : i8 to i1
    warpfold.yield %odd : i1
  }
  warpfold.sort descending unsigned ins(%m : memref<9xi8>) outs(%m : memref<9xi8>) dimension = 0
  return %0 : tensor<4x?xf32>
}

// -----

func.func @f(%x: memref<9xf32>, %y: memref<9xf16>) {
  // expected-error @+1 {{needs outputs with the element types of its inputs}}
  warpfold.sort ins(%x : memref<9xf32>) outs(%y : memref<9xf16>) dimension = 0
  return
}

// -----

func.func @f(%x: memref<9xf32>, %t: tensor<9xf32>) {
  // expected-error @+1 {{takes tensors or memrefs, but not both}}
  warpfold.sort ins(%t : tensor<9xf32>) outs(%x : memref<9xf32>) dimension = 0
  return
}

// -----

func.func @f(%x: memref<9xf32>, %y: memref<8xf32>) {
  // expected-error @+1 {{needs inputs and outputs of one shape}}
  warpfold.sort ins(%x : memref<9xf32>) outs(%y : memref<8xf32>) dimension = 0
  return
}

// -----

func.func @f(%x: memref<9xf32>) {
  // expected-error @+1 {{has dimension 1, but operands of rank 1}}
  warpfold.sort ins(%x : memref<9xf32>) outs(%x : memref<9xf32>) dimension = 1
  return
}

// -----

func.func @f(%x: memref<9xf32>) {
  // expected-error @+1 {{with an output for each}}
  warpfold.sort ins(%x, %x : memref<9xf32>, memref<9xf32>) outs(%x : memref<9xf32>) dimension = 0
  return
}

// -----

func.func @f(%x: memref<8xi4>) {
  // expected-error @+1 {{sorts i8 to i64, f16, bf16, f32 and f64, not 'i4'}}
  warpfold.sort ins(%x : memref<8xi4>) outs(%x : memref<8xi4>) dimension = 0
  return
}

// -----

func.func @f(%x: memref<9xf32>) {
  // expected-error @+1 {{cannot take 'f32' as unsigned}}
  warpfold.sort unsigned ins(%x : memref<9xf32>) outs(%x : memref<9xf32>) dimension = 0
  return
}

// -----

func.func @f(%x: memref<8xui8>) {
  // expected-error @+1 {{must say `unsigned` to sort 'ui8'}}
  warpfold.sort ins(%x : memref<8xui8>) outs(%x : memref<8xui8>) dimension = 0
  return
}

// -----

func.func @f(%x: memref<9xf32>, %zero: f16) {
  // expected-error @+1 {{an initial value of the same type}}
  warpfold.scan ins(%x : memref<9xf32>) outs(%x : memref<9xf32>) dimension = 0 from (%zero : f16) {
  ^bb0(%a: f32, %b: f32):
    warpfold.yield %b : f32
  }
  return
}

// -----

func.func @f(%x: memref<9xf32>, %zero: f32) {
  // expected-error @+1 {{needs a region that takes ('f32', 'f32')}}
  warpfold.scan ins(%x : memref<9xf32>) outs(%x : memref<9xf32>) dimension = 0 from (%zero : f32) {
  ^bb0(%a: f32):
    warpfold.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: memref<9xf32>, %keep: i1) {
  // expected-error @+1 {{last one for the counts}}
  warpfold.select ins(%x : memref<9xf32>) outs(%x : memref<9xf32>) dimension = 0 {
  ^bb0(%a: f32):
    warpfold.yield %keep : i1
  }
  return
}

// -----

func.func @f(%x: memref<9xf32>, %n: memref<i8>, %keep: i1) {
  // expected-error @+1 {{needs an i32 or i64 count for each row}}
  warpfold.select ins(%x : memref<9xf32>) outs(%x, %n : memref<9xf32>, memref<i8>) dimension = 0 {
  ^bb0(%a: f32):
    warpfold.yield %keep : i1
  }
  return
}
