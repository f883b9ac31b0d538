// A sum across the wave uses each chip's cheapest exchange, and never reads or writes LDS.
// DEFINE: %{compile} = warpfold-compile --emit=hsaco -o %t.hsaco --target
// DEFINE: %{disassemble} = llvm-objdump -d %t.hsaco | FileCheck %s --implicit-check-not=ds_ \
// DEFINE:   --implicit-check-not=scratch_ --check-prefixes
// RUN: %{compile}=gfx90a %s && %{disassemble}=ALL,CROSSBAR
// RUN: %{compile}=gfx942 %s && %{disassemble}=ALL,CROSSBAR,DIES
// RUN: %{compile}=gfx950 %s && %{disassemble}=ALL,SWAP,DIES
// RUN: sed '/%%s32/d; s/constant 64/constant 32/; s/%%sum32/%%sum16/' %s > %t.mlir
// RUN: %{compile}=gfx1100 %t.mlir && %{disassemble}=ALL,RDNA
// RUN: %{compile}=gfx1201 %t.mlir && %{disassemble}=ALL,RDNA

// The write-back of this die's L2 must end before the arrival is counted.
// DIES:      buffer_wbl2 sc1
// DIES:      s_waitcnt vmcnt(0)
// ALL:       global_atomic_inc
// DIES:      buffer_inv sc1

// ALL:      v_add_f32_dpp {{.*}} quad_perm:[1,0,3,2]
// ALL:      v_add_f32_dpp {{.*}} quad_perm:[2,3,0,1]
// ALL:      v_mov_b32_dpp {{.*}} row_half_mirror
// ALL:      v_add_f32_dpp {{.*}} quad_perm:[3,2,1,0]
// ALL:      v_add_f32_dpp {{.*}} row_ror:8
// CROSSBAR: ds_swizzle_b32 {{.*}} offset:swizzle(SWAP,16)
// CROSSBAR: ds_bpermute_b32
// SWAP:     v_permlane16_swap_b32
// SWAP:     v_permlane32_swap_b32
// RDNA:     v_permlanex16_b32

module attributes {gpu.container_module} {
  func.func @main(%x: memref<64xf32> {warpfold.written}) {
    %c1 = arith.constant 1 : index
    warpfold.launch @kernels::@butterfly workgroups(%c1) (%x : memref<64xf32>)
    return
  }
  gpu.module @kernels {
    gpu.func @butterfly(%x: !llvm.ptr<1>) kernel attributes {
        warpfold.resources = #warpfold.resources<threads = 64>} {
      %width = arith.constant 64 : i32
      %c1 = arith.constant 1 : i32
      %c2 = arith.constant 2 : i32
      %c4 = arith.constant 4 : i32
      %c8 = arith.constant 8 : i32
      %c16 = arith.constant 16 : i32
      %c32 = arith.constant 32 : i32
      %thread = gpu.thread_id x
      %i = arith.index_cast %thread : index to i32
      %p = llvm.getelementptr %x[%i] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
      %earlier = warpfold.arrive %x, %c4
      %v = llvm.load %p : !llvm.ptr<1> -> f32
      %s1:2 = gpu.shuffle xor %v, %c1, %width : f32
      %sum1 = arith.addf %v, %s1#0 : f32
      %s2:2 = gpu.shuffle xor %sum1, %c2, %width : f32
      %sum2 = arith.addf %sum1, %s2#0 : f32
      %s4:2 = gpu.shuffle xor %sum2, %c4, %width : f32
      %sum4 = arith.addf %sum2, %s4#0 : f32
      %s8:2 = gpu.shuffle xor %sum4, %c8, %width : f32
      %sum8 = arith.addf %sum4, %s8#0 : f32
      %s16:2 = gpu.shuffle xor %sum8, %c16, %width : f32
      %sum16 = arith.addf %sum8, %s16#0 : f32
      %s32:2 = gpu.shuffle xor %sum16, %c32, %width : f32
      %sum32 = arith.addf %sum16, %s32#0 : f32
      llvm.store %sum32, %p : f32, !llvm.ptr<1>
      gpu.return
    }
  }
}
