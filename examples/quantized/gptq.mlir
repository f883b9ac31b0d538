// A 4-bit GPTQ checkpoint without act-order. A word of qweight holds 8 codes along K, and one of
// qzeros holds 8 zero points along N, each less one; both start from the low bits.

!half = f16                                                    // [T]
!x = tensor<4x512x!half>                                       // [M, K]
!qweight = tensor<64x64xi32>                                   // [K/8, N]
!qzeros = tensor<4x8xi32>                                      // [K/G, N/8]
!scales = tensor<4x64x!half>                                   // [K/G, N]
!w = tensor<64x512x!half>                                      // [N, K]
!sums = tensor<4x64xf32>                                       // [M, N]
!y = tensor<4x64x!half>                                        // [M, N]
#group = affine_map<(n, k) -> (k floordiv 128, n)>             // [G]
#points = affine_map<(n, k) -> (k floordiv 128, n floordiv 8)> // [G, 8]
#word = affine_map<(n, k) -> (k floordiv 8, n)>
#each = affine_map<(n, k) -> (n, k)>

func.func @linear(%x: !x, %qweight: !qweight {warpfold.constant},
                  %qzeros: !qzeros {warpfold.constant}, %scales: !scales {warpfold.constant}) -> !y {
  %mask = arith.constant 15 : i32
  %one = arith.constant 1 : i32
  %empty = tensor.empty() : !w
  %w = linalg.generic {indexing_maps = [#word, #points, #group, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%qweight, %qzeros, %scales : !qweight, !qzeros, !scales) outs(%empty : !w) {
  ^bb0(%word: i32, %points: i32, %scale: !half, %unused: !half):
    %n = linalg.index 0 : index
    %k = linalg.index 1 : index
    %code_at = affine.apply affine_map<(k) -> (k mod 8 * 4)>(%k)
    %code_shift = arith.index_cast %code_at : index to i32
    %code_low = arith.shrui %word, %code_shift : i32
    %code = arith.andi %code_low, %mask : i32
    %stored_at = affine.apply affine_map<(n) -> (n mod 8 * 4)>(%n)
    %stored_shift = arith.index_cast %stored_at : index to i32
    %stored_low = arith.shrui %points, %stored_shift : i32
    %stored = arith.andi %stored_low, %mask : i32
    %point = arith.addi %stored, %one : i32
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
