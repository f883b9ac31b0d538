// RUN: warpfold-opt %s --split-input-file --warpfold-normalize --warpfold-form-kernels --verify-diagnostics

// expected-error @+1 {{the input defines no function}}
module {}

// -----

func.func private @elsewhere()
func.func @external_callee() {
  // expected-error @+1 {{needs a callee whose body is one block}}
  call @elsewhere() : () -> ()
  return
}

// -----

func.func private @again() {
  // expected-error @+1 {{is recursive, or inlines to more than 200000 ops}}
  call @again() : () -> ()
  return
}
func.func @recursive() {
  call @again() : () -> ()
  return
}

// -----

// expected-error @+1 {{has branches, which are not supported}}
func.func @branches() {
  cf.br ^next
^next:
  return
}

// -----

func.func @loop_on_tensors(%x: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  // expected-error @+2 {{'scf.for' op is not supported}}
  // expected-note @+1 {{straight-line code}}
  %0 = scf.for %i = %n to %n step %n iter_args(%y = %x) -> tensor<4xf32> {
    scf.yield %y : tensor<4xf32>
  }
  return %0 : tensor<4xf32>
}

// -----

func.func @loop_on_memrefs(%value: f32, %n: index) {
  %x = memref.alloc() : memref<4xf32>
  scf.for %i = %n to %n step %n {
    // expected-error @+1 {{'memref.store' op is not supported inside a body}}
    memref.store %value, %x[%i] : memref<4xf32>
  }
  return
}

// -----

// expected-error @+1 {{is not supported: types are signless integers and floats of up to 64 bits}}
func.func @complex(%x: tensor<4xcomplex<f32>>) {
  return
}

// -----

// expected-error @+1 {{'tensor<*xf32>' is not supported}}
func.func @unranked(%x: tensor<*xf32>) {
  return
}

// -----

// expected-error @+1 {{has no layout in memory; pass words and cut its fields}}
func.func @three_bits(%x: tensor<4xi3>) {
  return
}

// -----

// expected-error @+1 {{has an encoding}}
func.func @encoded(%x: tensor<4xf32, "tiled">) {
  return
}

// -----

// expected-error @+1 {{is too large: the limits are 2^48 elements and rank 30}}
func.func @huge(%x: tensor<33554432x33554432xf32>) {
  return
}

// -----

func.func @too_many_iterations(%x: tensor<1048576x1048576xf32>) -> tensor<1048576x1048576xf32> {
  // expected-error @+1 {{is too large: the limits are 2^48 iterations and 30 loops}}
  %0 = linalg.matmul ins(%x, %x : tensor<1048576x1048576xf32>, tensor<1048576x1048576xf32>)
      outs(%x : tensor<1048576x1048576xf32>) -> tensor<1048576x1048576xf32>
  return %0 : tensor<1048576x1048576xf32>
}

// -----

// expected-error @+1 {{needs strides that are not negative}}
func.func @backwards(%x: memref<4xf32, strided<[-1], offset: 3>>) {
  return
}

// -----

memref.global "private" @state : memref<4xf32>
func.func @mutable_global() {
  // expected-error @+1 {{names a global that is not a constant; pass it as an argument}}
  %0 = memref.get_global @state : memref<4xf32>
  return
}

// -----

func.func @choice_of_buffers(%x: memref<4xf32>, %y: memref<4xf32>, %first: i1) {
  // expected-error @+1 {{'arith.select' op is not supported on memrefs}}
  %0 = arith.select %first, %x, %y : memref<4xf32>
  return
}

// -----

func.func @softmax_of_integers(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @+1 {{needs one floating-point type}}
  %0 = linalg.softmax dimension(0) ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// -----

func.func @unknown_axis(%x: tensor<?x?xf32>, %axis: index) -> index {
  // expected-error @+1 {{needs a constant axis}}
  %0 = tensor.dim %x, %axis : tensor<?x?xf32>
  return %0 : index
}

// -----

func.func @tensor_in_a_body(%i: index) -> tensor<4xf32> {
  %0 = tensor.generate {
  ^bb0(%j: index):
    // expected-error @+1 {{makes a tensor inside a body; move it out}}
    %table = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
    %1 = tensor.extract %table[%i] : tensor<2xf32>
    tensor.yield %1 : f32
  } : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @scatter(%x: tensor<4xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{each axis of an output must be one loop}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%y : tensor<8xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

func.func @scan(%x: tensor<4xf32>, %total: tensor<f32>) -> tensor<4xf32> {
  // expected-error @+1 {{computes result 0 from the running value of result 1, which is a scan}}
  %0:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      outs(%x, %total : tensor<4xf32>, tensor<f32>) {
  ^bb0(%in: f32, %sum: f32):
    %1 = arith.addf %in, %sum : f32
    linalg.yield %1, %1 : f32, f32
  } -> (tensor<4xf32>, tensor<f32>)
  return %0#0 : tensor<4xf32>
}

// -----

func.func @size_from_contents(%size: tensor<index>) -> tensor<?xf32> {
  %n = tensor.extract %size[] : tensor<index>
  // expected-error @+1 {{has a size that depends on a float or on the contents of a tensor}}
  %0 = tensor.empty(%n) : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @assertion_on_contents(%flag: tensor<i1>) {
  %0 = tensor.extract %flag[] : tensor<i1>
  // expected-warning @+1 {{this assertion is not checked}}
  cf.assert %0, "unset"
  return
}

// -----

func.func @sizes_disagree(%x: tensor<4xf32>) -> tensor<5xf32> {
  %0 = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  // expected-error @+1 {{needs two sizes to be equal, but they are 5 and 4}}
  %1 = tensor.cast %0 : tensor<?xf32> to tensor<5xf32>
  return %1 : tensor<5xf32>
}

// -----

// expected-error @+1 {{a written argument cannot be constant}}
func.func @written_constant(%x: memref<4xf32> {warpfold.constant}, %value: f32) {
  linalg.fill ins(%value : f32) outs(%x : memref<4xf32>)
  return
}

// -----

// expected-error @+1 {{a strided memref of sub-byte elements cannot be written}}
func.func @strided_bits(%x: memref<4xi1, strided<[2]>>, %value: i1) {
  linalg.fill ins(%value : i1) outs(%x : memref<4xi1, strided<[2]>>)
  return
}

// -----

// expected-warning @+1 {{'tensor<4xui8>' is returned as signed, with the same bits}}
func.func @unsigned_result(%x: tensor<4xui8>) -> tensor<4xui8> {
  return %x : tensor<4xui8>
}
