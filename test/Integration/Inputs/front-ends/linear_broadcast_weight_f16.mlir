// Computes a decode-step projection of a rank-3 activation, mirroring torch-mlir: the weight is transposed, copied per batch and fed to batch_matmul.
// kernels: 1
#map0 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
func.func @linear_broadcast_weight_f16(%x: tensor<4x1x1024xf16>, %weight: tensor<896x1024xf16>) -> tensor<4x1x896xf16> {
  %zero_f32 = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<1024x896xf16>
  %weight_t = linalg.transpose ins(%weight : tensor<896x1024xf16>) outs(%empty : tensor<1024x896xf16>) permutation = [1, 0]
  %empty2 = tensor.empty() : tensor<4x1024x896xf16>
  %weight_per_batch = linalg.generic {indexing_maps = [#map0, #map1], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%weight_t : tensor<1024x896xf16>) outs(%empty2 : tensor<4x1024x896xf16>) {
  ^bb0(%a: f16, %o: f16):
    linalg.yield %a : f16
  } -> tensor<4x1024x896xf16>
  %empty3 = tensor.empty() : tensor<4x1x896xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty3 : tensor<4x1x896xf32>) -> tensor<4x1x896xf32>
  %product = linalg.batch_matmul
      ins(%x, %weight_per_batch : tensor<4x1x1024xf16>, tensor<4x1024x896xf16>) outs(%init : tensor<4x1x896xf32>) -> tensor<4x1x896xf32>
  %empty4 = tensor.empty() : tensor<4x1x896xf16>
  %narrowed = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%product : tensor<4x1x896xf32>) outs(%empty4 : tensor<4x1x896xf16>) {
  ^bb0(%a: f32, %o: f16):
    %r = arith.truncf %a : f32 to f16
    linalg.yield %r : f16
  } -> tensor<4x1x896xf16>
  return %narrowed : tensor<4x1x896xf16>
}
