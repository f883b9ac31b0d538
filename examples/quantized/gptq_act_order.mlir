// A 4-bit GPTQ checkpoint with act-order: as gptq.mlir, but g_idx names the group of each column.

!half = f16                                                    // [T]
!x = tensor<4x512x!half>                                       // [M, K]
!qweight = tensor<64x64xi32>                                   // [K/8, N]
!qzeros = tensor<4x8xi32>                                      // [K/G, N/8]
!scales = tensor<4x64x!half>                                   // [K/G, N]
!g_idx = tensor<512xi32>                                       // [K]
!w = tensor<64x512x!half>                                      // [N, K]
!sums = tensor<4x64xf32>                                       // [M, N]
!y = tensor<4x64x!half>                                        // [M, N]
#column = affine_map<(n, k) -> (k)>
#word = affine_map<(n, k) -> (k floordiv 8, n)>
#each = affine_map<(n, k) -> (n, k)>

func.func @linear(%x: !x, %qweight: !qweight {warpfold.constant},
                  %qzeros: !qzeros {warpfold.constant}, %scales: !scales {warpfold.constant},
                  %g_idx: !g_idx {warpfold.constant}) -> !y {
  %mask = arith.constant 15 : i32
  %one = arith.constant 1 : i32
  %empty = tensor.empty() : !w
  %w = linalg.generic {indexing_maps = [#word, #column, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%qweight, %g_idx : !qweight, !g_idx) outs(%empty : !w) {
  ^bb0(%word: i32, %number: i32, %unused: !half):
    %n = linalg.index 0 : index
    %k = linalg.index 1 : index
    %group = arith.index_cast %number : i32 to index
    %points_at = affine.apply affine_map<(n) -> (n floordiv 8)>(%n)
    %points = tensor.extract %qzeros[%group, %points_at] : !qzeros
    %scale = tensor.extract %scales[%group, %n] : !scales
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
