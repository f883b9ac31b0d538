// Computes a Llama-style RMSNorm in f32 on f16 data, mirroring torch-mlir: one generic per step, math.fpowi for the square and an f64 epsilon.
// kernels: 1
#map0 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map2 = affine_map<(d0, d1, d2) -> (d2)>
func.func @rmsnorm_f16(%x: tensor<4x1x4096xf16>, %gain: tensor<4096xf16>) -> tensor<4x1x4096xf16> {
  %two = arith.constant 2 : i64
  %zero_f32 = arith.constant 0.0 : f32
  %count = arith.constant 4096.0 : f32
  %eps = arith.constant 1.0e-05 : f64
  %empty = tensor.empty() : tensor<4x1x4096xf32>
  %wide = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x : tensor<4x1x4096xf16>) outs(%empty : tensor<4x1x4096xf32>) {
  ^bb0(%a: f16, %o: f32):
    %r = arith.extf %a : f16 to f32
    linalg.yield %r : f32
  } -> tensor<4x1x4096xf32>
  %squared = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%wide : tensor<4x1x4096xf32>) outs(%empty : tensor<4x1x4096xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = math.fpowi %a, %two : f32, i64
    linalg.yield %r : f32
  } -> tensor<4x1x4096xf32>
  %empty2 = tensor.empty() : tensor<4x1x1xf32>
  %init = linalg.fill ins(%zero_f32 : f32) outs(%empty2 : tensor<4x1x1xf32>) -> tensor<4x1x1xf32>
  %total = linalg.generic {indexing_maps = [#map0, #map1], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%squared : tensor<4x1x4096xf32>) outs(%init : tensor<4x1x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<4x1x1xf32>
  %mean = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%total : tensor<4x1x1xf32>) outs(%empty2 : tensor<4x1x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.divf %a, %count : f32
    linalg.yield %r : f32
  } -> tensor<4x1x1xf32>
  %padded = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%mean : tensor<4x1x1xf32>) outs(%empty2 : tensor<4x1x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %narrow = arith.truncf %eps : f64 to f32
    %r = arith.addf %a, %narrow : f32
    linalg.yield %r : f32
  } -> tensor<4x1x1xf32>
  %inv_rms = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%padded : tensor<4x1x1xf32>) outs(%empty2 : tensor<4x1x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = math.rsqrt %a : f32
    linalg.yield %r : f32
  } -> tensor<4x1x1xf32>
  %normalised = linalg.generic {indexing_maps = [#map0, #map1, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%wide, %inv_rms : tensor<4x1x4096xf32>, tensor<4x1x1xf32>) outs(%empty : tensor<4x1x4096xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<4x1x4096xf32>
  %empty3 = tensor.empty() : tensor<4x1x4096xf16>
  %narrowed = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%normalised : tensor<4x1x4096xf32>) outs(%empty3 : tensor<4x1x4096xf16>) {
  ^bb0(%a: f32, %o: f16):
    %r = arith.truncf %a : f32 to f16
    linalg.yield %r : f16
  } -> tensor<4x1x4096xf16>
  %scaled = linalg.generic {indexing_maps = [#map2, #map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%gain, %narrowed : tensor<4096xf16>, tensor<4x1x4096xf16>) outs(%empty3 : tensor<4x1x4096xf16>) {
  ^bb0(%a: f16, %b: f16, %o: f16):
    %r = arith.mulf %a, %b : f16
    linalg.yield %r : f16
  } -> tensor<4x1x4096xf16>
  return %scaled : tensor<4x1x4096xf16>
}
