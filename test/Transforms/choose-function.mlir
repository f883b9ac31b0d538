// RUN: warpfold-opt %s --warpfold-normalize=function=second | FileCheck %s --implicit-check-not=@first
// CHECK: @second

// RUN: not warpfold-opt %s --warpfold-normalize 2>&1 | FileCheck %s --check-prefixes=SEVERAL,NAMES
// SEVERAL: error: there are several functions; choose one with --function

// RUN: not warpfold-opt %s --warpfold-normalize=function=third 2>&1 | FileCheck %s --check-prefixes=MISSING,NAMES
// MISSING: error: there is no function named 'third'
// NAMES:   note: the functions are first, second

func.func @first() {
  return
}
func.func @second() {
  return
}
