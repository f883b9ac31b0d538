// RUN: warpfold-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{unknown field 'threads'; a schedule has vector,}}
module attributes {a.b = #warpfold.schedule<threads = 4>} {}

// -----

// expected-error @+1 {{'lanes' is given twice}}
module attributes {a.b = #warpfold.schedule<lanes = [32], lanes = [32]>} {}

// -----

// expected-error @+1 {{'warps' has 1 entries, but an earlier list has 2}}
module attributes {a.b = #warpfold.schedule<lanes = [1, 32], warps = [4]>} {}

// -----

// expected-error @+1 {{'vector' takes values from 1 to 4096, not 0}}
module attributes {a.b = #warpfold.schedule<vector = [0]>} {}

// -----

// expected-error @+1 {{'split' takes values from 1 to 4096, not 5000}}
module attributes {a.b = #warpfold.schedule<split = 5000>} {}

// -----

// expected-error @+1 {{'matrix' names two loops}}
module attributes {a.b = #warpfold.schedule<matrix = [0]>} {}

// -----

// expected-error @+1 {{warpfold.target must be a string}}
module attributes {warpfold.target = 90} {}

// -----

// expected-error @+1 {{unknown target 'sm_1'}}
module attributes {warpfold.target = "sm_1"} {}

// -----

// expected-error @+1 {{warpfold.schedule must be a #warpfold.schedule}}
module attributes {warpfold.schedule = "fast"} {}

// -----

// expected-error @+1 {{warpfold.resources must be a #warpfold.resources}}
module attributes {warpfold.resources = 1} {}

// -----

// expected-error @+1 {{unknown attribute 'warpfold.speed'}}
module attributes {warpfold.speed = 1} {}

// -----

// expected-error @+1 {{'warpfold.constant' on argument 0 needs a ranked tensor or memref}}
func.func private @f(f32 {warpfold.constant})

// -----

// expected-error @+1 {{takes no value}}
func.func private @f(tensor<4xf32> {warpfold.constant = false})

// -----

// expected-error @+1 {{must be a power of two of at least 4, not 2}}
func.func private @f(tensor<4xf32> {warpfold.alignment = 2})

// -----

// expected-error @+1 {{must be a power of two of at least 4, not 12}}
func.func private @f(tensor<4xf32> {warpfold.alignment = 12})

// -----

// expected-error @+1 {{with a stride, or -1, for each axis}}
func.func private @f(tensor<4x4xf32> {warpfold.strides = array<i64: 1>})

// -----

// expected-error @+1 {{is not an attribute that Warpfold knows}}
func.func private @f(tensor<4xf32> {warpfold.const})
