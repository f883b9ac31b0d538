// Computes LayerNorm with gain and bias, mirroring torch-mlir: keepdim statistics are collapsed and then broadcast back to full size.
// kernels: 1
#map0 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1, d2) -> (d2)>
func.func @layernorm_f32(%x: tensor<2x77x768xf32>, %gain: tensor<768xf32>, %bias: tensor<768xf32>) -> tensor<2x77x768xf32> {
  %zero_f32 = arith.constant 0.0 : f32
  %count = arith.constant 768.0 : f32
  %eps = arith.constant 1.0e-05 : f64
  %empty = tensor.empty() : tensor<2x77x1xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty : tensor<2x77x1xf32>) -> tensor<2x77x1xf32>
  %total = linalg.generic {indexing_maps = [#map0, #map1], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x : tensor<2x77x768xf32>) outs(%init : tensor<2x77x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<2x77x1xf32>
  %mean = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%total : tensor<2x77x1xf32>) outs(%empty : tensor<2x77x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.divf %a, %count : f32
    linalg.yield %r : f32
  } -> tensor<2x77x1xf32>
  %mean_flat = tensor.collapse_shape %mean [[0], [1, 2]] : tensor<2x77x1xf32> into tensor<2x77xf32>
  %empty2 = tensor.empty() : tensor<2x77x768xf32>
  %mean_full = linalg.generic {indexing_maps = [#map2, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%mean_flat : tensor<2x77xf32>) outs(%empty2 : tensor<2x77x768xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<2x77x768xf32>
  %centred = linalg.generic {indexing_maps = [#map0, #map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x, %mean_full : tensor<2x77x768xf32>, tensor<2x77x768xf32>) outs(%empty2 : tensor<2x77x768xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x77x768xf32>
  %squared = linalg.generic {indexing_maps = [#map0, #map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%centred, %centred : tensor<2x77x768xf32>, tensor<2x77x768xf32>) outs(%empty2 : tensor<2x77x768xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x77x768xf32>
  %square_total = linalg.generic {indexing_maps = [#map0, #map1], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%squared : tensor<2x77x768xf32>) outs(%init : tensor<2x77x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<2x77x1xf32>
  %variance = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%square_total : tensor<2x77x1xf32>) outs(%empty : tensor<2x77x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.divf %a, %count : f32
    linalg.yield %r : f32
  } -> tensor<2x77x1xf32>
  %padded = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%variance : tensor<2x77x1xf32>) outs(%empty : tensor<2x77x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %narrow = arith.truncf %eps : f64 to f32
    %r = arith.addf %a, %narrow : f32
    linalg.yield %r : f32
  } -> tensor<2x77x1xf32>
  %inv_std = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%padded : tensor<2x77x1xf32>) outs(%empty : tensor<2x77x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = math.rsqrt %a : f32
    linalg.yield %r : f32
  } -> tensor<2x77x1xf32>
  %inv_std_flat = tensor.collapse_shape %inv_std [[0], [1, 2]] : tensor<2x77x1xf32> into tensor<2x77xf32>
  %inv_std_full = linalg.generic {indexing_maps = [#map2, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%inv_std_flat : tensor<2x77xf32>) outs(%empty2 : tensor<2x77x768xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<2x77x768xf32>
  %normalised = linalg.generic {indexing_maps = [#map0, #map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%centred, %inv_std_full : tensor<2x77x768xf32>, tensor<2x77x768xf32>) outs(%empty2 : tensor<2x77x768xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x77x768xf32>
  %scaled = linalg.generic {indexing_maps = [#map0, #map3, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%normalised, %gain : tensor<2x77x768xf32>, tensor<768xf32>) outs(%empty2 : tensor<2x77x768xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x77x768xf32>
  %biased = linalg.generic {indexing_maps = [#map0, #map3, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scaled, %bias : tensor<2x77x768xf32>, tensor<768xf32>) outs(%empty2 : tensor<2x77x768xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x77x768xf32>
  return %biased : tensor<2x77x768xf32>
}
