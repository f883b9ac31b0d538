// DEFINE: %{function} = matmul
// DEFINE: %{flags} = --target=sm_90
// DEFINE: %{compile} = not warpfold-compile %s --function=%{function} %{flags} --emit=llvm
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix

// RUN: %{compile} --schedule='#warpfold.schedule<lanes = [32]>' %{check}=LOOPS
// LOOPS: invalid.mlir:{{[0-9]+}}:{{[0-9]+}}: error: the schedule cannot apply: it tiles 1 loops, but the kernel has 3
// LOOPS: note: the kernel is 4x64 reduce 4096, {{.*}}; remove the schedule to have one chosen

// RUN: %{compile} --schedule='#warpfold.schedule<lanes = [1, 1, 3]>' %{check}=ODD
// ODD: each count of lanes must be a power of two, not 3

// RUN: %{compile} --schedule='#warpfold.schedule<lanes = [1, 2, 32]>' %{check}=LANES
// LANES: it needs 64 lanes, but a warp on sm_90 has 32

// RUN: %{compile} --schedule='#warpfold.schedule<warps = [1, 1, 64]>' %{check}=THREADS
// THREADS: it needs 2048 threads, but a workgroup has at most 1024

// RUN: %{compile} --schedule='#warpfold.schedule<unroll = [4, 64, 4096]>' %{check}=POINTS
// POINTS: it gives each thread 1048576 points, but the limit is

// RUN: %{compile} --schedule='#warpfold.schedule<unroll = [16, 64, 1]>' %{check}=ACCUMULATORS
// ACCUMULATORS: it needs 1024 accumulators in a thread, but the limit is

// RUN: %{compile} --schedule='#warpfold.schedule<lanes = [1, 32, 1], split = 2048>' %{check}=PARTS
// PARTS: a thread would read 2048 partial results, but the limit is

// RUN: %{compile} --schedule='#warpfold.schedule<vector = [1, 1, 8], lanes = [1, 1, 32], unroll = [4, 32, 2], pipeline = 8>' %{check}=SHARED
// SHARED: it needs {{[0-9]+}} bytes of shared memory, but sm_90 has

// RUN: %{compile} --schedule='#warpfold.schedule<warps = [1, 1, 32], residents = 4>' %{check}=RESIDENTS
// RESIDENTS: 4 workgroups of 1024 threads do not fit on a multiprocessor of sm_90

// RUN: %{compile} --schedule='#warpfold.schedule<lanes = [1, 1, 32], split = 2, cluster = 2>' %{check}=BOTH
// BOTH: it has both a split and a cluster

// RUN: %{compile} --schedule='#warpfold.schedule<lanes = [1, 1, 32], matrix = [1, 0]>' %{check}=OWN-LANES
// OWN-LANES: it sets lanes, but the matrix unit decides them

// RUN: %{compile} --schedule='#warpfold.schedule<vector = [1, 1, 8], matrix = [1, 2]>' %{check}=PARALLEL
// PARALLEL: 'matrix' must name two different parallel loops

// RUN: %{compile} --schedule='#warpfold.schedule<vector = [1, 1, 2], matrix = [1, 0]>' %{check}=DEPTH
// DEPTH: a lane holds 2 points of the reduction, but the matrix unit takes 4 at a time

// RUN: %{compile} --strategy=warp-reduction --schedule='#warpfold.schedule<lanes = [4, 1, 8]>' %{check}=STRATEGY
// STRATEGY: error: the schedule is not a warp reduction

// RUN: %{compile} --schedule=auto --schedule=auto %{check}=COUNT
// COUNT: error: 2 schedules are given, but the program has 1

// RUN: %{compile} --schedule=fast %{check}=TEXT
// TEXT: error: 'fast' is not a #warpfold.schedule<...>

// REDEFINE: %{flags} = --target=gfx942
// RUN: %{compile} --schedule='#warpfold.schedule<lanes = [1, 1, 64], cluster = 2>' %{check}=CLUSTER
// CLUSTER: it needs a cluster of 2, but gfx942 has

// RUN: %{compile} --schedule='#warpfold.schedule<lanes = [1, 1, 64], pipeline = 2>' %{check}=RING
// RING: a pipeline of 2 needs asynchronous copies, which gfx942 lacks
func.func @matmul(%x: tensor<4x4096xf16>, %w: tensor<64x4096xf16>, %y: tensor<4x64xf32>) -> tensor<4x64xf32> {
  %0 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<4x4096xf16>, tensor<64x4096xf16>) outs(%y : tensor<4x64xf32>) -> tensor<4x64xf32>
  return %0 : tensor<4x64xf32>
}

// REDEFINE: %{flags} = --target=sm_90
// REDEFINE: %{function} = softmax
// RUN: %{compile} --schedule='#warpfold.schedule<lanes = [1, 32], split = 2>' %{check}=SWEEPS
// SWEEPS: a split allows one sweep, but the kernel makes 3; use a cluster

// RUN: %{compile} --schedule='#warpfold.schedule<vector = [1, 8], matrix = [0, -1]>' %{check}=ONLY-SUMS
// ONLY-SUMS: the matrix unit needs a kernel that sweeps once and only sums
func.func @softmax(%x: tensor<4x64xf16>) -> tensor<4x64xf16> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<4x64xf16>) outs(%x : tensor<4x64xf16>) -> tensor<4x64xf16>
  return %0 : tensor<4x64xf16>
}

// f32 is never narrowed to fit the unit.
// REDEFINE: %{function} = single_precision
// RUN: %{compile} --schedule='#warpfold.schedule<vector = [1, 4], matrix = [0, -1]>' %{check}=TYPE
// TYPE: the matrix unit needs a sum of products of f16, bf16 or i8
func.func @single_precision(%w: tensor<16x64xf32>, %x: tensor<64xf32>, %y: tensor<16xf32>) -> tensor<16xf32> {
  %0 = linalg.matvec ins(%w, %x : tensor<16x64xf32>, tensor<64xf32>) outs(%y : tensor<16xf32>) -> tensor<16xf32>
  return %0 : tensor<16xf32>
}

// REDEFINE: %{function} = row_dots
// RUN: %{compile} --schedule='#warpfold.schedule<vector = [1, 8], matrix = [0, -1]>' %{check}=OPERANDS
// OPERANDS: the matrix unit needs one operand without loop 0
func.func @row_dots(%x: tensor<16x64xf16>, %y: tensor<16xf32>) -> tensor<16xf32> {
  %0 = linalg.contract indexing_maps = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m)>]
      ins(%x, %x : tensor<16x64xf16>, tensor<16x64xf16>) outs(%y : tensor<16xf32>) -> tensor<16xf32>
  return %0 : tensor<16xf32>
}

// REDEFINE: %{function} = elementwise
// RUN: %{compile} --schedule='#warpfold.schedule<lanes = [32], split = 2>' %{check}=NOTHING
// NOTHING: it splits the reduction, but the kernel has none
func.func @elementwise(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = math.exp %x : tensor<64xf32>
  return %0 : tensor<64xf32>
}

// REDEFINE: %{function} = ordered
// RUN: %{compile} --schedule='#warpfold.schedule<lanes = [32]>' %{check}=ORDER
// ORDER: it shares the reduction among threads, but this fold must run in order
func.func @ordered(%x: tensor<64xf32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce ins(%x : tensor<64xf32>) outs(%y : tensor<f32>) dimensions = [0]
    (%in: f32, %sum: f32) {
      %1 = arith.subf %in, %sum : f32
      linalg.yield %1 : f32
    }
  return %0 : tensor<f32>
}

// REDEFINE: %{compile} = not warpfold-opt %s --warpfold-normalize=function=elementwise --warpfold-form-kernels
// RUN: %{compile} --warpfold-select-schedule %{check}=TARGET
// TARGET: error: no target is set

// RUN: %{compile} --warpfold-set-target --warpfold-distribute %{check}=UNSCHEDULED
// UNSCHEDULED: error: 'warpfold.kernel' op has no schedule; run --warpfold-select-schedule first
