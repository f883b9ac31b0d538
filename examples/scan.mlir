// The running sum of each row.
func.func @scan(%x: tensor<4x5000xf32>) -> tensor<4x5000xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x5000xf32>
  %sums = warpfold.scan ins(%x : tensor<4x5000xf32>) outs(%empty : tensor<4x5000xf32>)
      dimension = 1 from (%zero : f32) {
  ^bb0(%earlier: f32, %later: f32):
    %sum = arith.addf %earlier, %later : f32
    warpfold.yield %sum : f32
  }
  return %sums : tensor<4x5000xf32>
}
