// The next launch takes its tickets from the same counter, so it must not start before this one has.
// RUN: warpfold-opt %s --warpfold-pipeline="target=sm_90 stop-after=distribute" -o %t.mlir
// RUN: warpfold-run %t.mlir --device=sim --target=sm_90
// RUN: sed '/warpfold.arrive/i warpfold.release_next' %t.mlir > %t.early.mlir
// RUN: not warpfold-run %t.early.mlir --device=sim --target=sm_90 2>&1 | FileCheck %s
// CHECK: after letting the next kernel start

// It must also find the counter at zero.
// RUN: sed '1,/warpfold.arrive/s/constant 4 : i32/constant 5 : i32/' %t.mlir > %t.set.mlir
// RUN: not warpfold-run %t.set.mlir --device=sim --target=sm_90 2>&1 | FileCheck %s --check-prefix=SET
// SET: leaves a counter set

func.func @split(%x: tensor<32x64xf32>, %y: tensor<32xf32>) -> tensor<32xf32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<32x64xf32>) outs(%y : tensor<32xf32>) dimensions = [1]
      {warpfold.schedule = #warpfold.schedule<lanes = [32, 1], split = 4>}
  return %0 : tensor<32xf32>
}
