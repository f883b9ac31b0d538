// A GPTQ checkpoint with act-order, repacked once by @sort_columns so that each group's columns are
// neighbours. It is then read as gptq.mlir reads it, with x gathered to match.

!half = f16                                                    // [T]
!x = tensor<4x512x!half>                                       // [M, K]
!qweight = tensor<64x64xi32>                                   // [K/8, N]
!qzeros = tensor<4x8xi32>                                      // [K/G, N/8]
!scales = tensor<4x64x!half>                                   // [K/G, N]
!order = tensor<512xi32>                                       // [K]
!w = tensor<64x512x!half>                                      // [N, K]
!sums = tensor<4x64xf32>                                       // [M, N]
!y = tensor<4x64x!half>                                        // [M, N]
#group = affine_map<(n, k) -> (k floordiv 128, n)>             // [G]
#points = affine_map<(n, k) -> (k floordiv 128, n floordiv 8)> // [G, 8]
#word = affine_map<(n, k) -> (k floordiv 8, n)>
#each = affine_map<(n, k) -> (n, k)>

func.func @linear(%x: !x, %qweight: !qweight {warpfold.constant},
                  %qzeros: !qzeros {warpfold.constant}, %scales: !scales {warpfold.constant},
                  %order: !order {warpfold.constant}) -> !y {
  %sorted = linalg.generic {indexing_maps = [affine_map<(m, k) -> (k)>, #each],
                            iterator_types = ["parallel", "parallel"]}
      ins(%order : !order) outs(%x : !x) {
  ^bb0(%number: i32, %unused: !half):
    %m = linalg.index 0 : index
    %column = arith.index_cast %number : i32 to index
    %element = tensor.extract %x[%m, %column] : !x
    linalg.yield %element : !half
  } -> !x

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
      ins(%sorted, %w : !x, !w) outs(%zeros : !sums) -> !sums
  %y = arith.truncf %sums : !sums to !y
  return %y : !y
}

func.func @sort_columns(%qweight: !qweight, %g_idx: !order) -> (!qweight, !order) {
  %columns = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>], iterator_types = ["parallel"]}
      outs(%g_idx : !order) {
  ^bb0(%unused: i32):
    %k = linalg.index 0 : index
    %number = arith.index_cast %k : index to i32
    linalg.yield %number : i32
  } -> !order
  %groups, %order = warpfold.sort ins(%g_idx, %columns : !order, !order)
                                  outs(%g_idx, %columns : !order, !order) dimension = 0

  %mask = arith.constant 15 : i32
  %zeros = arith.constant dense<0> : !qweight
  %places = arith.constant dense<[0, 4, 8, 12, 16, 20, 24, 28]> : tensor<8xi32>
  %words = linalg.generic {indexing_maps = [affine_map<(w, n, j) -> (8 * w + j)>,
                                            affine_map<(w, n, j) -> (j)>,
                                            affine_map<(w, n, j) -> (w, n)>],
                           iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%order, %places : !order, tensor<8xi32>) outs(%zeros : !qweight) {
  ^bb0(%number: i32, %place: i32, %filled: i32):
    %n = linalg.index 1 : index
    %k = arith.index_cast %number : i32 to index
    %row = affine.apply affine_map<(k) -> (k floordiv 8)>(%k)
    %at = affine.apply affine_map<(k) -> (k mod 8 * 4)>(%k)
    %word = tensor.extract %qweight[%row, %n] : !qweight
    %shift = arith.index_cast %at : index to i32
    %low = arith.shrui %word, %shift : i32
    %code = arith.andi %low, %mask : i32
    %placed = arith.shli %code, %place : i32
    %more = arith.ori %filled, %placed : i32
    linalg.yield %more : i32
  } -> !qweight
  return %words, %order : !qweight, !order
}
