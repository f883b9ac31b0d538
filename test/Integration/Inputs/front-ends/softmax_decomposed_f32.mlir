// Computes softmax over the last axis, mirroring torch-mlir's decomposition into max-with-index, subtract, exp, keepdim sum and divide.
// kernels: 1
#map0 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
func.func @softmax_decomposed_f32(%x: tensor<2x12x1031xf32>) -> tensor<2x12x1031xf32> {
  %zero_i64 = arith.constant 0 : i64
  %neg_inf = arith.constant 0xFF800000 : f32
  %zero_f32 = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x12xi64>
  %init = linalg.fill ins(%zero_i64 : i64) outs(%empty : tensor<2x12xi64>) -> tensor<2x12xi64>
  %empty2 = tensor.empty() : tensor<2x12xf32>
  %init2 = linalg.fill ins(%neg_inf : f32) outs(%empty2 : tensor<2x12xf32>) -> tensor<2x12xf32>
  %best:2 = linalg.generic {indexing_maps = [#map0, #map1, #map1], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x : tensor<2x12x1031xf32>) outs(%init2, %init : tensor<2x12xf32>, tensor<2x12xi64>) {
  ^bb0(%a: f32, %o: f32, %p: i64):
    %pos = linalg.index 2 : index
    %pos64 = arith.index_cast %pos : index to i64
    %top = arith.maximumf %a, %o : f32
    %wins = arith.cmpf ogt, %a, %o : f32
    %at = arith.select %wins, %pos64, %p : i64
    linalg.yield %top, %at : f32, i64
  } -> (tensor<2x12xf32>, tensor<2x12xi64>)
  %peak = tensor.expand_shape %best#0 [[0], [1, 2]] output_shape [2, 12, 1] : tensor<2x12xf32> into tensor<2x12x1xf32>
  %empty3 = tensor.empty() : tensor<2x12x1031xf32>
  %shifted = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x, %peak : tensor<2x12x1031xf32>, tensor<2x12x1xf32>) outs(%empty3 : tensor<2x12x1031xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x12x1031xf32>
  %raised = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%shifted : tensor<2x12x1031xf32>) outs(%empty3 : tensor<2x12x1031xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = math.exp %a : f32
    linalg.yield %r : f32
  } -> tensor<2x12x1031xf32>
  %empty4 = tensor.empty() : tensor<2x12x1xf32>
  %init3 = linalg.fill ins(%zero_f32 : f32) outs(%empty4 : tensor<2x12x1xf32>) -> tensor<2x12x1xf32>
  %total = linalg.generic {indexing_maps = [#map0, #map2], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%raised : tensor<2x12x1031xf32>) outs(%init3 : tensor<2x12x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<2x12x1xf32>
  %probabilities = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%raised, %total : tensor<2x12x1031xf32>, tensor<2x12x1xf32>) outs(%empty3 : tensor<2x12x1031xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.divf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x12x1031xf32>
  return %probabilities : tensor<2x12x1031xf32>
}
