// Computes silu(x * G^T) * (x * U^T), mirroring torch-mlir on a flattened activation: collapse_shape, two linears, expand_shape and an expanded sigmoid.
// kernels: 1
#map0 = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
func.func @swiglu_f16(%x: tensor<4x1x512xf16>, %gate_weight: tensor<1376x512xf16>, %up_weight: tensor<1376x512xf16>) -> tensor<4x1x1376xf16> {
  %zero_f32 = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f16
  %rows = tensor.collapse_shape %x [[0, 1], [2]] : tensor<4x1x512xf16> into tensor<4x512xf16>
  %empty = tensor.empty() : tensor<512x1376xf16>
  %gate_weight_t = linalg.transpose ins(%gate_weight : tensor<1376x512xf16>) outs(%empty : tensor<512x1376xf16>) permutation = [1, 0]
  %empty2 = tensor.empty() : tensor<4x1376xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty2 : tensor<4x1376xf32>) -> tensor<4x1376xf32>
  %gate_f32 = linalg.matmul
      ins(%rows, %gate_weight_t : tensor<4x512xf16>, tensor<512x1376xf16>) outs(%init : tensor<4x1376xf32>) -> tensor<4x1376xf32>
  %empty3 = tensor.empty() : tensor<4x1376xf16>
  %gate_f16 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%gate_f32 : tensor<4x1376xf32>) outs(%empty3 : tensor<4x1376xf16>) {
  ^bb0(%a: f32, %o: f16):
    %r = arith.truncf %a : f32 to f16
    linalg.yield %r : f16
  } -> tensor<4x1376xf16>
  %gate = tensor.expand_shape %gate_f16 [[0, 1], [2]] output_shape [4, 1, 1376] : tensor<4x1376xf16> into tensor<4x1x1376xf16>
  %empty4 = tensor.empty() : tensor<4x1x1376xf16>
  %sigmoid = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%gate : tensor<4x1x1376xf16>) outs(%empty4 : tensor<4x1x1376xf16>) {
  ^bb0(%a: f16, %o: f16):
    %neg = arith.negf %a : f16
    %ex = math.exp %neg : f16
    %den = arith.addf %ex, %one : f16
    %r = arith.divf %one, %den : f16
    linalg.yield %r : f16
  } -> tensor<4x1x1376xf16>
  %silu = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%sigmoid, %gate : tensor<4x1x1376xf16>, tensor<4x1x1376xf16>) outs(%empty4 : tensor<4x1x1376xf16>) {
  ^bb0(%a: f16, %b: f16, %o: f16):
    %r = arith.mulf %a, %b : f16
    linalg.yield %r : f16
  } -> tensor<4x1x1376xf16>
  %up_weight_t = linalg.transpose ins(%up_weight : tensor<1376x512xf16>) outs(%empty : tensor<512x1376xf16>) permutation = [1, 0]
  %up_f32 = linalg.matmul
      ins(%rows, %up_weight_t : tensor<4x512xf16>, tensor<512x1376xf16>) outs(%init : tensor<4x1376xf32>) -> tensor<4x1376xf32>
  %up_f16 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%up_f32 : tensor<4x1376xf32>) outs(%empty3 : tensor<4x1376xf16>) {
  ^bb0(%a: f32, %o: f16):
    %r = arith.truncf %a : f32 to f16
    linalg.yield %r : f16
  } -> tensor<4x1376xf16>
  %up = tensor.expand_shape %up_f16 [[0, 1], [2]] output_shape [4, 1, 1376] : tensor<4x1376xf16> into tensor<4x1x1376xf16>
  %gated = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%silu, %up : tensor<4x1x1376xf16>, tensor<4x1x1376xf16>) outs(%empty4 : tensor<4x1x1376xf16>) {
  ^bb0(%a: f16, %b: f16, %o: f16):
    %r = arith.mulf %a, %b : f16
    linalg.yield %r : f16
  } -> tensor<4x1x1376xf16>
  return %gated : tensor<4x1x1376xf16>
}
