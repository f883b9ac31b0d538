// Computes the mean over the last axis with keepdim, mirroring torch-mlir: the reduction writes through a constant 0 in its output map.
// kernels: 1
#map0 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
func.func @mean_keepdim_f32(%x: tensor<3x37x1500xf32>) -> tensor<3x37x1xf32> {
  %zero_f32 = arith.constant 0.0 : f32
  %count = arith.constant 1500.0 : f32
  %empty = tensor.empty() : tensor<3x37x1xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty : tensor<3x37x1xf32>) -> tensor<3x37x1xf32>
  %total = linalg.generic {indexing_maps = [#map0, #map1], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x : tensor<3x37x1500xf32>) outs(%init : tensor<3x37x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<3x37x1xf32>
  %mean = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%total : tensor<3x37x1xf32>) outs(%empty : tensor<3x37x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.divf %a, %count : f32
    linalg.yield %r : f32
  } -> tensor<3x37x1xf32>
  return %mean : tensor<3x37x1xf32>
}
