// REQUIRES: cuda-assembler, cuobjdump, nvdisasm
// RUN: warpfold-compile %s --target=sm_90 --emit=cubin -o %t.cubin --explain 2>&1 \
// RUN:   | FileCheck %s --check-prefix=USAGE
// RUN: cuobjdump -sass %t.cubin | FileCheck %s --implicit-check-not=.CONSTANT

// USAGE: registers {{ *[1-9][0-9]*}} a thread, 0 bytes spilled

// Each load stays on its side of the wait, although both are used only under a later condition.
// CHECK: LDG.E.NA.LTC128B
// CHECK: ACQBULK
// CHECK: LDG.E
// CHECK: FMNMX.NAN

module attributes {gpu.container_module} {
  func.func @main(%w: memref<4xf32> {warpfold.constant}, %x: memref<1xf32> {warpfold.written}) {
    %c1 = arith.constant 1 : index
    warpfold.launch @kernels::@early workgroups(%c1) (%w, %x : memref<4xf32>, memref<1xf32>)
    return
  }
  gpu.module @kernels {
    gpu.func @early(%w: !llvm.ptr<1>, %x: !llvm.ptr<1>) kernel attributes {
        warpfold.resources = #warpfold.resources<threads = 32, overlap = true>} {
      %words = warpfold.stream_load %w : vector<4xi32>
      warpfold.await_previous
      %old = llvm.load %x : !llvm.ptr<1> -> f32
      %thread = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %first = arith.cmpi eq, %thread, %c0 : index
      scf.if %first {
        %floats = vector.bitcast %words : vector<4xi32> to vector<4xf32>
        %v = vector.extract %floats[3] : f32 from vector<4xf32>
        %new = arith.maximumf %old, %v : f32
        llvm.store %new, %x : f32, !llvm.ptr<1>
      }
      gpu.return
    }
  }
}
