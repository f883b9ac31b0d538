// A column of N unsigned values of W bits each, end to end from the lowest bit of the first word.

!words = tensor<1408xi32>     // [N*W/32]
!column = tensor<4096xi32>    // [N]
!wide = tensor<4096xi64>      // [N]
!dictionary = tensor<200xi32> // [D]

// Each field comes from the word with its first bit and the word with its last, which may be one.
func.func private @codes(%words: !words) -> !column {
  %width = arith.constant 11 : index // [W]
  %one = arith.constant 1 : i64
  %word_bits = arith.constant 32 : i64
  %wide_width = arith.index_cast %width : index to i64
  %limit = arith.shli %one, %wide_width : i64
  %mask = arith.subi %limit, %one : i64
  %codes = tensor.generate {
  ^bb0(%i: index):
    %first = affine.apply affine_map<(i)[w] -> ((i * w) floordiv 32)>(%i)[%width]
    %last = affine.apply affine_map<(i)[w] -> ((i * w + w - 1) floordiv 32)>(%i)[%width]
    %at = affine.apply affine_map<(i)[w] -> ((i * w) mod 32)>(%i)[%width]
    %low = tensor.extract %words[%first] : !words
    %high = tensor.extract %words[%last] : !words
    %low_bits = arith.extui %low : i32 to i64
    %high_wide = arith.extui %high : i32 to i64
    %high_bits = arith.shli %high_wide, %word_bits : i64
    %both = arith.ori %low_bits, %high_bits : i64
    %shift = arith.index_cast %at : index to i64
    %shifted = arith.shrui %both, %shift : i64
    %field = arith.andi %shifted, %mask : i64
    %code = arith.trunci %field : i64 to i32
    tensor.yield %code : i32
  } : !column
  return %codes : !column
}

// A frame of reference: every code is an offset from one base.
func.func @unpack(%words: !words, %base: i32) -> !column {
  %codes = call @codes(%words) : (!words) -> !column
  %bases = tensor.splat %base : !column
  %values = arith.addi %codes, %bases : !column
  return %values : !column
}

func.func @look_up(%words: !words, %dictionary: !dictionary) -> !column {
  %codes = call @codes(%words) : (!words) -> !column
  %empty = tensor.empty() : !column
  %values = linalg.map ins(%codes : !column) outs(%empty : !column) (%code: i32, %unused: i32) {
    %entry = arith.index_castui %code : i32 to index
    %value = tensor.extract %dictionary[%entry] : !dictionary
    linalg.yield %value : i32
  }
  return %values : !column
}

func.func private @total(%values: !column) -> tensor<i64> {
  %wide = arith.extui %values : !column to !wide
  %start = arith.constant dense<0> : tensor<i64>
  %total = linalg.reduce { arith.addi } ins(%wide : !wide) outs(%start : tensor<i64>)
      dimensions = [0]
  return %total : tensor<i64>
}

func.func @sum(%words: !words, %base: i32) -> tensor<i64> {
  %values = call @unpack(%words, %base) : (!words, i32) -> !column
  %sum = call @total(%values) : (!column) -> tensor<i64>
  return %sum : tensor<i64>
}

func.func @look_up_sum(%words: !words, %dictionary: !dictionary) -> tensor<i64> {
  %values = call @look_up(%words, %dictionary) : (!words, !dictionary) -> !column
  %sum = call @total(%values) : (!column) -> tensor<i64>
  return %sum : tensor<i64>
}

func.func @min(%words: !words, %base: i32) -> tensor<i32> {
  %values = call @unpack(%words, %base) : (!words, i32) -> !column
  %start = arith.constant dense<-1> : tensor<i32>
  %min = linalg.reduce { arith.minui } ins(%values : !column) outs(%start : tensor<i32>)
      dimensions = [0]
  return %min : tensor<i32>
}

func.func @max(%words: !words, %base: i32) -> tensor<i32> {
  %values = call @unpack(%words, %base) : (!words, i32) -> !column
  %start = arith.constant dense<0> : tensor<i32>
  %max = linalg.reduce { arith.maxui } ins(%values : !column) outs(%start : tensor<i32>)
      dimensions = [0]
  return %max : tensor<i32>
}

func.func @count_below(%words: !words, %base: i32, %bound: i32) -> tensor<i32> {
  %values = call @unpack(%words, %base) : (!words, i32) -> !column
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
