// Computes column sums starting from a caller-supplied value, mirroring StableHLO's reduce: the init is read from a 0-d tensor and the input map is permuted.
// kernels: 1
#map0 = affine_map<(d0, d1) -> (d1, d0)>
#map1 = affine_map<(d0, d1) -> (d0)>
func.func @column_sum_with_init_f32(%x: tensor<2049x384xf32>, %start: tensor<f32>) -> tensor<384xf32> {
  %seed = tensor.extract %start[] : tensor<f32>
  %empty = tensor.empty() : tensor<384xf32>
  %init = linalg.fill ins(%seed : f32) outs(%empty : tensor<384xf32>) -> tensor<384xf32>
  %total = linalg.generic {indexing_maps = [#map0, #map1], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2049x384xf32>) outs(%init : tensor<384xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %o, %a : f32
    linalg.yield %r : f32
  } -> tensor<384xf32>
  return %total : tensor<384xf32>
}
