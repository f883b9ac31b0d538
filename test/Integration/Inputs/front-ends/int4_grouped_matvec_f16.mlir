// Computes a matvec on unsigned 4-bit weights with a scale and zero point per group, mirroring IREE's dequantize generic followed by a two-axis reduction.
// kernels: 1
#map0 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map3 = affine_map<(d0, d1, d2) -> (d0)>
func.func @int4_grouped_matvec_f16(%codes: tensor<1000x12x128xi4>, %scales: tensor<1000x12xf16>, %zero_points: tensor<1000x12xf16>, %x: tensor<12x128xf16>) -> tensor<1000xf32> {
  %zero_f32 = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<1000x12x128xf16>
  %weights = linalg.generic {indexing_maps = [#map0, #map1, #map1, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%codes, %scales, %zero_points : tensor<1000x12x128xi4>, tensor<1000x12xf16>, tensor<1000x12xf16>) outs(%empty : tensor<1000x12x128xf16>) {
  ^bb0(%a: i4, %b: f16, %c: f16, %o: f16):
    %word = arith.extui %a : i4 to i32
    %level = arith.uitofp %word : i32 to f16
    %moved = arith.subf %level, %c : f16
    %r = arith.mulf %moved, %b : f16
    linalg.yield %r : f16
  } -> tensor<1000x12x128xf16>
  %empty2 = tensor.empty() : tensor<1000xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty2 : tensor<1000xf32>) -> tensor<1000xf32>
  %product = linalg.generic {indexing_maps = [#map2, #map0, #map3], iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%x, %weights : tensor<12x128xf16>, tensor<1000x12x128xf16>) outs(%init : tensor<1000xf32>) {
  ^bb0(%a: f16, %b: f16, %o: f32):
    %wa = arith.extf %a : f16 to f32
    %wb = arith.extf %b : f16 to f32
    %prod = arith.mulf %wa, %wb : f32
    %r = arith.addf %o, %prod : f32
    linalg.yield %r : f32
  } -> tensor<1000xf32>
  return %product : tensor<1000xf32>
}
