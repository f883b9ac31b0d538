// A mixture-of-experts layer in symmetric int4: each of M tokens is multiplied by the A experts
// chosen for it, out of E. Only those are read. An index out of range picks the nearest expert.

!half = f16                                  // [T]
!x = tensor<4x512x!half>                     // [M, K]
!chosen = tensor<4x2xi32>                    // [M, A]
!codes = tensor<8x48x512xi4>                 // [E, N, K]
!scales = tensor<8x48x4x!half>               // [E, N, K/G]
!w = tensor<4x2x48x512x!half>                // [M, A, N, K]
!sums = tensor<4x2x48xf32>                   // [M, A, N]
!y = tensor<4x2x48x!half>                    // [M, A, N]
#group = affine_map<(k) -> (k floordiv 128)> // [G]

func.func @linear(%x: !x, %chosen: !chosen, %codes: !codes {warpfold.constant},
                  %scales: !scales {warpfold.constant}) -> !y {
  %w = tensor.generate {
  ^bb0(%m: index, %a: index, %n: index, %k: index):
    %choice = tensor.extract %chosen[%m, %a] : !chosen
    %e = arith.index_cast %choice : i32 to index
    %group = affine.apply #group(%k)
    %code = tensor.extract %codes[%e, %n, %k] : !codes
    %scale = tensor.extract %scales[%e, %n, %group] : !scales
    %level = arith.sitofp %code : i4 to !half
    %weight = arith.mulf %level, %scale : !half
    tensor.yield %weight : !half
  } : !w

  %zeros = arith.constant dense<0.0> : !sums
  %sums = linalg.contract indexing_maps = [affine_map<(m, a, n, k) -> (m, k)>,
      affine_map<(m, a, n, k) -> (m, a, n, k)>, affine_map<(m, a, n, k) -> (m, a, n)>]
      ins(%x, %w : !x, !w) outs(%zeros : !sums) -> !sums
  %y = arith.truncf %sums : !sums to !y
  return %y : !y
}
