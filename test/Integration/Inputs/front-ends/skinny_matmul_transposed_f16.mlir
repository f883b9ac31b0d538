// Computes a four-row matmul against row-major weights with f32 accumulation, mirroring IREE's tests, where indexing maps replace matmul_transpose_b.
// kernels: 1
#map0 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
func.func @skinny_matmul_transposed_f16(%x: tensor<4x1024xf16>, %weight: tensor<3584x1024xf16>) -> tensor<4x3584xf32> {
  %zero_f32 = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x3584xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty : tensor<4x3584xf32>) -> tensor<4x3584xf32>
  %product = linalg.matmul indexing_maps = [#map0, #map1, #map2]
      ins(%x, %weight : tensor<4x1024xf16>, tensor<3584x1024xf16>) outs(%init : tensor<4x3584xf32>) -> tensor<4x3584xf32>
  return %product : tensor<4x3584xf32>
}
