// RUN: warpfold-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{has the negative extent -1}}
  warpfold.kernel (%i < -1) {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{at most one limit for each loop}}
  warpfold.kernel (%i < %n) attributes {limits = array<i64: 1, 2>} {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{has the negative limit -1}}
  warpfold.kernel (%i < %n) attributes {limits = array<i64: -1>} {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{is too large: the limits are 2^48 points}}
  warpfold.kernel (%i < 4294967296, %j < 4294967296) {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs loops of type index}}
  "warpfold.kernel"() <{operandSegmentSizes = array<i32: 0, 0>, staticExtents = array<i64: 4>}> ({
  ^bb0(%i: f32):
  }) : () -> ()
  return
}

// -----

func.func @f() {
  warpfold.kernel () {
    // expected-error @+1 {{must be directly inside a func.func}}
    warpfold.kernel () {}
  }
  return
}

// -----

func.func @f(%x: memref<4xf32>) {
  warpfold.kernel (%i < 4) {
    // expected-error @+1 {{cannot be inside a kernel}}
    %0 = memref.load %x[%i] : memref<4xf32>
  }
  return
}

// -----

func.func @f() {
  warpfold.kernel () {
    // expected-error @+1 {{uses 'vector<2xi8>' inside a kernel}}
    %0 = arith.constant dense<0> : vector<2xi8>
  }
  return
}

// -----

func.func @f(%x: memref<4xf32>) {
  // expected-error @+1 {{must be inside a warpfold.kernel}}
  %0 = warpfold.load %x[0] : memref<4xf32> -> f32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must be inside a warpfold.kernel}}
  %0 = warpfold.index [0]
  return
}

// -----

func.func @f(%x: memref<4xf32>) {
  warpfold.kernel (%i < 4) {
    // expected-error @+1 {{expected one offset}}
    %0 = warpfold.load %x[%i, %i] : memref<4xf32> -> f32
  }
  return
}

// -----

func.func @f() {
  warpfold.kernel () {
    // expected-error @+1 {{one input for each index}}
    %0 = "warpfold.index"() <{map = affine_map<(i) -> (i)>}> : () -> index
  }
  return
}

// -----

func.func @f(%x: memref<4xi4>) {
  warpfold.kernel (%i < 4) {
    // expected-error @+1 {{accesses 8, 16, 32 or 64 bits at a time, not 'i4'}}
    %0 = warpfold.load %x[%i] : memref<4xi4> -> i4
  }
  return
}

// -----

func.func @f(%x: memref<4xvector<2xf32>>) {
  warpfold.kernel (%i < 4) {
    // expected-error @+1 {{needs a buffer of scalars}}
    %0 = warpfold.load %x[%i] : memref<4xvector<2xf32>> -> f32
  }
  return
}

// -----

func.func @f(%v: i8) {
  %c = warpfold.constant dense<[1, 2]> : tensor<2xi8> -> memref<2xi8>
  warpfold.kernel () {
    // expected-error @+1 {{writes a constant}}
    warpfold.store %v, %c[0] : i8, memref<2xi8>
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{return a row-major memref shaped like 'tensor<2xi8>'}}
  %c = warpfold.constant dense<[1, 2]> : tensor<2xi8> -> memref<4xi8>
  return
}

// -----

func.func @f(%v: f32) {
  warpfold.kernel (%i < 4) {
    // expected-error @+1 {{is in a kernel with no reduction loop}}
    %r = warpfold.reduce (%v : f32) from (%v : f32) {
    ^bb0(%a: f32, %b: f32):
      warpfold.yield %a : f32
    }
  }
  return
}

// -----

func.func @f(%v: f32) {
  warpfold.kernel () reduce (%k < 4) {
    // expected-error @+1 {{needs a region that takes ('f32', 'f32')}}
    %r = warpfold.reduce (%v : f32) from (%v : f32) {
    ^bb0(%a: f32):
      warpfold.yield %a : f32
    }
  }
  return
}

// -----

func.func @f(%v: f32) {
  warpfold.kernel () reduce (%k < 4) {
    // expected-error @+1 {{must yield and return ('f32')}}
    %r = warpfold.reduce (%v : f32) from (%v : f32) {
    ^bb0(%a: f32, %b: f32):
      warpfold.yield %a, %b : f32, f32
    }
  }
  return
}

// -----

func.func @f(%v: f32) {
  warpfold.kernel () reduce (%k < 4) {
    // expected-error @+1 {{needs one element of each accumulator's type}}
    %r = warpfold.reduce () from (%v : f32) {
    ^bb0(%a: f32):
      warpfold.yield %a : f32
    }
  }
  return
}

// -----

func.func @f(%x: memref<4xf32>) {
  warpfold.kernel () reduce (%k < 4) {
    %e = warpfold.load %x[%k] : memref<4xf32> -> f32
    // expected-error @+1 {{starts from a value that varies along the reduction loop}}
    %r = warpfold.reduce (%e : f32) from (%e : f32) {
    ^bb0(%a: f32, %b: f32):
      warpfold.yield %a : f32
    }
  }
  return
}

// -----

func.func @f(%x: memref<4xf32>, %v: f32) {
  warpfold.kernel () reduce (%k < 4) {
    %e = warpfold.load %x[%k] : memref<4xf32> -> f32
    // expected-error @+1 {{has a combiner that depends on a loop or on memory}}
    %r = warpfold.reduce (%e : f32) from (%v : f32) {
    ^bb0(%a: f32, %b: f32):
      warpfold.yield %e : f32
    }
  }
  return
}
