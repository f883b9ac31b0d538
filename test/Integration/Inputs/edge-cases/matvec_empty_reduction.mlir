// Guards that the result is still written when the reduction has length zero at run time.
// inputs: 300x0xf32 0xf32 300xf32
func.func @matvec_empty_reduction(%w: tensor<300x?xf32>, %x: tensor<?xf32>, %bias: tensor<300xf32>) -> tensor<300xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<300xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<300xf32>) -> tensor<300xf32>
  %dot = linalg.matvec ins(%w, %x : tensor<300x?xf32>, tensor<?xf32>) outs(%init : tensor<300xf32>) -> tensor<300xf32>
  %y = linalg.add ins(%dot, %bias : tensor<300xf32>, tensor<300xf32>) outs(%empty : tensor<300xf32>) -> tensor<300xf32>
  return %y : tensor<300xf32>
}
