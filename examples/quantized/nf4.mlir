// NF4 as bitsandbytes stores it: a code picks one of 16 levels, the first code is in the high half
// of a byte, and each block has an f32 scale.

!half = f16                                       // [T]
!x = tensor<4x512x!half>                          // [M, K]
!bytes = tensor<48x256xi8>                        // [N, K/2]
!scales = tensor<48x8xf32>                        // [N, K/G]
!w = tensor<48x512x!half>                         // [N, K]
!sums = tensor<4x48xf32>                          // [M, N]
!y = tensor<4x48x!half>                           // [M, N]
#group = affine_map<(n, k) -> (n, k floordiv 64)> // [G]
#byte = affine_map<(n, k) -> (n, k floordiv 2)>
#each = affine_map<(n, k) -> (n, k)>

func.func @linear(%x: !x, %bytes: !bytes {warpfold.constant},
                  %scales: !scales {warpfold.constant}) -> !y {
  %levels = arith.constant dense<[
      -1.0, -0.6961928, -0.52507305, -0.39491749, -0.28444138, -0.18477343, -0.09105004, 0.0,
      0.0795803, 0.1609302, 0.2461123, 0.33791524, 0.44070983, 0.562617, 0.72295684, 1.0]>
      : tensor<16x!half>
  %empty = tensor.empty() : !w
  %w = linalg.generic {indexing_maps = [#byte, #group, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%bytes, %scales : !bytes, !scales) outs(%empty : !w) {
  ^bb0(%byte: i8, %wide_scale: f32, %unused: !half):
    %k = linalg.index 1 : index
    %shift_index = affine.apply affine_map<(k) -> (4 - k mod 2 * 4)>(%k)
    %shift = arith.index_cast %shift_index : index to i8
    %shifted = arith.shrui %byte, %shift : i8
    %code = arith.trunci %shifted : i8 to i4
    %entry = arith.index_castui %code : i4 to index
    %level = tensor.extract %levels[%entry] : tensor<16x!half>
    %scale = arith.truncf %wide_scale : f32 to !half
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
