// int4.mlir after an offline repack, version 1: each group of 16 rows lies together, as do its scales.

!half = f16                    // [T]
!x = tensor<4x512x!half>       // [M, K]
!codes = tensor<3x4x16x128xi4> // [N/16, K/G, 16, G]
!scales = tensor<3x4x16x!half> // [N/16, K/G, 16]
!w = tensor<48x512x!half>      // [N, K]
!sums = tensor<4x48xf32>       // [M, N]
!y = tensor<4x48x!half>        // [M, N]
#code = affine_map<(n, k) -> (n floordiv 16, k floordiv 128, n mod 16, k mod 128)> // [16, G, 16, G]
#group = affine_map<(n, k) -> (n floordiv 16, k floordiv 128, n mod 16)> // [16, G, 16]
#each = affine_map<(n, k) -> (n, k)>

func.func @linear(%x: !x, %codes: !codes {warpfold.constant},
                  %scales: !scales {warpfold.constant}) -> !y {
  %empty = tensor.empty() : !w
  %w = linalg.generic {indexing_maps = [#code, #group, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%codes, %scales : !codes, !scales) outs(%empty : !w) {
  ^bb0(%code: i4, %scale: !half, %unused: !half):
    %level = arith.sitofp %code : i4 to !half
    %weight = arith.mulf %level, %scale : !half
    linalg.yield %weight : !half
  } -> !w

  %zeros = arith.constant dense<0.0> : !sums
  %sums = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : !x, !w) outs(%zeros : !sums) -> !sums
  %y = arith.truncf %sums : !sums to !y
  return %y : !y
}
