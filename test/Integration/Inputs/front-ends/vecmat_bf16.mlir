// Computes a vector-matrix product whose reduction runs down the matrix columns, mirroring StableHLO's dot with an f32 result type.
// kernels: 1
func.func @vecmat_bf16(%vec: tensor<1536xbf16>, %matrix: tensor<1536x1100xbf16>) -> tensor<1100xf32> {
  %zero_f32 = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<1100xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty : tensor<1100xf32>) -> tensor<1100xf32>
  %product = linalg.vecmat
      ins(%vec, %matrix : tensor<1536xbf16>, tensor<1536x1100xbf16>) outs(%init : tensor<1100xf32>) -> tensor<1100xf32>
  return %product : tensor<1100xf32>
}
