// RUN: warpfold-opt %s --pass-pipeline='builtin.module(gpu.module(warpfold-lower-to-llvm))' \
// RUN:   | FileCheck %s --implicit-check-not=noalias --implicit-check-not=.nc

module attributes {warpfold.target = "sm_90"} {
gpu.module @kernels {

// CHECK:       llvm.mlir.global external @warpfold_shared() {addr_space = 3 : i32, alignment = 16 : i64}

// CHECK-LABEL: llvm.func @resources
// CHECK-SAME:  nvvm.cluster_dim = array<i32: 4, 1, 1>, nvvm.kernel, nvvm.minctasm = 2 : i32, nvvm.reqntid = array<i32: 256, 1, 1>
gpu.func @resources() kernel attributes {
    warpfold.resources = #warpfold.resources<threads = 256, cluster = 4, residents = 2>} {
  gpu.return
}

// CHECK-LABEL: llvm.func @early_load
// CHECK: has_side_effects {{.*}}"ld.global.L1::no_allocate.L2::128B.v4.b32
// CHECK: has_side_effects {{.*}}"griddepcontrol.wait;", "~{memory}"
gpu.func @early_load(%p: !llvm.ptr<1>) kernel attributes {
    warpfold.resources = #warpfold.resources<threads = 32, overlap = true>} {
  %v = warpfold.stream_load %p : vector<4xi32>
  warpfold.await_previous
  llvm.store %v, %p : vector<4xi32>, !llvm.ptr<1>
  gpu.return
}

// CHECK-LABEL: llvm.func @exchange
// CHECK: nvvm.shfl.sync bfly
// CHECK: nvvm.barrier0
// CHECK: mbarrier.init
// CHECK: nvvm.cluster.arrive.relaxed {aligned}
// CHECK: nvvm.cluster.wait {aligned}
// CHECK: nvvm.mapa
// CHECK: st.async
// CHECK: mbarrier.try_wait
// CHECK: atom.acq_rel.gpu.global.inc.u32
gpu.func @exchange(%counter: !llvm.ptr<1>) kernel attributes {
    warpfold.resources = #warpfold.resources<threads = 32, sharedBytes = 4, cluster = 2>} {
  %c1 = arith.constant 1 : i32
  %c32 = arith.constant 32 : i32
  %v, %valid = gpu.shuffle xor %c1, %c1, %c32 : i32
  gpu.barrier
  %shared = warpfold.shared_memory
  warpfold.open_mailbox %shared
  warpfold.cluster_arrive
  warpfold.cluster_wait
  warpfold.expect_bytes %shared, %c32
  warpfold.send %v, %shared, %shared, %c1
  warpfold.await_mailbox %shared
  %earlier = warpfold.arrive %counter, %v
  gpu.return
}

}
}
