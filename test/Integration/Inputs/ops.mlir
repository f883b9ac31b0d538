// The named ops of linalg, and the tensor ops that front ends put between them.

func.func @batch_matvec(%w: tensor<3x50x200xf16>, %x: tensor<3x200xf16>, %y: tensor<3x50xf32>) -> tensor<3x50xf32> {
  %r = linalg.batch_matvec ins(%w, %x : tensor<3x50x200xf16>, tensor<3x200xf16>) outs(%y : tensor<3x50xf32>) -> tensor<3x50xf32>
  return %r : tensor<3x50xf32>
}

func.func @batch_reduce_matmul(%x: tensor<3x5x64xbf16>, %w: tensor<3x64x40xbf16>, %y: tensor<5x40xf32>) -> tensor<5x40xf32> {
  %r = linalg.batch_reduce_matmul ins(%x, %w : tensor<3x5x64xbf16>, tensor<3x64x40xbf16>) outs(%y : tensor<5x40xf32>) -> tensor<5x40xf32>
  return %r : tensor<5x40xf32>
}

func.func @square_matmul(%x: tensor<100x96xf16>, %w: tensor<96x104xf16>, %y: tensor<100x104xf16>) -> tensor<100x104xf16> {
  %r = linalg.matmul ins(%x, %w : tensor<100x96xf16>, tensor<96x104xf16>) outs(%y : tensor<100x104xf16>) -> tensor<100x104xf16>
  return %r : tensor<100x104xf16>
}

func.func @contract(%x: tensor<16x512xi8>, %w: tensor<72x512xi8>, %y: tensor<16x72xi32>) -> tensor<16x72xi32> {
  %r = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<16x512xi8>, tensor<72x512xi8>) outs(%y : tensor<16x72xi32>) -> tensor<16x72xi32>
  return %r : tensor<16x72xi32>
}

func.func @quantized_matmul(%x: tensor<4x300xi8>, %w: tensor<300x50xi8>, %x_zero: i32, %y: tensor<4x50xi32>) -> tensor<4x50xi32> {
  %w_zero = arith.constant -3 : i32
  %r = linalg.quantized_matmul ins(%x, %w, %x_zero, %w_zero : tensor<4x300xi8>, tensor<300x50xi8>, i32, i32)
      outs(%y : tensor<4x50xi32>) -> tensor<4x50xi32>
  return %r : tensor<4x50xi32>
}

func.func @quantized_batch_matmul(%x: tensor<2x3x128xi8>, %w: tensor<2x128x20xi8>, %zero: i32, %y: tensor<2x3x20xi32>) -> tensor<2x3x20xi32> {
  %r = linalg.quantized_batch_matmul ins(%x, %w, %zero, %zero : tensor<2x3x128xi8>, tensor<2x128x20xi8>, i32, i32)
      outs(%y : tensor<2x3x20xi32>) -> tensor<2x3x20xi32>
  return %r : tensor<2x3x20xi32>
}

// kernels: 1
func.func @broadcast_transpose_map_copy(%x: tensor<33x65xf32>, %bias: tensor<33xf32>) -> tensor<65x33xf16> {
  %empty = tensor.empty() : tensor<65x33xf32>
  %turned = linalg.transpose ins(%x : tensor<33x65xf32>) outs(%empty : tensor<65x33xf32>) permutation = [1, 0]
  %spread = linalg.broadcast ins(%bias : tensor<33xf32>) outs(%empty : tensor<65x33xf32>) dimensions = [0]
  %sum = linalg.map { arith.addf } ins(%turned, %spread : tensor<65x33xf32>, tensor<65x33xf32>) outs(%empty : tensor<65x33xf32>)
  %curved = linalg.elementwise kind=#linalg.elementwise_kind<tanh> ins(%sum : tensor<65x33xf32>) outs(%empty : tensor<65x33xf32>) -> tensor<65x33xf32>
  %halves = tensor.empty() : tensor<65x33xf16>
  %y = linalg.copy ins(%curved : tensor<65x33xf32>) outs(%halves : tensor<65x33xf16>) -> tensor<65x33xf16>
  return %y : tensor<65x33xf16>
}

func.func @softmax_down_columns(%x: tensor<3x500x21xf32>) -> tensor<3x500x21xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<3x500x21xf32>) outs(%x : tensor<3x500x21xf32>) -> tensor<3x500x21xf32>
  return %y : tensor<3x500x21xf32>
}

// kernels: 1
func.func @reshapes_and_slices(%x: tensor<12x10x35xf32>, %start: tensor<14xf32>) -> tensor<14xf32> {
  %flat = tensor.collapse_shape %x [[0, 1, 2]] : tensor<12x10x35xf32> into tensor<4200xf32>
  %rows = tensor.expand_shape %flat [[0, 1, 2]] output_shape [2, 28, 75] : tensor<4200xf32> into tensor<2x28x75xf32>
  %part = tensor.extract_slice %rows[1, 1, 3] [1, 14, 70] [1, 2, 1] : tensor<2x28x75xf32> to tensor<14x70xf32>
  %sum = linalg.reduce { arith.addf } ins(%part : tensor<14x70xf32>) outs(%start : tensor<14xf32>) dimensions = [1]
  return %sum : tensor<14xf32>
}

func.func @concat_and_insert(%x: tensor<6x40xi32>, %y: tensor<6x9xi32>, %patch: tensor<2x5xi32>, %start: tensor<49xi32>) -> tensor<49xi32> {
  %both = tensor.concat dim(1) %x, %y : (tensor<6x40xi32>, tensor<6x9xi32>) -> tensor<6x49xi32>
  %patched = tensor.insert_slice %patch into %both[3, 37] [2, 5] [1, 2] : tensor<2x5xi32> into tensor<6x49xi32>
  %sum = linalg.reduce { arith.addi } ins(%patched : tensor<6x49xi32>) outs(%start : tensor<49xi32>) dimensions = [0]
  return %sum : tensor<49xi32>
}

func.func @table_look_up(%codes: tensor<9x1000xi2>, %start: tensor<9xf32>) -> tensor<9xf32> {
  %table = arith.constant dense<[-1.5, 0.25, 3.0, 7.0]> : tensor<4xf32>
  %sum = linalg.generic {indexing_maps = [affine_map<(r, k) -> (r, k)>, affine_map<(r, k) -> (r)>], iterator_types = ["parallel", "reduction"]}
      ins(%codes : tensor<9x1000xi2>) outs(%start : tensor<9xf32>) {
  ^bb0(%code: i2, %acc: f32):
    %index = arith.index_castui %code : i2 to index
    %value = tensor.extract %table[%index] : tensor<4xf32>
    %next = arith.addf %acc, %value : f32
    linalg.yield %next : f32
  } -> tensor<9xf32>
  return %sum : tensor<9xf32>
}

func.func @packed_results(%x: tensor<7x45xi8>, %y: tensor<7x45xi8>) -> (tensor<7x45xi1>, tensor<7x45xi4>) {
  %less = arith.cmpi slt, %x, %y : tensor<7x45xi8>
  %low = arith.trunci %x : tensor<7x45xi8> to tensor<7x45xi4>
  return %less, %low : tensor<7x45xi1>, tensor<7x45xi4>
}

func.func @returns_arguments_and_constants(%x: tensor<5x7xf32>) -> (tensor<5x7xf32>, tensor<5x7xf32>, tensor<3xi16>) {
  %numbers = arith.constant dense<[1, -2, 3]> : tensor<3xi16>
  return %x, %x, %numbers : tensor<5x7xf32>, tensor<5x7xf32>, tensor<3xi16>
}

func.func private @square(%x: tensor<300xf32>) -> tensor<300xf32> {
  %y = arith.mulf %x, %x : tensor<300xf32>
  return %y : tensor<300xf32>
}

// kernels: 1
func.func @calls_another_function(%x: tensor<300xf32>, %start: tensor<f32>) -> tensor<f32> {
  %squares = call @square(%x) : (tensor<300xf32>) -> tensor<300xf32>
  %sum = linalg.reduce { arith.addf } ins(%squares : tensor<300xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}

func.func @aligned_only_to_elements(%w: tensor<20x512xf16> {warpfold.alignment = 2}, %x: tensor<512xf16> {warpfold.strides = array<i64: 3>},
                                    %y: tensor<20xf32>) -> tensor<20xf32> {
  %r = linalg.matvec ins(%w, %x : tensor<20x512xf16>, tensor<512xf16>) outs(%y : tensor<20xf32>) -> tensor<20xf32>
  return %r : tensor<20xf32>
}
