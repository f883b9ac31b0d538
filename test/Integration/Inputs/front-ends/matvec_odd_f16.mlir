// Computes a matrix-vector product with prime extents, mirroring torch-mlir's half-precision matmul: accumulate in f32, then truncate.
// kernels: 1
#map0 = affine_map<(d0) -> (d0)>
func.func @matvec_odd_f16(%matrix: tensor<1021x2053xf16>, %vec: tensor<2053xf16>) -> tensor<1021xf16> {
  %zero_f32 = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<1021xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty : tensor<1021xf32>) -> tensor<1021xf32>
  %product = linalg.matvec
      ins(%matrix, %vec : tensor<1021x2053xf16>, tensor<2053xf16>) outs(%init : tensor<1021xf32>) -> tensor<1021xf32>
  %empty2 = tensor.empty() : tensor<1021xf16>
  %narrowed = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel"]}
      ins(%product : tensor<1021xf32>) outs(%empty2 : tensor<1021xf16>) {
  ^bb0(%a: f32, %o: f16):
    %r = arith.truncf %a : f32 to f16
    linalg.yield %r : f16
  } -> tensor<1021xf16>
  return %narrowed : tensor<1021xf16>
}
