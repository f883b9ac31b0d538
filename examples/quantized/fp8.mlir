// fp8 e4m3 with an f32 scale for each square block of weights.

!half = f16                                                     // [T]
!x = tensor<4x512x!half>                                        // [M, K]
!codes = tensor<256x512xf8E4M3FN>                               // [N, K]
!scales = tensor<2x4xf32>                                       // [N/G, K/G]
!w = tensor<256x512xf32>                                        // [N, K]
!sums = tensor<4x256xf32>                                       // [M, N]
!y = tensor<4x256x!half>                                        // [M, N]
#block = affine_map<(n, k) -> (n floordiv 128, k floordiv 128)> // [G, G]
#each = affine_map<(n, k) -> (n, k)>

func.func @linear(%x: !x, %codes: !codes {warpfold.constant},
                  %scales: !scales {warpfold.constant}) -> !y {
  %empty = tensor.empty() : !w
  %w = linalg.generic {indexing_maps = [#each, #block, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%codes, %scales : !codes, !scales) outs(%empty : !w) {
  ^bb0(%code: f8E4M3FN, %scale: f32, %unused: f32):
    %level = arith.extf %code : f8E4M3FN to f32
    %weight = arith.mulf %level, %scale : f32
    linalg.yield %weight : f32
  } -> !w

  %zeros = arith.constant dense<0.0> : !sums
  %sums = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : !x, !w) outs(%zeros : !sums) -> !sums
  %y = arith.truncf %sums : !sums to !y
  return %y : !y
}
