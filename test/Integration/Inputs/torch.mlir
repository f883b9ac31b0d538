// Programs in the manner of torch-mlir's linalg-on-tensors output.

#all2 = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#kept = affine_map<(i, j) -> (i, 0)>
#column = affine_map<(i, j) -> (j)>
#all1 = affine_map<(i) -> (i)>
#one = affine_map<(i) -> ()>
#all4 = affine_map<(n, c, h, w) -> (n, c, h, w)>
#channel = affine_map<(n, c, h, w) -> (c)>
#group = affine_map<(n, g, c, p) -> (n, g, 0, 0)>
#rows = {indexing_maps = [#all2, #row], iterator_types = ["parallel", "reduction"]}
#rows_kept = {indexing_maps = [#all2, #kept], iterator_types = ["parallel", "reduction"]}
#rows_twice = {indexing_maps = [#all2, #row, #row], iterator_types = ["parallel", "reduction"]}
#each = {indexing_maps = [#all2, #all2], iterator_types = ["parallel", "parallel"]}
#with_row = {indexing_maps = [#all2, #kept, #all2], iterator_types = ["parallel", "parallel"]}

ml_program.global private mutable @global_seed(dense<0> : tensor<i64>) : tensor<i64>

// A broadcast of dynamic size picks its index with a select, and the variance asserts on floats.
// inputs: 5x700xf32
// inputs: 1x3xf32
func.func @dynamic_variance(%x: tensor<?x?xf32>) -> tensor<?x1xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %unit = arith.constant 1.0 : f64
  %m = tensor.dim %x, %c0 : tensor<?x?xf32>
  %n = tensor.dim %x, %c1 : tensor<?x?xf32>
  %n64 = arith.index_cast %n : index to i64
  %empty = tensor.empty(%m) : tensor<?x1xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x1xf32>) -> tensor<?x1xf32>
  %sum = linalg.generic #rows_kept ins(%x : tensor<?x?xf32>) outs(%zeros : tensor<?x1xf32>) {
  ^bb0(%in: f32, %out: f32):
    %0 = arith.addf %in, %out : f32
    linalg.yield %0 : f32
  } -> tensor<?x1xf32>
  %sum_rows = tensor.dim %sum, %c0 : tensor<?x1xf32>
  %same = arith.cmpi eq, %m, %sum_rows : index
  cf.assert %same, "mismatched size for broadcast"
  %whole = tensor.empty(%m, %n) : tensor<?x?xf32>
  %squares = linalg.generic #each ins(%x : tensor<?x?xf32>) outs(%whole : tensor<?x?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %i = linalg.index 0 : index
    %is_one = arith.cmpi eq, %sum_rows, %c1 : index
    %at = arith.select %is_one, %c0, %i : index
    %total = tensor.extract %sum[%at, %c0] : tensor<?x1xf32>
    %count = arith.sitofp %n64 : i64 to f32
    %mean = arith.divf %total, %count : f32
    %0 = arith.subf %in, %mean : f32
    %1 = arith.mulf %0, %0 : f32
    linalg.yield %1 : f32
  } -> tensor<?x?xf32>
  %spread = linalg.generic #rows_kept ins(%squares : tensor<?x?xf32>) outs(%zeros : tensor<?x1xf32>) {
  ^bb0(%in: f32, %out: f32):
    %0 = arith.addf %in, %out : f32
    linalg.yield %0 : f32
  } -> tensor<?x1xf32>
  %count = arith.sitofp %n64 : i64 to f64
  %more = arith.addf %count, %unit : f64
  %enough = arith.cmpf oge, %more, %unit : f64
  cf.assert %enough, "the correction is too large"
  %freedom = arith.subf %count, %unit : f64
  %variance = linalg.generic #each ins(%spread : tensor<?x1xf32>) outs(%empty : tensor<?x1xf32>) {
  ^bb0(%in: f32, %out: f32):
    %0 = arith.truncf %freedom : f64 to f32
    %1 = arith.divf %in, %0 : f32
    linalg.yield %1 : f32
  } -> tensor<?x1xf32>
  return %variance : tensor<?x1xf32>
}

// Sizes pass through i64, and the maximum comes with an index that nothing uses.
// inputs: 3x5x300xf32
// inputs: 2x0x7xf32
func.func @dynamic_view_and_softmax(%x: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %none = arith.constant 0 : i64
  %zero = arith.constant 0.0 : f32
  %low = arith.constant 0xFF800000 : f32
  %a = tensor.dim %x, %c0 : tensor<?x?x?xf32>
  %b = tensor.dim %x, %c1 : tensor<?x?x?xf32>
  %n = tensor.dim %x, %c2 : tensor<?x?x?xf32>
  %a64 = arith.index_cast %a : index to i64
  %b64 = arith.index_cast %b : index to i64
  %m64 = arith.muli %a64, %b64 : i64
  %m = arith.index_cast %m64 : i64 to index
  %flat = tensor.collapse_shape %x [[0, 1], [2]] : tensor<?x?x?xf32> into tensor<?x?xf32>
  %values = tensor.empty(%m) : tensor<?xf32>
  %places = tensor.empty(%m) : tensor<?xi64>
  %lows = linalg.fill ins(%low : f32) outs(%values : tensor<?xf32>) -> tensor<?xf32>
  %firsts = linalg.fill ins(%none : i64) outs(%places : tensor<?xi64>) -> tensor<?xi64>
  %max:2 = linalg.generic #rows_twice ins(%flat : tensor<?x?xf32>) outs(%lows, %firsts : tensor<?xf32>, tensor<?xi64>) {
  ^bb0(%in: f32, %best: f32, %where: i64):
    %j = linalg.index 1 : index
    %0 = arith.index_cast %j : index to i64
    %1 = arith.maximumf %in, %best : f32
    %2 = arith.cmpf ogt, %in, %best : f32
    %3 = arith.select %2, %0, %where : i64
    linalg.yield %1, %3 : f32, i64
  } -> (tensor<?xf32>, tensor<?xi64>)
  %kept = tensor.expand_shape %max#0 [[0, 1]] output_shape [%m, 1] : tensor<?xf32> into tensor<?x1xf32>
  %whole = tensor.empty(%m, %n) : tensor<?x?xf32>
  %exp = linalg.generic #with_row ins(%flat, %kept : tensor<?x?xf32>, tensor<?x1xf32>) outs(%whole : tensor<?x?xf32>) {
  ^bb0(%in: f32, %top: f32, %out: f32):
    %0 = arith.subf %in, %top : f32
    %1 = math.exp %0 : f32
    linalg.yield %1 : f32
  } -> tensor<?x?xf32>
  %empty = tensor.empty(%m) : tensor<?x1xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x1xf32>) -> tensor<?x1xf32>
  %sum = linalg.generic #rows_kept ins(%exp : tensor<?x?xf32>) outs(%zeros : tensor<?x1xf32>) {
  ^bb0(%in: f32, %out: f32):
    %0 = arith.addf %in, %out : f32
    linalg.yield %0 : f32
  } -> tensor<?x1xf32>
  %y = linalg.generic #with_row ins(%exp, %sum : tensor<?x?xf32>, tensor<?x1xf32>) outs(%whole : tensor<?x?xf32>) {
  ^bb0(%in: f32, %total: f32, %out: f32):
    %0 = arith.divf %in, %total : f32
    linalg.yield %0 : f32
  } -> tensor<?x?xf32>
  %n64 = arith.index_cast %n : index to i64
  %shape = tensor.from_elements %a64, %b64, %n64 : tensor<3xi64>
  %back = tensor.reshape %y(%shape) : (tensor<?x?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
  return %back : tensor<?x?x?xf32>
}

// kernels: 1
func.func @batch_norm(%x: tensor<6x10x7x9xf32>, %weight: tensor<10xf32>, %zeros: tensor<10xf32>) -> tensor<6x10x7x9xf32> {
  %count = arith.constant 378.0 : f32
  %epsilon = arith.constant 1.0e-5 : f64
  %zero = arith.constant 0.0 : f32
  %start = linalg.fill ins(%zero : f32) outs(%zeros : tensor<10xf32>) -> tensor<10xf32>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<6x10x7x9xf32>) outs(%start : tensor<10xf32>) dimensions = [0, 2, 3]
  %spread = linalg.generic {indexing_maps = [#all4, #channel, #channel], iterator_types = ["reduction", "parallel", "reduction", "reduction"]}
      ins(%x, %sum : tensor<6x10x7x9xf32>, tensor<10xf32>) outs(%start : tensor<10xf32>) {
  ^bb0(%in: f32, %total: f32, %out: f32):
    %0 = arith.divf %total, %count : f32
    %1 = arith.subf %in, %0 : f32
    %2 = arith.mulf %1, %1 : f32
    %3 = arith.addf %2, %out : f32
    linalg.yield %3 : f32
  } -> tensor<10xf32>
  %y = linalg.generic {indexing_maps = [#all4, #channel, #channel, #channel, #all4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%x, %weight, %sum, %spread : tensor<6x10x7x9xf32>, tensor<10xf32>, tensor<10xf32>, tensor<10xf32>) outs(%x : tensor<6x10x7x9xf32>) {
  ^bb0(%in: f32, %w: f32, %total: f32, %squares: f32, %out: f32):
    %0 = arith.divf %total, %count : f32
    %1 = arith.divf %squares, %count : f32
    %2 = arith.truncf %epsilon : f64 to f32
    %3 = arith.addf %1, %2 : f32
    %4 = math.rsqrt %3 : f32
    %5 = arith.subf %in, %0 : f32
    %6 = arith.mulf %5, %4 : f32
    %7 = arith.mulf %6, %w : f32
    linalg.yield %7 : f32
  } -> tensor<6x10x7x9xf32>
  return %y : tensor<6x10x7x9xf32>
}

// The weight is applied after the groups have been folded back into channels.
// kernels: 1
func.func @group_norm(%x: tensor<3x12x8x8xf32>, %weight: tensor<12xf32>) -> tensor<3x12x8x8xf32> {
  %zeros = arith.constant dense<0.0> : tensor<3x4x1x1xf32>
  %pixels = tensor.collapse_shape %x [[0], [1], [2, 3]] : tensor<3x12x8x8xf32> into tensor<3x12x64xf32>
  %groups = tensor.expand_shape %pixels [[0], [1, 2], [3]] output_shape [3, 4, 3, 64] : tensor<3x12x64xf32> into tensor<3x4x3x64xf32>
  %squares = linalg.generic {indexing_maps = [#all4, #group], iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%groups : tensor<3x4x3x64xf32>) outs(%zeros : tensor<3x4x1x1xf32>) {
  ^bb0(%in: f32, %out: f32):
    %0 = arith.mulf %in, %in : f32
    %1 = arith.addf %0, %out : f32
    linalg.yield %1 : f32
  } -> tensor<3x4x1x1xf32>
  %normed = linalg.generic {indexing_maps = [#all4, #group, #all4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%groups, %squares : tensor<3x4x3x64xf32>, tensor<3x4x1x1xf32>) outs(%groups : tensor<3x4x3x64xf32>) {
  ^bb0(%in: f32, %total: f32, %out: f32):
    %0 = math.rsqrt %total : f32
    %1 = arith.mulf %in, %0 : f32
    linalg.yield %1 : f32
  } -> tensor<3x4x3x64xf32>
  %channels = tensor.collapse_shape %normed [[0], [1, 2], [3]] : tensor<3x4x3x64xf32> into tensor<3x12x64xf32>
  %images = tensor.expand_shape %channels [[0], [1], [2, 3]] output_shape [3, 12, 8, 8] : tensor<3x12x64xf32> into tensor<3x12x8x8xf32>
  %y = linalg.generic {indexing_maps = [#all4, #channel, #all4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%images, %weight : tensor<3x12x8x8xf32>, tensor<12xf32>) outs(%x : tensor<3x12x8x8xf32>) {
  ^bb0(%in: f32, %w: f32, %out: f32):
    %0 = arith.mulf %in, %w : f32
    linalg.yield %0 : f32
  } -> tensor<3x12x8x8xf32>
  return %y : tensor<3x12x8x8xf32>
}

// inputs: 4x500xf32 4xi64=3,-100,499,0
func.func @cross_entropy(%logits: tensor<4x500xf32>, %labels: tensor<4xi64>) -> tensor<f32> {
  %zero = arith.constant 0.0 : f32
  %none = arith.constant 0 : i64
  %ignored = arith.constant -100 : i64
  %p = linalg.softmax dimension(1) ins(%logits : tensor<4x500xf32>) outs(%logits : tensor<4x500xf32>) -> tensor<4x500xf32>
  %log = linalg.log ins(%p : tensor<4x500xf32>) outs(%p : tensor<4x500xf32>) -> tensor<4x500xf32>
  %start = arith.constant dense<0.0> : tensor<f32>
  %loss = linalg.generic {indexing_maps = [#all1, #one], iterator_types = ["reduction"]} ins(%labels : tensor<4xi64>) outs(%start : tensor<f32>) {
  ^bb0(%label: i64, %out: f32):
    %skip = arith.cmpi eq, %label, %ignored : i64
    %safe = arith.select %skip, %none, %label : i64
    %valid = arith.cmpi sge, %safe, %none : i64
    cf.assert %valid, "the label is negative"
    %i = linalg.index 0 : index
    %j = arith.index_cast %safe : i64 to index
    %0 = tensor.extract %log[%i, %j] : tensor<4x500xf32>
    %1 = arith.negf %0 : f32
    %2 = arith.select %skip, %zero, %1 : f32
    %3 = arith.addf %2, %out : f32
    linalg.yield %3 : f32
  } -> tensor<f32>
  return %loss : tensor<f32>
}

// kernels: 1
func.func @any_and_all(%x: tensor<13x3xi1>) -> (tensor<13xi8>, tensor<13xi8>) {
  %no = arith.constant dense<false> : tensor<13xi1>
  %yes = arith.constant dense<true> : tensor<13xi1>
  %any = linalg.reduce { arith.ori } ins(%x : tensor<13x3xi1>) outs(%no : tensor<13xi1>) dimensions = [1]
  %all = linalg.reduce { arith.muli } ins(%x : tensor<13x3xi1>) outs(%yes : tensor<13xi1>) dimensions = [1]
  %0 = arith.extui %any : tensor<13xi1> to tensor<13xi8>
  %1 = arith.extui %all : tensor<13xi1> to tensor<13xi8>
  return %0, %1 : tensor<13xi8>, tensor<13xi8>
}

func.func @padded_convolution_and_pooling(%x: tensor<2x3x14x14xf32>, %filter: tensor<8x3x3x3xf32>, %bias: tensor<8xf32>) -> tensor<2x8x7x7xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<2x3x14x14xf32> to tensor<2x3x16x16xf32>
  %empty = tensor.empty() : tensor<2x8x14x14xf32>
  %start = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%empty : tensor<2x8x14x14xf32>) dimensions = [0, 2, 3]
  %y = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>}
      ins(%padded, %filter : tensor<2x3x16x16xf32>, tensor<8x3x3x3xf32>) outs(%start : tensor<2x8x14x14xf32>) -> tensor<2x8x14x14xf32>
  %lows = arith.constant dense<0xFF800000> : tensor<2x8x7x7xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %pooled = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
      ins(%y, %window : tensor<2x8x14x14xf32>, tensor<2x2xf32>) outs(%lows : tensor<2x8x7x7xf32>) -> tensor<2x8x7x7xf32>
  return %pooled : tensor<2x8x7x7xf32>
}

// inputs: 2x9x11x4xf16 3x3x4xf16
func.func @dynamic_depthwise_convolution(%x: tensor<?x?x?x4xf16>, %filter: tensor<3x3x4xf16>) -> tensor<?x?x?x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?x?x?x4xf16>
  %h = tensor.dim %x, %c1 : tensor<?x?x?x4xf16>
  %w = tensor.dim %x, %c2 : tensor<?x?x?x4xf16>
  %oh = affine.apply affine_map<()[s] -> ((s - 3) floordiv 2 + 1)>()[%h]
  %ow = affine.apply affine_map<()[s] -> ((s - 3) floordiv 2 + 1)>()[%w]
  %empty = tensor.empty(%n, %oh, %ow) : tensor<?x?x?x4xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?x?x4xf32>) -> tensor<?x?x?x4xf32>
  %y = linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<1> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>}
      ins(%x, %filter : tensor<?x?x?x4xf16>, tensor<3x3x4xf16>) outs(%zeros : tensor<?x?x?x4xf32>) -> tensor<?x?x?x4xf32>
  return %y : tensor<?x?x?x4xf32>
}

// A slice's bounds are wrapped and clamped as Python's are, and x.flip is a gather.
// inputs: 3x50xi32 i64=-7
// inputs: 3x5xi32 i64=9
func.func @dynamic_slice_and_flip(%x: tensor<3x?xi32>, %from: i64) -> tensor<3x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<3x?xi32>
  %given = arith.index_cast %from : i64 to index
  %wrapped = arith.addi %given, %n : index
  %is_back = arith.cmpi slt, %given, %c0 : index
  %chosen = arith.select %is_back, %wrapped, %given : index
  %start = arith.minsi %chosen, %n : index
  %size = arith.subi %n, %start : index
  %tail = tensor.extract_slice %x[0, %start] [3, %size] [1, 1] : tensor<3x?xi32> to tensor<3x?xi32>
  %flipped = linalg.generic #each ins(%tail : tensor<3x?xi32>) outs(%tail : tensor<3x?xi32>) {
  ^bb0(%in: i32, %out: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %last = arith.subi %size, %c1 : index
    %mirror = arith.subi %last, %j : index
    %0 = tensor.extract %tail[%i, %mirror] : tensor<3x?xi32>
    linalg.yield %0 : i32
  } -> tensor<3x?xi32>
  return %flipped : tensor<3x?xi32>
}

// The length of an arange is worked out in floats.
func.func @arange() -> tensor<?xi64> {
  %end = arith.constant 1.0e2 : f64
  %step = arith.constant 3.0 : f64
  %steps = arith.divf %end, %step : f64
  %whole = math.ceil %steps : f64
  %count = arith.fptoui %whole : f64 to i64
  %n = arith.index_cast %count : i64 to index
  %empty = tensor.empty(%n) : tensor<?xi64>
  %y = linalg.generic {indexing_maps = [#all1], iterator_types = ["parallel"]} outs(%empty : tensor<?xi64>) {
  ^bb0(%out: i64):
    %i = linalg.index 0 : index
    %0 = arith.index_cast %i : index to i64
    linalg.yield %0 : i64
  } -> tensor<?xi64>
  return %y : tensor<?xi64>
}
