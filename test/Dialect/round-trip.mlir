// RUN: warpfold-opt %s | warpfold-opt | FileCheck %s
// RUN: warpfold-opt %s --mlir-print-op-generic | warpfold-opt | FileCheck %s

// CHECK-LABEL: @kernel
// CHECK-SAME:  (%[[X:.*]]: memref<4x?xf32>, %{{.*}}, %[[N:.*]]: index, %[[RUNS:.*]]: i1)
// CHECK:       warpfold.kernel (%[[ROW:.*]] < 4) reduce (%[[K:.*]] < %[[N]]) if %[[RUNS]] attributes {limits = array<i64: 0, 64>}
// CHECK:         warpfold.load %[[X]][%[[ROW]] * symbol(%[[N]]) + %[[K]]] : memref<4x?xf32> -> f32
// CHECK:         %[[SUM:.*]] = warpfold.reduce (%{{.*}} : f32) from (%{{.*}} : f32) {
// CHECK:         warpfold.store %[[SUM]], %{{.*}}[%[[ROW]]] : f32, memref<4xf32>
func.func @kernel(%x: memref<4x?xf32>, %y: memref<4xf32> {warpfold.written}, %n: index, %runs: i1) {
  warpfold.kernel (%row < 4) reduce (%k < %n) if %runs attributes {limits = array<i64: 0, 64>} {
    %zero = arith.constant -0.0 : f32
    %0 = warpfold.load %x[%row * symbol(%n) + %k] : memref<4x?xf32> -> f32
    %sum = warpfold.reduce (%0 : f32) from (%zero : f32) {
    ^bb0(%a: f32, %b: f32):
      %1 = arith.addf %a, %b : f32
      warpfold.yield %1 : f32
    }
    warpfold.store %sum, %y[%row] : f32, memref<4xf32>
  }
  return
}

// CHECK-LABEL: @ordered_fold
// CHECK:       warpfold.kernel () reduce (%[[K:.*]] < 9)
// CHECK:         warpfold.index [%[[K]] floordiv 2]
// CHECK:         warpfold.reduce in_order () from (%{{.*}} : index)
func.func @ordered_fold(%start: index) {
  warpfold.kernel () reduce (%k < 9) {
    %half = warpfold.index [%k floordiv 2]
    %last = warpfold.reduce in_order () from (%start : index) {
    ^bb0(%a: index):
      warpfold.yield %half : index
    }
  }
  return
}

// Fields print in one order, and defaults are left out.
// CHECK-LABEL: @schedules
// CHECK-SAME:  a = #warpfold.schedule<vector = [1, 1], lanes = [1, 32], split = 4>
// CHECK-SAME:  b = #warpfold.schedule<vector = [1, 8], unroll = [2, 1], warps = [1, 4], matrix = [0, -1], cluster = 2, pipeline = 3, prefetch = 1, residents = 2>
func.func private @schedules() attributes {
  a = #warpfold.schedule<split = 4, warps = [1, 1], lanes = [1, 32], pipeline = 0>,
  b = #warpfold.schedule<residents = 2, prefetch = 1, pipeline = 3, cluster = 2, matrix = [0, -1],
                         warps = [1, 4], unroll = [2, 1], vector = [1, 8]>
}

// CHECK-LABEL: @host
// CHECK:       warpfold.constant dense<[1, 2]> : tensor<2xi8> -> memref<2xi8>
// CHECK:       warpfold.counters %{{.*}} : memref<?xi32>
// CHECK:       warpfold.launch @kernels::@k workgroups(%{{.*}}) if(%{{.*}}) (%{{.*}}, %{{.*}} : memref<2xi8>, memref<?xi32>)
func.func @host(%n: index, %runs: i1) {
  %table = warpfold.constant dense<[1, 2]> : tensor<2xi8> -> memref<2xi8>
  %counters = warpfold.counters %n : memref<?xi32>
  warpfold.launch @kernels::@k workgroups(%n) if(%runs) (%table, %counters : memref<2xi8>, memref<?xi32>)
  return
}
