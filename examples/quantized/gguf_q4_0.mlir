// GGUF's Q4_0: a block of 18 bytes is an f16 scale and 32 codes, each 8 more than its level. The
// low halves of the bytes hold the first 16 codes, and the high halves the rest.

!x = tensor<4x512xf16>        // [M, K]
!blocks = tensor<48x16x18xi8> // [N, K/32, 18]
!w = tensor<48x512xf16>       // [N, K]
!sums = tensor<4x48xf32>      // [M, N]
!y = tensor<4x48xf16>         // [M, N]
#low = affine_map<(n, k) -> (n, k floordiv 32, 0)>
#high = affine_map<(n, k) -> (n, k floordiv 32, 1)>
#byte = affine_map<(n, k) -> (n, k floordiv 32, 2 + k mod 16)>
#each = affine_map<(n, k) -> (n, k)>

func.func @linear(%x: !x, %blocks: !blocks {warpfold.constant}) -> !y {
  %byte_bits = arith.constant 8 : i16
  %midpoint = arith.constant 8.0 : f16
  %empty = tensor.empty() : !w
  %w = linalg.generic {indexing_maps = [#low, #high, #byte, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%blocks, %blocks, %blocks : !blocks, !blocks, !blocks) outs(%empty : !w) {
  ^bb0(%low: i8, %high: i8, %byte: i8, %unused: f16):
    %low_bits = arith.extui %low : i8 to i16
    %high_wide = arith.extui %high : i8 to i16
    %high_bits = arith.shli %high_wide, %byte_bits : i16
    %bits = arith.ori %low_bits, %high_bits : i16
    %scale = arith.bitcast %bits : i16 to f16
    %k = linalg.index 1 : index
    %at = affine.apply affine_map<(k) -> (k mod 32 floordiv 16 * 4)>(%k)
    %shift = arith.index_cast %at : index to i8
    %shifted = arith.shrui %byte, %shift : i8
    %code = arith.trunci %shifted : i8 to i4
    %raw = arith.uitofp %code : i4 to f16
    %level = arith.subf %raw, %midpoint : f16
    %weight = arith.mulf %level, %scale : f16
    linalg.yield %weight : f16
  } -> !w

  %zeros = arith.constant dense<0.0> : !sums
  %sums = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : !x, !w) outs(%zeros : !sums) -> !sums
  %y = arith.truncf %sums : !sums to !y
  return %y : !y
}
