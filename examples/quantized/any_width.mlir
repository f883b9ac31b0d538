// Symmetric weights of W bits, end to end in each row, so that some straddle two words. A code is
// its level plus 2^(W-1).

!half = f16                                  // [T]
!x = tensor<4x512x!half>                     // [M, K]
!words = tensor<48x48xi32>                   // [N, K*W/32]
!scales = tensor<48x4x!half>                 // [N, K/G]
!w = tensor<48x512x!half>                    // [N, K]
!sums = tensor<4x48xf32>                     // [M, N]
!y = tensor<4x48x!half>                      // [M, N]
#group = affine_map<(k) -> (k floordiv 128)> // [G]

func.func @linear(%x: !x, %words: !words {warpfold.constant},
                  %scales: !scales {warpfold.constant}) -> !y {
  %width = arith.constant 3 : index // [W]
  %one = arith.constant 1 : i64
  %word_bits = arith.constant 32 : i64
  %wide_width = arith.index_cast %width : index to i64
  %limit = arith.shli %one, %wide_width : i64
  %mask = arith.subi %limit, %one : i64
  %midpoint = arith.shrui %limit, %one : i64
  %w = tensor.generate {
  ^bb0(%n: index, %k: index):
    %first = affine.apply affine_map<(k)[w] -> ((k * w) floordiv 32)>(%k)[%width]
    %last = affine.apply affine_map<(k)[w] -> ((k * w + w - 1) floordiv 32)>(%k)[%width]
    %at = affine.apply affine_map<(k)[w] -> ((k * w) mod 32)>(%k)[%width]
    %low = tensor.extract %words[%n, %first] : !words
    %high = tensor.extract %words[%n, %last] : !words
    %low_bits = arith.extui %low : i32 to i64
    %high_wide = arith.extui %high : i32 to i64
    %high_bits = arith.shli %high_wide, %word_bits : i64
    %both = arith.ori %low_bits, %high_bits : i64
    %shift = arith.index_cast %at : index to i64
    %shifted = arith.shrui %both, %shift : i64
    %code = arith.andi %shifted, %mask : i64
    %centred = arith.subi %code, %midpoint : i64
    %level = arith.sitofp %centred : i64 to !half
    %group = affine.apply #group(%k)
    %scale = tensor.extract %scales[%n, %group] : !scales
    %weight = arith.mulf %level, %scale : !half
    tensor.yield %weight : !half
  } : !w
  %zeros = arith.constant dense<0.0> : !sums
  %sums = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : !x, !w) outs(%zeros : !sums) -> !sums
  %y = arith.truncf %sums : !sums to !y
  return %y : !y
}
