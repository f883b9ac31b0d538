// Computes the position of the first largest logit in each row, mirroring torch-mlir's argmax with linalg.index and an i64 result.
// kernels: 1
#map0 = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0)>
func.func @argmax_logits_f32(%logits: tensor<4x50021xf32>) -> tensor<4xi64> {
  %zero_i64 = arith.constant 0 : i64
  %neg_inf = arith.constant 0xFF800000 : f32
  %empty = tensor.empty() : tensor<4xi64>
  %init = linalg.fill ins(%zero_i64 : i64) outs(%empty : tensor<4xi64>) -> tensor<4xi64>
  %empty2 = tensor.empty() : tensor<4xf32>
  %init2 = linalg.fill ins(%neg_inf : f32) outs(%empty2 : tensor<4xf32>) -> tensor<4xf32>
  %best:2 = linalg.generic {indexing_maps = [#map0, #map1, #map1], iterator_types = ["parallel", "reduction"]}
      ins(%logits : tensor<4x50021xf32>) outs(%init2, %init : tensor<4xf32>, tensor<4xi64>) {
  ^bb0(%a: f32, %o: f32, %p: i64):
    %pos = linalg.index 1 : index
    %pos64 = arith.index_cast %pos : index to i64
    %top = arith.maximumf %a, %o : f32
    %wins = arith.cmpf ogt, %a, %o : f32
    %at = arith.select %wins, %pos64, %p : i64
    linalg.yield %top, %at : f32, i64
  } -> (tensor<4xf32>, tensor<4xi64>)
  return %best#1 : tensor<4xi64>
}
