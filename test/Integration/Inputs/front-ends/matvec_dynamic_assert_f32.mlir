// Computes a matrix-vector product of run-time size, mirroring torch-mlir's dynamic shapes with tensor.dim and a cf.assert on the shared extent.
// inputs: 517x1283xf32 1283xf32
func.func @matvec_dynamic_assert_f32(%matrix: tensor<?x?xf32>, %vec: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero_f32 = arith.constant 0.0 : f32
  %rows = tensor.dim %matrix, %c0 : tensor<?x?xf32>
  %cols = tensor.dim %matrix, %c1 : tensor<?x?xf32>
  %length = tensor.dim %vec, %c0 : tensor<?xf32>
  %cols_i64 = arith.index_cast %cols : index to i64
  %length_i64 = arith.index_cast %length : index to i64
  %same = arith.cmpi eq, %cols_i64, %length_i64 : i64
  cf.assert %same, "the vector length must equal the number of columns"
  %empty = tensor.empty(%rows) : tensor<?xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %product = linalg.matvec
      ins(%matrix, %vec : tensor<?x?xf32>, tensor<?xf32>) outs(%init : tensor<?xf32>) -> tensor<?xf32>
  return %product : tensor<?xf32>
}
