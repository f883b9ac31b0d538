// Computes the inner product of two long vectors into a 0-d tensor, mirroring torch-mlir's matmul of two rank-1 operands.
// kernels: 1
func.func @dot_rank0_f32(%lhs: tensor<300007xf32>, %rhs: tensor<300007xf32>) -> tensor<f32> {
  %zero_f32 = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<f32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty : tensor<f32>) -> tensor<f32>
  %product = linalg.dot
      ins(%lhs, %rhs : tensor<300007xf32>, tensor<300007xf32>) outs(%init : tensor<f32>) -> tensor<f32>
  return %product : tensor<f32>
}
