// Computes the Euclidean norm of a whole matrix as a 0-d tensor, mirroring StableHLO's primitive-op mode with linalg.map and linalg.reduce.
// kernels: 1
func.func @l2_norm_primitive_ops_f32(%x: tensor<515x1027xf32>) -> tensor<f32> {
  %zero_f32 = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<515x1027xf32>
  %squared = linalg.map { arith.mulf } ins(%x, %x : tensor<515x1027xf32>, tensor<515x1027xf32>) outs(%empty : tensor<515x1027xf32>)
  %empty2 = tensor.empty() : tensor<f32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty2 : tensor<f32>) -> tensor<f32>
  %total = linalg.reduce { arith.addf } ins(%squared : tensor<515x1027xf32>) outs(%init : tensor<f32>) dimensions = [0, 1]
  %norm = linalg.map { math.sqrt } ins(%total : tensor<f32>) outs(%empty2 : tensor<f32>)
  return %norm : tensor<f32>
}
