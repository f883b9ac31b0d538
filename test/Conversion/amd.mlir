// RUN: warpfold-opt %s --pass-pipeline='builtin.module(gpu.module(warpfold-lower-to-llvm))' \
// RUN:   | FileCheck %s

module attributes {warpfold.target = "gfx942"} {
gpu.module @kernels {

// Two workgroups of eight waves put four waves on each of the four SIMDs.
// CHECK-LABEL: llvm.func @resources
// CHECK-SAME:  rocdl.flat_work_group_size = "512,512", rocdl.kernel
// CHECK-SAME:  rocdl.waves_per_eu = 4
gpu.func @resources() kernel attributes {
    warpfold.resources = #warpfold.resources<threads = 512, residents = 2>} {
  gpu.return
}

// CHECK-LABEL: llvm.func @memory
// CHECK-NEXT: llvm.load %{{.*}} {alignment = 16 : i64, nontemporal}
// CHECK:      rocdl.barrier
// CHECK:      llvm.fence syncscope("agent") release
// CHECK:      llvm.atomicrmw uinc_wrap {{.*}} syncscope("agent") acquire
gpu.func @memory(%p: !llvm.ptr<1>) kernel attributes {
    warpfold.resources = #warpfold.resources<threads = 64>} {
  warpfold.prefetch %p
  %v = warpfold.stream_load %p : vector<4xi32>
  %count = vector.extract %v[0] : i32 from vector<4xi32>
  gpu.barrier
  %earlier = warpfold.arrive %p, %count
  gpu.return
}

}
}
