// MXFP4: e2m1 codes, the first in the low half of a byte, and one power of two for each 32.
// The scale is stored as its exponent plus 127, and only bf16 has the range for it.

!half = bf16                                      // [T]
!x = tensor<4x512x!half>                          // [M, K]
!codes = tensor<48x512xf4E2M1FN>                  // [N, K]
!exponents = tensor<48x16xi8>                     // [N, K/G]
!w = tensor<48x512x!half>                         // [N, K]
!sums = tensor<4x48xf32>                          // [M, N]
!y = tensor<4x48x!half>                           // [M, N]
#group = affine_map<(n, k) -> (n, k floordiv 32)> // [G]
#each = affine_map<(n, k) -> (n, k)>

func.func @linear(%x: !x, %codes: !codes {warpfold.constant},
                  %exponents: !exponents {warpfold.constant}) -> !y {
  %empty = tensor.empty() : !w
  %w = linalg.generic {indexing_maps = [#each, #group, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%codes, %exponents : !codes, !exponents) outs(%empty : !w) {
  ^bb0(%code: f4E2M1FN, %exponent: i8, %unused: !half):
    %level = arith.extf %code : f4E2M1FN to !half
    %power = arith.bitcast %exponent : i8 to f8E8M0FNU
    %scale = arith.extf %power : f8E8M0FNU to !half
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
