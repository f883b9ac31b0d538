// Fusions that the front ends' programs do not already show.

!matrix = tensor<6x5000xf32>
!column = tensor<6xf32>

// kernels: 1
func.func @producer_and_consumer(%x: !matrix, %y: !matrix) -> !column {
  %zero = arith.constant dense<0.0> : !column
  %difference = arith.subf %x, %y : !matrix
  %squares = arith.mulf %difference, %difference : !matrix
  %sum = linalg.reduce { arith.addf } ins(%squares : !matrix) outs(%zero : !column) dimensions = [1]
  %distance = math.sqrt %sum : !column
  return %distance : !column
}

// kernels: 1
func.func @siblings(%x: !matrix, %start: !column) -> (!column, !column, !column) {
  %low = linalg.reduce { arith.minimumf } ins(%x : !matrix) outs(%start : !column) dimensions = [1]
  %high = linalg.reduce { arith.maximumf } ins(%x : !matrix) outs(%start : !column) dimensions = [1]
  %sum = linalg.reduce { arith.addf } ins(%x : !matrix) outs(%start : !column) dimensions = [1]
  return %low, %high, %sum : !column, !column, !column
}

// kernels: 1
func.func @log_softmax(%x: !matrix) -> !matrix {
  %zero = arith.constant dense<0.0> : !column
  %lowest = arith.constant dense<0xFF800000> : !column
  %top = linalg.reduce { arith.maximumf } ins(%x : !matrix) outs(%lowest : !column) dimensions = [1]
  %tops = linalg.broadcast ins(%top : !column) outs(%x : !matrix) dimensions = [1]
  %shifted = arith.subf %x, %tops : !matrix
  %raised = math.exp %shifted : !matrix
  %sum = linalg.reduce { arith.addf } ins(%raised : !matrix) outs(%zero : !column) dimensions = [1]
  %log = math.log %sum : !column
  %logs = linalg.broadcast ins(%log : !column) outs(%x : !matrix) dimensions = [1]
  %y = arith.subf %shifted, %logs : !matrix
  return %y : !matrix
}

// Sums along different axes cannot share a kernel.
// kernels: 2
func.func @rows_then_all(%x: !matrix, %start: !column, %low: tensor<f32>) -> tensor<f32> {
  %sums = linalg.reduce { arith.addf } ins(%x : !matrix) outs(%start : !column) dimensions = [1]
  %top = linalg.reduce { arith.maximumf } ins(%sums : !column) outs(%low : tensor<f32>) dimensions = [0]
  return %top : tensor<f32>
}

!tokens = tensor<4x256xf16>
!wide = tensor<4x256xf32>
!weights = tensor<256x256xf16>
func.func @normed_gated_mlp(%x: !tokens, %gate: !weights, %up: !weights, %down: !weights) -> !tokens {
  %zero = arith.constant dense<0.0> : tensor<4xf32>
  %zeros = arith.constant dense<0.0> : !wide
  %x32 = arith.extf %x : !tokens to !wide
  %squares = arith.mulf %x32, %x32 : !wide
  %sum = linalg.reduce { arith.addf } ins(%squares : !wide) outs(%zero : tensor<4xf32>) dimensions = [1]
  %scale = math.rsqrt %sum : tensor<4xf32>
  %scales = linalg.broadcast ins(%scale : tensor<4xf32>) outs(%zeros : !wide) dimensions = [1]
  %normed32 = arith.mulf %x32, %scales : !wide
  %normed = arith.truncf %normed32 : !wide to !tokens
  %g = linalg.matmul ins(%normed, %gate : !tokens, !weights) outs(%zeros : !wide) -> !wide
  %u = linalg.matmul ins(%normed, %up : !tokens, !weights) outs(%zeros : !wide) -> !wide
  %open = math.tanh %g : !wide
  %hidden32 = arith.mulf %open, %u : !wide
  %hidden = arith.truncf %hidden32 : !wide to !tokens
  %y32 = linalg.matmul ins(%hidden, %down : !tokens, !weights) outs(%x32 : !wide) -> !wide
  %y = arith.truncf %y32 : !wide to !tokens
  return %y : !tokens
}
