// DEFINE: %{function} = scan
// DEFINE: %{target} = sm_90
// DEFINE: %{compile} = warpfold-compile %s --function=%{function} --target=%{target} --emit=llvm
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix

// One workgroup needs nothing from any other.
// RUN: %{compile} --schedule='#warpfold.schedule<vector = [4], lanes = [32], warps = [8]>' %{check}=ALONE --implicit-check-not=atomic
// ALONE: shfl.sync

// Nor does a cluster go through global memory.
// RUN: %{compile} --schedule='#warpfold.schedule<vector = [4], lanes = [32], unroll = [8], warps = [16], cluster = 4>' %{check}=CLUSTER --implicit-check-not=atomic
// CLUSTER: st.async

// A look-back numbers its tiles by ticket, so those that it waits for have started.
// RUN: %{compile} --schedule='#warpfold.schedule<vector = [4], lanes = [32], warps = [8], split = all>' %{check}=LOOK
// LOOK: {{atomicrmw|atom\.}}
// LOOK-DAG: store atomic
// LOOK-DAG: load atomic

// RUN: not %{compile} --schedule='#warpfold.schedule<lanes = [32], split = 4>' %{check}=SPLIT
// SPLIT: prefix.mlir:{{[0-9]+}}:{{[0-9]+}}: error: {{.*}} the only split it takes is `all`
// RUN: not %{compile} --schedule='#warpfold.schedule<lanes = [32], cluster = 2>' %{check}=COVER
// COVER: a cluster must cover all of a scan's row at once
func.func @scan(%x: memref<65536xi32>) {
  %zero = arith.constant 0 : i32
  warpfold.scan ins(%x : memref<65536xi32>) outs(%x : memref<65536xi32>) dimension = 0 from (%zero : i32) {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    warpfold.yield %sum : i32
  }
  return
}

// REDEFINE: %{function} = select
// RUN: not %{compile} --schedule='#warpfold.schedule<lanes = [16]>' %{check}=LANES
// LANES: a select or sort needs one row in a tile, with all 32 lanes along it
func.func @select(%x: memref<4096xi8>, %count: memref<i32>) {
  warpfold.select ins(%x : memref<4096xi8>) outs(%x, %count : memref<4096xi8>, memref<i32>) dimension = 0 {
  ^bb0(%element: i8):
    %odd = arith.trunci %element : i8 to i1
    warpfold.yield %odd : i1
  }
  return
}

// Lanes find those with the same digit by ballots.
// REDEFINE: %{function} = sort
// RUN: %{compile} %{check}=VOTE
// VOTE: vote.ballot.sync
// REDEFINE: %{target} = gfx942
// RUN: %{compile} %{check}=BALLOT
// BALLOT: llvm.amdgcn.ballot.i64
// RUN: not %{compile} --schedule='#warpfold.schedule<lanes = [64]>' --schedule='#warpfold.schedule<lanes = [64]>' %{check}=TILE
// TILE: this step of a sort needs `split = all`, a tile of {{[0-9]+}}
func.func @sort(%x: tensor<20000xi8>) -> tensor<20000xi8> {
  %0 = warpfold.sort ins(%x : tensor<20000xi8>) outs(%x : tensor<20000xi8>) dimension = 0
  return %0 : tensor<20000xi8>
}

// REDEFINE: %{function} = sum
// RUN: not %{compile} --schedule='#warpfold.schedule<lanes = [64], split = all>' %{check}=ALL
// ALL: `split = all` is for kernels that scan, select or sort
func.func @sum(%x: tensor<4096xf32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<4096xf32>) outs(%y : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}
