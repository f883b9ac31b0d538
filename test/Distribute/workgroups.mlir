// RUN: warpfold-opt %s --split-input-file --warpfold-pipeline="target=sm_90 stop-after=distribute" \
// RUN:   | FileCheck %s --implicit-check-not=atomicrmw

// A cluster meets in shared memory, and needs no workspace.
// CHECK-LABEL: func.func @cluster
// CHECK-NOT:   warpfold.counters
// CHECK:       warpfold.launch {{.*}} workgroups(%c4
// CHECK:       gpu.func {{.*}} cluster = 4
// CHECK:       warpfold.open_mailbox
// CHECK:       warpfold.cluster_wait
// CHECK:       warpfold.expect_bytes
// CHECK:       warpfold.send
// CHECK:       warpfold.await_mailbox
func.func @cluster(%x: tensor<32x64xf32>, %y: tensor<32xf32>) -> tensor<32xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<32x64xf32>) outs(%y : tensor<32xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<lanes = [32, 1], cluster = 4>}
  return %0 : tensor<32xf32>
}

// -----

// The workgroups of a split each store a part, and the last to start combines them. Its ticket
// precedes the next kernel's start. Each word carries a tag that says it is there, so needs no fence.
// CHECK-LABEL: func.func @split
// CHECK:       warpfold.counters tickets
// CHECK:       warpfold.launch {{.*}} workgroups(%c64
// CHECK-NOT:   warpfold.launch
// CHECK:       warpfold.arrive relaxed %{{.*}}, %c64_i32
// CHECK:       warpfold.release_next
// CHECK:       warpfold.await_previous
// CHECK:       llvm.store {{.*}} atomic {{.*}} : i64, !llvm.ptr<1>
// CHECK-NOT:   warpfold.arrive
func.func @split(%x: tensor<32x64xf32>, %y: tensor<32xf32>) -> tensor<32xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<32x64xf32>) outs(%y : tensor<32xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<lanes = [32, 1], split = 64>}
  return %0 : tensor<32xf32>
}

// -----

// Too many parts to tag are stored plainly, and the arrival orders them.
// CHECK-LABEL: func.func @fenced_split
// CHECK-NOT:   atomic
// CHECK:       warpfold.arrive %{{.*}}, %c256_i32
func.func @fenced_split(%x: tensor<32x256xf32>, %y: tensor<32xf32>) -> tensor<32xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<32x256xf32>) outs(%y : tensor<32xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<lanes = [32, 1], split = 256>}
  return %0 : tensor<32xf32>
}
