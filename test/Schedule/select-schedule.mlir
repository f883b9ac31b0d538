// DEFINE: %{select} = warpfold-opt %s --warpfold-form-kernels --warpfold-split-folds --warpfold-fuse-kernels
// RUN: %{select} --warpfold-select-schedule | FileCheck %s
// RUN: %{select} --warpfold-select-schedule=strategy=warp-reduction | FileCheck %s --check-prefix=WARP
// RUN: %{select} --warpfold-select-schedule=strategy=vector-distribute | FileCheck %s --check-prefix=TILE

// Selecting again changes nothing.
// RUN: %{select} --warpfold-select-schedule -o %t && warpfold-opt %t --warpfold-select-schedule | diff %t -

module attributes {warpfold.target = "sm_90"} {

// A warp reduction puts every lane on the reduction and one output in a thread. Where outputs share
// an operand, vector distribution never does.
// CHECK-LABEL: @matvec
// CHECK:       reason = "cheapest by the cost model{{.*}}", schedule = #warpfold.schedule<
// WARP-LABEL:  @matvec
// WARP:        schedule<vector = [1, {{[0-9]+}}], lanes = [1, 32]
// WARP-NOT:    unroll = [{{[2-9]|1[0-9]}}
// WARP:        return
// TILE-LABEL:  @matvec
// TILE:        schedule<{{.*(matrix|(vector|lanes|unroll) = \[([2-9]|1[0-9]))}}
func.func @matvec(%w: tensor<512x512xf16>, %x: tensor<512xf16>, %y: tensor<512xf32>) -> tensor<512xf32> {
  %0 = linalg.matvec ins(%w, %x : tensor<512x512xf16>, tensor<512xf16>) outs(%y : tensor<512xf32>) -> tensor<512xf32>
  return %0 : tensor<512xf32>
}

// CHECK-LABEL: @by_hand
// CHECK:       {reason = "given by hand", schedule = #warpfold.schedule<vector = [2], lanes = [32], warps = [3]>}
func.func @by_hand(%x: tensor<500xf32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<500xf32>) outs(%y : tensor<f32>) dimensions = [0]
      {warpfold.schedule = #warpfold.schedule<vector = [2], lanes = [32], warps = [3]>}
  return %0 : tensor<f32>
}

// A row of dynamic length gets a kernel for the empty case, and bounded variants.
// CHECK-LABEL: @dynamic
// CHECK-DAG:   warpfold.kernel () if %
// CHECK-DAG:   warpfold.kernel () reduce ({{.*}}) if %{{.*}} {limits = array<i64: {{[1-9][0-9]*}}>
// CHECK-DAG:   warpfold.kernel () reduce ({{.*}}) if %{{.*}} {limits = array<i64: 0>
func.func @dynamic(%x: tensor<?xf32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<?xf32>) outs(%y : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}

// Only a row of 2^31 elements or more makes an argmax carry 64-bit positions.
// CHECK-LABEL: @positions
// CHECK-DAG:   warpfold.reduce ({{.*}} : f32, i32)
// CHECK-DAG:   warpfold.reduce ({{.*}} : f32, i64)
func.func @positions(%x: tensor<?xf32>, %top: tensor<f32>, %at: tensor<i64>) -> tensor<i64> {
  %0:2 = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>, affine_map<(k) -> ()>],
                         iterator_types = ["reduction"]}
      ins(%x : tensor<?xf32>) outs(%top, %at : tensor<f32>, tensor<i64>) {
  ^bb0(%value: f32, %best: f32, %where: i64):
    %k = linalg.index 0 : index
    %here = arith.index_cast %k : index to i64
    %larger = arith.maximumf %value, %best : f32
    %wins = arith.cmpf ogt, %value, %best : f32
    %place = arith.select %wins, %here, %where : i64
    linalg.yield %larger, %place : f32, i64
  } -> (tensor<f32>, tensor<i64>)
  return %0#1 : tensor<i64>
}

// An empty reduction is a copy of its initial value.
// CHECK-LABEL: @empty
// CHECK-NOT:   reduce
// CHECK:       warpfold.load %arg1
// CHECK-NOT:   reduce
func.func @empty(%x: tensor<0xf32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<0xf32>) outs(%y : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}

}
