// A column of N unsigned values of W bits each, in the order of Vortex's FastLanes crate for u32.
// Each 1024 values form 32 lanes of 32 rows. A lane is packed end to end, and the words of the
// lanes are interleaved. Row 16a + 8b + s of a lane is value 128s + 64b + 32a + lane.

!words = tensor<4x11x32xi32>      // [N/1024, W, 32]
!rows = tensor<4x32x32xi32>       // [N/1024]
!split = tensor<4x32x2x2x8xi32>   // [N/1024]
!ordered = tensor<4x8x2x2x32xi32> // [N/1024]
!column = tensor<4096xi32>        // [N]
!wide = tensor<4096xi64>          // [N]
!dictionary = tensor<200xi32>     // [D]

// The codes lane by lane, which is all the order that a fold needs.
func.func private @codes(%words: !words) -> !column {
  %width = arith.constant 11 : index // [W]
  %one = arith.constant 1 : i64
  %word_bits = arith.constant 32 : i64
  %wide_width = arith.index_cast %width : index to i64
  %limit = arith.shli %one, %wide_width : i64
  %mask = arith.subi %limit, %one : i64
  %rows = tensor.generate {
  ^bb0(%block: index, %lane: index, %row: index):
    %first = affine.apply affine_map<(i)[w] -> ((i * w) floordiv 32)>(%row)[%width]
    %last = affine.apply affine_map<(i)[w] -> ((i * w + w - 1) floordiv 32)>(%row)[%width]
    %at = affine.apply affine_map<(i)[w] -> ((i * w) mod 32)>(%row)[%width]
    %low = tensor.extract %words[%block, %first, %lane] : !words
    %high = tensor.extract %words[%block, %last, %lane] : !words
    %low_bits = arith.extui %low : i32 to i64
    %high_wide = arith.extui %high : i32 to i64
    %high_bits = arith.shli %high_wide, %word_bits : i64
    %both = arith.ori %low_bits, %high_bits : i64
    %shift = arith.index_cast %at : index to i64
    %shifted = arith.shrui %both, %shift : i64
    %field = arith.andi %shifted, %mask : i64
    %code = arith.trunci %field : i64 to i32
    tensor.yield %code : i32
  } : !rows
  %codes = tensor.collapse_shape %rows [[0, 1, 2]] : !rows into !column
  return %codes : !column
}

func.func private @in_order(%by_lane: !column) -> !column {
  %split = tensor.expand_shape %by_lane [[0, 1, 2, 3, 4]]
      output_shape [4, 32, 2, 2, 8] : !column into !split // [N/1024]
  %empty = tensor.empty() : !ordered
  %ordered = linalg.transpose ins(%split : !split) outs(%empty : !ordered)
      permutation = [0, 4, 3, 2, 1]
  %column = tensor.collapse_shape %ordered [[0, 1, 2, 3, 4]] : !ordered into !column
  return %column : !column
}

// A frame of reference: every code is an offset from one base.
func.func private @add_base(%words: !words, %base: i32) -> !column {
  %codes = call @codes(%words) : (!words) -> !column
  %bases = tensor.splat %base : !column
  %values = arith.addi %codes, %bases : !column
  return %values : !column
}

func.func private @entries(%words: !words, %dictionary: !dictionary) -> !column {
  %codes = call @codes(%words) : (!words) -> !column
  %empty = tensor.empty() : !column
  %values = linalg.map ins(%codes : !column) outs(%empty : !column) (%code: i32, %unused: i32) {
    %entry = arith.index_castui %code : i32 to index
    %value = tensor.extract %dictionary[%entry] : !dictionary
    linalg.yield %value : i32
  }
  return %values : !column
}

func.func @unpack(%words: !words, %base: i32) -> !column {
  %values = call @add_base(%words, %base) : (!words, i32) -> !column
  %column = call @in_order(%values) : (!column) -> !column
  return %column : !column
}

func.func @look_up(%words: !words, %dictionary: !dictionary) -> !column {
  %values = call @entries(%words, %dictionary) : (!words, !dictionary) -> !column
  %column = call @in_order(%values) : (!column) -> !column
  return %column : !column
}

func.func private @total(%values: !column) -> tensor<i64> {
  %wide = arith.extui %values : !column to !wide
  %start = arith.constant dense<0> : tensor<i64>
  %total = linalg.reduce { arith.addi } ins(%wide : !wide) outs(%start : tensor<i64>)
      dimensions = [0]
  return %total : tensor<i64>
}

func.func @sum(%words: !words, %base: i32) -> tensor<i64> {
  %values = call @add_base(%words, %base) : (!words, i32) -> !column
  %sum = call @total(%values) : (!column) -> tensor<i64>
  return %sum : tensor<i64>
}

func.func @look_up_sum(%words: !words, %dictionary: !dictionary) -> tensor<i64> {
  %values = call @entries(%words, %dictionary) : (!words, !dictionary) -> !column
  %sum = call @total(%values) : (!column) -> tensor<i64>
  return %sum : tensor<i64>
}

func.func @min(%words: !words, %base: i32) -> tensor<i32> {
  %values = call @add_base(%words, %base) : (!words, i32) -> !column
  %start = arith.constant dense<-1> : tensor<i32>
  %min = linalg.reduce { arith.minui } ins(%values : !column) outs(%start : tensor<i32>)
      dimensions = [0]
  return %min : tensor<i32>
}

func.func @max(%words: !words, %base: i32) -> tensor<i32> {
  %values = call @add_base(%words, %base) : (!words, i32) -> !column
  %start = arith.constant dense<0> : tensor<i32>
  %max = linalg.reduce { arith.maxui } ins(%values : !column) outs(%start : tensor<i32>)
      dimensions = [0]
  return %max : tensor<i32>
}

func.func @count_below(%words: !words, %base: i32, %bound: i32) -> tensor<i32> {
  %values = call @add_base(%words, %base) : (!words, i32) -> !column
  %start = arith.constant dense<0> : tensor<i32>
  %count = linalg.reduce ins(%values : !column) outs(%start : tensor<i32>) dimensions = [0]
      (%value: i32, %so_far: i32) {
    %is_below = arith.cmpi ult, %value, %bound : i32
    %step = arith.extui %is_below : i1 to i32
    %next = arith.addi %so_far, %step : i32
    linalg.yield %next : i32
  }
  return %count : tensor<i32>
}
