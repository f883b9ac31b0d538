// int8 activations times int8 weights, summed exactly in i32, then scaled by token and by channel.

!half = f16                // [T]
!x = tensor<4x512xi8>      // [M, K]
!codes = tensor<48x512xi8> // [N, K]
!scales = tensor<48xf32>   // [N]
!x_scales = tensor<4xf32>  // [M]
!sums = tensor<4x48xi32>   // [M, N]
!y = tensor<4x48x!half>    // [M, N]
#each = affine_map<(m, n) -> (m, n)>
#channel = affine_map<(m, n) -> (n)>
#token = affine_map<(m, n) -> (m)>

func.func @linear(%x: !x, %codes: !codes {warpfold.constant},
                  %scales: !scales {warpfold.constant}, %x_scales: !x_scales) -> !y {
  %zeros = arith.constant dense<0> : !sums
  %sums = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %codes : !x, !codes) outs(%zeros : !sums) -> !sums

  %empty = tensor.empty() : !y
  %y = linalg.generic {indexing_maps = [#each, #channel, #token, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%sums, %scales, %x_scales : !sums, !scales, !x_scales) outs(%empty : !y) {
  ^bb0(%sum: i32, %scale: f32, %x_scale: f32, %unused: !half):
    %level = arith.sitofp %sum : i32 to f32
    %both = arith.mulf %scale, %x_scale : f32
    %wide = arith.mulf %level, %both : f32
    %result = arith.truncf %wide : f32 to !half
    linalg.yield %result : !half
  } -> !y
  return %y : !y
}
