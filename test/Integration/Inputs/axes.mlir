// Reductions over every kind of axis, through every kind of map.

func.func @middle_axis(%x: tensor<7x300x33xf32>, %start: tensor<7x33xf32>) -> tensor<7x33xf32> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<7x300x33xf32>) outs(%start : tensor<7x33xf32>) dimensions = [1]
  return %sum : tensor<7x33xf32>
}

func.func @axes_apart(%x: tensor<5x3x17x2x40xi32>, %start: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %sum = linalg.reduce { arith.addi } ins(%x : tensor<5x3x17x2x40xi32>) outs(%start : tensor<3x2xi32>) dimensions = [0, 2, 4]
  return %sum : tensor<3x2xi32>
}

func.func @rank_seven(%x: tensor<2x3x2x5x1x4x9xf16>, %start: tensor<2x2x1x9xf16>) -> tensor<2x2x1x9xf16> {
  %top = linalg.reduce { arith.maximumf } ins(%x : tensor<2x3x2x5x1x4x9xf16>) outs(%start : tensor<2x2x1x9xf16>) dimensions = [1, 3, 5]
  return %top : tensor<2x2x1x9xf16>
}

// Few long rows are still one launch.
// kernels: 1
func.func @all_axes(%x: tensor<37x111x129xf32>, %start: tensor<f32>) -> tensor<f32> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<37x111x129xf32>) outs(%start : tensor<f32>) dimensions = [0, 1, 2]
  return %sum : tensor<f32>
}

func.func @short_rows(%x: tensor<9001x3xbf16>, %start: tensor<9001xbf16>) -> tensor<9001xbf16> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<9001x3xbf16>) outs(%start : tensor<9001xbf16>) dimensions = [1]
  return %sum : tensor<9001xbf16>
}

func.func @rank_zero(%x: tensor<f64>, %y: tensor<f64>, %scale: f64) -> (tensor<f64>, f64) {
  %sum = linalg.add ins(%x, %y : tensor<f64>, tensor<f64>) outs(%x : tensor<f64>) -> tensor<f64>
  %value = tensor.extract %sum[] : tensor<f64>
  %scaled = arith.mulf %value, %scale : f64
  return %sum, %scaled : tensor<f64>, f64
}

func.func @permuted_and_broadcast(%x: tensor<70x9x5xi32>, %y: tensor<9xi32>, %start: tensor<5x1x9xi32>) -> tensor<5x1x9xi32> {
  %sum = linalg.generic {indexing_maps = [affine_map<(k, a, b) -> (k, b, a)>, affine_map<(k, a, b) -> (b)>, affine_map<(k, a, b) -> (a, 0, b)>],
                         iterator_types = ["reduction", "parallel", "parallel"]}
      ins(%x, %y : tensor<70x9x5xi32>, tensor<9xi32>) outs(%start : tensor<5x1x9xi32>) {
  ^bb0(%v: i32, %w: i32, %acc: i32):
    %k = linalg.index 0 : index
    %place = arith.index_cast %k : index to i32
    %mixed = arith.xori %v, %w : i32
    %term = arith.muli %mixed, %place : i32
    %next = arith.subi %acc, %term : i32
    linalg.yield %next : i32
  } -> tensor<5x1x9xi32>
  return %sum : tensor<5x1x9xi32>
}

func.func @sliding_window(%x: tensor<1030xf32>, %taps: tensor<31xf32>, %start: tensor<1000xf32>) -> tensor<1000xf32> {
  %y = linalg.conv_1d ins(%x, %taps : tensor<1030xf32>, tensor<31xf32>) outs(%start : tensor<1000xf32>) -> tensor<1000xf32>
  return %y : tensor<1000xf32>
}

func.func @diagonal(%x: tensor<200x200xf32>, %start: tensor<f32>) -> tensor<f32> {
  %trace = linalg.generic {indexing_maps = [affine_map<(k) -> (k, k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<200x200xf32>) outs(%start : tensor<f32>) {
  ^bb0(%v: f32, %acc: f32):
    %next = arith.addf %acc, %v : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %trace : tensor<f32>
}

func.func @no_rows(%x: tensor<0x16xf32>, %start: tensor<0xf32>) -> tensor<0xf32> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<0x16xf32>) outs(%start : tensor<0xf32>) dimensions = [1]
  return %sum : tensor<0xf32>
}

func.func @empty_rows(%x: tensor<16x0xf32>, %start: tensor<16xf32>) -> tensor<16xf32> {
  %top = linalg.reduce { arith.maximumf } ins(%x : tensor<16x0xf32>) outs(%start : tensor<16xf32>) dimensions = [1]
  return %top : tensor<16xf32>
}

// inputs: 0x5xf32 0xf32
// inputs: 5x0xf32 5xf32
// inputs: 1x1xf32 1xf32
// inputs: 70000x3xf32 70000xf32
// inputs: 33x1000xf32 33xf32
// inputs: 2x200003xf32 2xf32
func.func @dynamic_rows(%x: tensor<?x?xf32>, %start: tensor<?xf32>) -> tensor<?xf32> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<?x?xf32>) outs(%start : tensor<?xf32>) dimensions = [1]
  return %sum : tensor<?xf32>
}

// inputs: 300x7x5xi16 7xi16
// inputs: 1x130x64xi16 130xi16
func.func @dynamic_axes_apart(%x: tensor<?x?x?xi16>, %start: tensor<?xi16>) -> tensor<?xi16> {
  %sum = linalg.reduce { arith.addi } ins(%x : tensor<?x?x?xi16>) outs(%start : tensor<?xi16>) dimensions = [0, 2]
  return %sum : tensor<?xi16>
}

// inputs: 3x7xf16
// inputs: 2x4096xf16
// inputs: 1x100001xf16
func.func @dynamic_softmax(%x: tensor<?x?xf16>) -> tensor<?x?xf16> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<?x?xf16>) outs(%x : tensor<?x?xf16>) -> tensor<?x?xf16>
  return %y : tensor<?x?xf16>
}

// Neither of these two folds is associative.
func.func @hash_in_order(%x: tensor<40x13x21xi32>, %start: tensor<40xi32>) -> tensor<40xi32> {
  %base = arith.constant 31 : i32
  %hash = linalg.reduce ins(%x : tensor<40x13x21xi32>) outs(%start : tensor<40xi32>) dimensions = [1, 2]
    (%v: i32, %acc: i32) {
      %shifted = arith.muli %acc, %base : i32
      %next = arith.addi %shifted, %v : i32
      linalg.yield %next : i32
    }
  return %hash : tensor<40xi32>
}

func.func @alternating_sum(%x: tensor<301x70xf32>, %start: tensor<70xf32>) -> tensor<70xf32> {
  %last = linalg.reduce ins(%x : tensor<301x70xf32>) outs(%start : tensor<70xf32>) dimensions = [0]
    (%v: f32, %acc: f32) {
      %next = arith.subf %v, %acc : f32
      linalg.yield %next : f32
    }
  return %last : tensor<70xf32>
}
