// RUN: warpfold-opt %s --split-input-file --warpfold-pipeline="target=sm_90 stop-after=distribute" \
// RUN:   | FileCheck %s

// A chip that cannot overlap launches, or a user who declines, gets no wait.
// RUN: warpfold-opt %s --split-input-file --warpfold-pipeline="target=sm_80 stop-after=distribute" \
// RUN:   | FileCheck %s --check-prefix=NONE
// RUN: warpfold-opt %s --split-input-file --warpfold-pipeline="overlap=false stop-after=distribute" \
// RUN:   | FileCheck %s --check-prefix=NONE
// NONE:     gpu.func
// NONE-NOT: {{overlap = true|await_previous|release_next}}

// An operand that the previous kernel may write is only prefetched before the wait.
// CHECK-LABEL: gpu.func @variable
// CHECK-SAME:  overlap = true
// CHECK-NOT:   load
// CHECK:       warpfold.prefetch
// CHECK-NOT:   load
// CHECK:       warpfold.await_previous
// CHECK:       load {{.*}} vector<4xi32>
func.func @variable(%x: tensor<4x128xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4x128xf32>) outs(%y : tensor<4xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<vector = [1, 4], lanes = [1, 32], prefetch = 1>}
  return %0 : tensor<4xf32>
}

// -----

// A constant one is loaded.
// CHECK-LABEL: gpu.func @constant
// CHECK:       load {{.*}} vector<4xi32>
// CHECK-NOT:   store
// CHECK:       warpfold.await_previous
func.func @constant(%x: tensor<4x128xf32> {warpfold.constant}, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4x128xf32>) outs(%y : tensor<4xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<vector = [1, 4], lanes = [1, 32], prefetch = 1>}
  return %0 : tensor<4xf32>
}

// -----

// Workgroups that wait for each other hold the next kernel back until the previous one has ended.
// CHECK-LABEL: gpu.func @holds_back
// CHECK-NOT:   warpfold.release_next
// CHECK:       warpfold.await_previous
// CHECK:       warpfold.release_next
func.func @holds_back(%x: tensor<1048576xi32>) -> tensor<1048576xi32> {
  %zero = arith.constant 0 : i32
  %0 = warpfold.scan ins(%x : tensor<1048576xi32>) outs(%x : tensor<1048576xi32>) dimension = 0 from (%zero : i32) {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    warpfold.yield %sum : i32
  }
  return %0 : tensor<1048576xi32>
}
