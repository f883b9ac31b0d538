// The sum of each row of a matrix of any size.
func.func @row_sums(%matrix: tensor<?x?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %matrix, %c0 : tensor<?x?xf32>
  %empty = tensor.empty(%rows) : tensor<?xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %sums = linalg.reduce { arith.addf } ins(%matrix : tensor<?x?xf32>) outs(%init : tensor<?xf32>)
      dimensions = [1]
  return %sums : tensor<?xf32>
}
