func.func @matvec(%w: tensor<2x3xf32>, %x: tensor<3xf32>) -> tensor<2xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2xf32>
  %y = linalg.matvec ins(%w, %x : tensor<2x3xf32>, tensor<3xf32>) outs(%zeros : tensor<2xf32>)
      -> tensor<2xf32>
  return %y : tensor<2xf32>
}
