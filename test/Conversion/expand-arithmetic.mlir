// RUN: warpfold-opt %s --split-input-file \
// RUN:   --pass-pipeline='builtin.module(gpu.module(warpfold-expand-arithmetic))' | FileCheck %s

module attributes {warpfold.target = "sm_90"} {
gpu.module @kernels {

// CHECK-LABEL: @quick_exp
// CHECK:      arith.mulf
// CHECK-NEXT: llvm.nvvm.ex2.approx.ftz
// CHECK-NEXT: gpu.return
gpu.func @quick_exp(%x: f32) -> f32 {
  %r = math.exp %x fastmath<afn> : f32
  gpu.return %r : f32
}

// CHECK-LABEL: @half_goes_through_f32
// CHECK:     arith.extf {{.*}} f16 to f32
// CHECK-NOT: llvm.call @
// CHECK:     llvm.nvvm.rsqrt.approx.ftz.f
// CHECK:     arith.truncf {{.*}} f32 to f16
gpu.func @half_goes_through_f32(%x: f16) -> f16 {
  %r = math.rsqrt %x : f16
  gpu.return %r : f16
}

// CHECK-LABEL: @rare_function
// CHECK: llvm.call @_Z3cosd
gpu.func @rare_function(%x: f64) -> f64 {
  %r = math.cos %x : f64
  gpu.return %r : f64
}

// CHECK-LABEL:   @small_power
// CHECK-COUNT-2: arith.mulf
// CHECK-NEXT:    arith.truncf
gpu.func @small_power(%x: f16) -> f16 {
  %three = arith.constant 3.0 : f16
  %r = math.powf %x, %three : f16
  gpu.return %r : f16
}

// CHECK-LABEL: @only_allowed_contractions
// CHECK-NEXT: math.fma
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
gpu.func @only_allowed_contractions(%x: f32, %y: f32) -> f32 {
  %p = arith.mulf %x, %y fastmath<contract> : f32
  %s = arith.addf %x, %p fastmath<contract> : f32
  %q = arith.mulf %s, %y : f32
  %r = arith.addf %x, %q fastmath<contract> : f32
  gpu.return %r : f32
}

// CHECK-LABEL: @only_allowed_quick_division
// CHECK-NEXT: llvm.nvvm.div.full
// CHECK-NEXT: arith.divf
gpu.func @only_allowed_quick_division(%x: f32, %y: f32) -> f32 {
  %q = arith.divf %x, %y fastmath<afn> : f32
  %r = arith.divf %q, %y : f32
  gpu.return %r : f32
}

// CHECK-LABEL: @divisor_is_never_zero
// CHECK: %[[SAFE:.*]] = arith.select
// CHECK: arith.divsi %{{.*}}, %[[SAFE]]
gpu.func @divisor_is_never_zero(%x: i32, %y: i32) -> i32 {
  %r = arith.divsi %x, %y : i32
  gpu.return %r : i32
}

// CHECK-LABEL: @fp8_pair
// CHECK:      llvm.nvvm.e4m3x2.to.f16x2.rn
// CHECK-NEXT: gpu.return
gpu.func @fp8_pair(%x: vector<2xf8E4M3FN>) -> vector<2xf16> {
  %r = arith.extf %x : vector<2xf8E4M3FN> to vector<2xf16>
  gpu.return %r : vector<2xf16>
}

}
}

// -----

// The instruction of gfx942 reads the FNUZ encoding, so the OCP one takes bit operations.
module attributes {warpfold.target = "gfx942"} {
gpu.module @kernels {

// CHECK-LABEL: @fnuz
// CHECK: llvm.amdgcn.cvt.pk.f32.fp8
gpu.func @fnuz(%x: f8E4M3FNUZ) -> f32 {
  %r = arith.extf %x : f8E4M3FNUZ to f32
  gpu.return %r : f32
}

// CHECK-LABEL: @ocp
// CHECK-NOT: llvm.amdgcn
// CHECK:     gpu.return
gpu.func @ocp(%x: f8E4M3FN) -> f32 {
  %r = arith.extf %x : f8E4M3FN to f32
  gpu.return %r : f32
}

}
}
