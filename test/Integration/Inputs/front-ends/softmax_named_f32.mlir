// Computes softmax over long rows with the single linalg.softmax op, mirroring IREE's end-to-end tests.
// kernels: 1
func.func @softmax_named_f32(%x: tensor<6x20000xf32>) -> tensor<6x20000xf32> {
  %empty = tensor.empty() : tensor<6x20000xf32>
  %probabilities = linalg.softmax dimension(1)
      ins(%x : tensor<6x20000xf32>) outs(%empty : tensor<6x20000xf32>) -> tensor<6x20000xf32>
  return %probabilities : tensor<6x20000xf32>
}
