// GGUF's Q8_0: a block of 34 bytes is an f16 scale and 32 signed codes.

!x = tensor<4x512xf16>        // [M, K]
!blocks = tensor<48x16x34xi8> // [N, K/32, 34]
!w = tensor<48x512xf16>       // [N, K]
!sums = tensor<4x48xf32>      // [M, N]
!y = tensor<4x48xf16>         // [M, N]
#low = affine_map<(n, k) -> (n, k floordiv 32, 0)>
#high = affine_map<(n, k) -> (n, k floordiv 32, 1)>
#byte = affine_map<(n, k) -> (n, k floordiv 32, 2 + k mod 32)>
#each = affine_map<(n, k) -> (n, k)>

func.func @linear(%x: !x, %blocks: !blocks {warpfold.constant}) -> !y {
  %byte_bits = arith.constant 8 : i16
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
    %level = arith.sitofp %byte : i8 to f16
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
