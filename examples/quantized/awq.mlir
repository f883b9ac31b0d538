// An AWQ checkpoint in its GEMM layout. A word of qweight or qzeros holds 8 columns, from the low
// bits in the order 0, 2, 4, 6, 1, 3, 5, 7.

!half = f16                                                    // [T]
!x = tensor<4x512x!half>                                       // [M, K]
!qweight = tensor<512x8xi32>                                   // [K, N/8]
!qzeros = tensor<4x8xi32>                                      // [K/G, N/8]
!scales = tensor<4x64x!half>                                   // [K/G, N]
!w = tensor<64x512x!half>                                      // [N, K]
!sums = tensor<4x64xf32>                                       // [M, N]
!y = tensor<4x64x!half>                                        // [M, N]
#group = affine_map<(n, k) -> (k floordiv 128, n)>             // [G]
#points = affine_map<(n, k) -> (k floordiv 128, n floordiv 8)> // [G, 8]
#word = affine_map<(n, k) -> (k, n floordiv 8)>
#each = affine_map<(n, k) -> (n, k)>

func.func @linear(%x: !x, %qweight: !qweight {warpfold.constant},
                  %qzeros: !qzeros {warpfold.constant}, %scales: !scales {warpfold.constant}) -> !y {
  %mask = arith.constant 15 : i32
  %empty = tensor.empty() : !w
  %w = linalg.generic {indexing_maps = [#word, #points, #group, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%qweight, %qzeros, %scales : !qweight, !qzeros, !scales) outs(%empty : !w) {
  ^bb0(%word: i32, %points: i32, %scale: !half, %unused: !half):
    %n = linalg.index 0 : index
    %at = affine.apply affine_map<(n) -> (n mod 2 * 16 + n mod 8 floordiv 2 * 4)>(%n)
    %shift = arith.index_cast %at : index to i32
    %code_low = arith.shrui %word, %shift : i32
    %code = arith.andi %code_low, %mask : i32
    %point_low = arith.shrui %points, %shift : i32
    %point = arith.andi %point_low, %mask : i32
    %centred = arith.subi %code, %point : i32
    %level = arith.sitofp %centred : i32 to !half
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
