// int8 with a scale for each output channel.

!half = f16                // [T]
!x = tensor<4x512x!half>   // [M, K]
!codes = tensor<48x512xi8> // [N, K]
!scales = tensor<48x!half> // [N]
!w = tensor<48x512x!half>  // [N, K]
!sums = tensor<4x48xf32>   // [M, N]
!y = tensor<4x48x!half>    // [M, N]
#channel = affine_map<(n, k) -> (n)>
#each = affine_map<(n, k) -> (n, k)>

func.func @linear(%x: !x, %codes: !codes {warpfold.constant},
                  %scales: !scales {warpfold.constant}) -> !y {
  %empty = tensor.empty() : !w
  %w = linalg.generic {indexing_maps = [#each, #channel, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%codes, %scales : !codes, !scales) outs(%empty : !w) {
  ^bb0(%code: i8, %scale: !half, %unused: !half):
    %level = arith.sitofp %code : i8 to !half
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
