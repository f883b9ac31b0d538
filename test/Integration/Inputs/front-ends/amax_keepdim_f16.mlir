// Computes each row's maximum with keepdim, mirroring torch-mlir's amax: a value-and-index reduction whose index is unused, then expand_shape.
// kernels: 1
#map0 = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0)>
func.func @amax_keepdim_f16(%x: tensor<130x4099xf16>) -> tensor<130x1xf16> {
  %zero_i64 = arith.constant 0 : i64
  %neg_inf = arith.constant 0xFC00 : f16
  %empty = tensor.empty() : tensor<130xi64>
  %init = linalg.fill ins(%zero_i64 : i64) outs(%empty : tensor<130xi64>) -> tensor<130xi64>
  %empty2 = tensor.empty() : tensor<130xf16>
  %init2 = linalg.fill ins(%neg_inf : f16) outs(%empty2 : tensor<130xf16>) -> tensor<130xf16>
  %best:2 = linalg.generic {indexing_maps = [#map0, #map1, #map1], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<130x4099xf16>) outs(%init2, %init : tensor<130xf16>, tensor<130xi64>) {
  ^bb0(%a: f16, %o: f16, %p: i64):
    %pos = linalg.index 1 : index
    %pos64 = arith.index_cast %pos : index to i64
    %top = arith.maximumf %a, %o : f16
    %wins = arith.cmpf ogt, %a, %o : f16
    %at = arith.select %wins, %pos64, %p : i64
    linalg.yield %top, %at : f16, i64
  } -> (tensor<130xf16>, tensor<130xi64>)
  %kept = tensor.expand_shape %best#0 [[0, 1]] output_shape [130, 1] : tensor<130xf16> into tensor<130x1xf16>
  return %kept : tensor<130x1xf16>
}
