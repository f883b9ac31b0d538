// Computes scaled per-head scores of one query against cached keys, mirroring StableHLO's dot_general with two batch dimensions and a splat constant.
// kernels: 1
#map0 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d2, d1, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
func.func @attention_scores_f16(%query: tensor<2x8x96xf16>, %keys: tensor<2x333x8x96xf16>) -> tensor<2x8x333xf32> {
  %zero_f32 = arith.constant 0.0 : f32
  %scale = arith.constant dense<0.102062076> : tensor<2x8x333xf32>
  %empty = tensor.empty() : tensor<2x8x333xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty : tensor<2x8x333xf32>) -> tensor<2x8x333xf32>
  %scores = linalg.generic {indexing_maps = [#map0, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%query, %keys : tensor<2x8x96xf16>, tensor<2x333x8x96xf16>) outs(%init : tensor<2x8x333xf32>) {
  ^bb0(%a: f16, %b: f16, %o: f32):
    %wa = arith.extf %a : f16 to f32
    %wb = arith.extf %b : f16 to f32
    %prod = arith.mulf %wa, %wb : f32
    %r = arith.addf %o, %prod : f32
    linalg.yield %r : f32
  } -> tensor<2x8x333xf32>
  %scaled = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores, %scale : tensor<2x8x333xf32>, tensor<2x8x333xf32>) outs(%empty : tensor<2x8x333xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x8x333xf32>
  return %scaled : tensor<2x8x333xf32>
}
