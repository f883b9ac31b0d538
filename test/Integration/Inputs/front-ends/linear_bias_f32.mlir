// Computes x * W^T + bias for four tokens, mirroring torch-mlir's nn.Linear: an explicit transpose, a matmul and a broadcast add.
// kernels: 1
#map0 = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
func.func @linear_bias_f32(%x: tensor<4x1000xf32>, %weight: tensor<771x1000xf32>, %bias: tensor<771xf32>) -> tensor<4x771xf32> {
  %zero_f32 = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<1000x771xf32>
  %weight_t = linalg.transpose ins(%weight : tensor<771x1000xf32>) outs(%empty : tensor<1000x771xf32>) permutation = [1, 0]
  %empty2 = tensor.empty() : tensor<4x771xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty2 : tensor<4x771xf32>) -> tensor<4x771xf32>
  %product = linalg.matmul
      ins(%x, %weight_t : tensor<4x1000xf32>, tensor<1000x771xf32>) outs(%init : tensor<4x771xf32>) -> tensor<4x771xf32>
  %biased = linalg.generic {indexing_maps = [#map0, #map1, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<4x771xf32>, tensor<771xf32>) outs(%empty2 : tensor<4x771xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<4x771xf32>
  return %biased : tensor<4x771xf32>
}
