func.func @matvec(%w: tensor<512x1024xf16>, %x: tensor<1024xf16>) -> tensor<512xf16> {
  %zeros = arith.constant dense<0.0> : tensor<512xf32>
  %sums = linalg.matvec ins(%w, %x : tensor<512x1024xf16>, tensor<1024xf16>)
      outs(%zeros : tensor<512xf32>) -> tensor<512xf32>
  %y = arith.truncf %sums : tensor<512xf32> to tensor<512xf16>
  return %y : tensor<512xf16>
}
