// Computes the unbiased variance of each f32 row, mirroring torch-mlir's decomposition, which does all the arithmetic in f64.
// kernels: 1
#map0 = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0, 0)>
#map2 = affine_map<(d0, d1) -> (d0)>
#map3 = affine_map<(d0) -> (d0)>
func.func @variance_via_f64(%x: tensor<61x2500xf32>) -> tensor<61xf32> {
  %zero_f64 = arith.constant 0.0 : f64
  %count = arith.constant 2500.0 : f64
  %count2 = arith.constant 2499.0 : f64
  %empty = tensor.empty() : tensor<61x2500xf64>
  %wide = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<61x2500xf32>) outs(%empty : tensor<61x2500xf64>) {
  ^bb0(%a: f32, %o: f64):
    %r = arith.extf %a : f32 to f64
    linalg.yield %r : f64
  } -> tensor<61x2500xf64>
  %empty2 = tensor.empty() : tensor<61x1xf64>
  %init = linalg.fill ins(%zero_f64 : f64) outs(%empty2 : tensor<61x1xf64>) -> tensor<61x1xf64>
  %total = linalg.generic {indexing_maps = [#map0, #map1], iterator_types = ["parallel", "reduction"]}
      ins(%wide : tensor<61x2500xf64>) outs(%init : tensor<61x1xf64>) {
  ^bb0(%a: f64, %o: f64):
    %r = arith.addf %a, %o : f64
    linalg.yield %r : f64
  } -> tensor<61x1xf64>
  %mean = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%total : tensor<61x1xf64>) outs(%empty2 : tensor<61x1xf64>) {
  ^bb0(%a: f64, %o: f64):
    %r = arith.divf %a, %count : f64
    linalg.yield %r : f64
  } -> tensor<61x1xf64>
  %centred = linalg.generic {indexing_maps = [#map0, #map1, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%wide, %mean : tensor<61x2500xf64>, tensor<61x1xf64>) outs(%empty : tensor<61x2500xf64>) {
  ^bb0(%a: f64, %b: f64, %o: f64):
    %r = arith.subf %a, %b : f64
    linalg.yield %r : f64
  } -> tensor<61x2500xf64>
  %squared = linalg.generic {indexing_maps = [#map0, #map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%centred, %centred : tensor<61x2500xf64>, tensor<61x2500xf64>) outs(%empty : tensor<61x2500xf64>) {
  ^bb0(%a: f64, %b: f64, %o: f64):
    %r = arith.mulf %a, %b : f64
    linalg.yield %r : f64
  } -> tensor<61x2500xf64>
  %empty3 = tensor.empty() : tensor<61xf64>
  %init2 = linalg.fill ins(%zero_f64 : f64) outs(%empty3 : tensor<61xf64>) -> tensor<61xf64>
  %square_total = linalg.generic {indexing_maps = [#map0, #map2], iterator_types = ["parallel", "reduction"]}
      ins(%squared : tensor<61x2500xf64>) outs(%init2 : tensor<61xf64>) {
  ^bb0(%a: f64, %o: f64):
    %r = arith.addf %a, %o : f64
    linalg.yield %r : f64
  } -> tensor<61xf64>
  %variance = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel"]}
      ins(%square_total : tensor<61xf64>) outs(%empty3 : tensor<61xf64>) {
  ^bb0(%a: f64, %o: f64):
    %r = arith.divf %a, %count2 : f64
    linalg.yield %r : f64
  } -> tensor<61xf64>
  %empty4 = tensor.empty() : tensor<61xf32>
  %narrowed = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel"]}
      ins(%variance : tensor<61xf64>) outs(%empty4 : tensor<61xf32>) {
  ^bb0(%a: f64, %o: f32):
    %r = arith.truncf %a : f64 to f32
    linalg.yield %r : f32
  } -> tensor<61xf32>
  return %narrowed : tensor<61xf32>
}
