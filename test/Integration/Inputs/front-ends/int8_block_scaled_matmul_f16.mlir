// Computes a projection on signed 8-bit weights with one scale per block, mirroring sharktank's kernels: unit-extent scales, expand_shape and linalg.copy as the cast.
// kernels: 1
#map0 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d3, d4)>
#map3 = affine_map<(d0, d1, d2, d3, d4) -> (d2, d3, d4)>
#map4 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>
func.func @int8_block_scaled_matmul_f16(%x: tensor<1x3x1088xf16>, %scales: tensor<640x34x1xf16>, %codes: tensor<640x34x32xi8>) -> tensor<1x3x640xf16> {
  %zero_f32 = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<640x34x32xf16>
  %weights = linalg.generic {indexing_maps = [#map0, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scales, %codes : tensor<640x34x1xf16>, tensor<640x34x32xi8>) outs(%empty : tensor<640x34x32xf16>) {
  ^bb0(%a: f16, %b: i8, %o: f16):
    %word = arith.extsi %b : i8 to i32
    %level = arith.sitofp %word : i32 to f16
    %r = arith.mulf %level, %a : f16
    linalg.yield %r : f16
  } -> tensor<640x34x32xf16>
  %blocks = tensor.expand_shape %x [[0], [1], [2, 3]] output_shape [1, 3, 34, 32] : tensor<1x3x1088xf16> into tensor<1x3x34x32xf16>
  %empty2 = tensor.empty() : tensor<1x3x640xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty2 : tensor<1x3x640xf32>) -> tensor<1x3x640xf32>
  %product = linalg.generic {indexing_maps = [#map2, #map3, #map4], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%blocks, %weights : tensor<1x3x34x32xf16>, tensor<640x34x32xf16>) outs(%init : tensor<1x3x640xf32>) {
  ^bb0(%a: f16, %b: f16, %o: f32):
    %prod = arith.mulf %a, %b : f16
    %wide = arith.extf %prod : f16 to f32
    %r = arith.addf %wide, %o : f32
    linalg.yield %r : f32
  } -> tensor<1x3x640xf32>
  %empty3 = tensor.empty() : tensor<1x3x640xf16>
  %narrowed = linalg.copy
      ins(%product : tensor<1x3x640xf32>) outs(%empty3 : tensor<1x3x640xf16>) -> tensor<1x3x640xf16>
  return %narrowed : tensor<1x3x640xf16>
}
