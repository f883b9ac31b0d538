// Updates in place that fusion must not reorder, and memref ops beyond linalg.

#all2 = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#all1 = affine_map<(i) -> (i)>

// Every element needs the first of its row, which is itself overwritten.
func.func @subtracts_first_column(%x: memref<3x9000xi32>) {
  %first = memref.alloc() : memref<3xi32>
  %column = memref.subview %x[0, 0] [3, 1] [1, 1] : memref<3x9000xi32> to memref<3xi32, strided<[9000]>>
  memref.copy %column, %first : memref<3xi32, strided<[9000]>> to memref<3xi32>
  linalg.generic {indexing_maps = [#row, #all2], iterator_types = ["parallel", "parallel"]} ins(%first : memref<3xi32>) outs(%x : memref<3x9000xi32>) {
  ^bb0(%in: i32, %out: i32):
    %0 = arith.subi %out, %in : i32
    linalg.yield %0 : i32
  }
  memref.dealloc %first : memref<3xi32>
  return
}

func.func @shifts_by_one(%x: memref<20000xi16>) {
  %from = memref.subview %x[0] [19999] [1] : memref<20000xi16> to memref<19999xi16, strided<[1]>>
  %to = memref.subview %x[1] [19999] [1] : memref<20000xi16> to memref<19999xi16, strided<[1], offset: 1>>
  %held = memref.alloca() : memref<19999xi16>
  linalg.copy ins(%from : memref<19999xi16, strided<[1]>>) outs(%held : memref<19999xi16>)
  linalg.copy ins(%held : memref<19999xi16>) outs(%to : memref<19999xi16, strided<[1], offset: 1>>)
  return
}

func.func @sums_then_clears(%x: memref<40x3000xi32>, %sums: memref<40xi32>) {
  %zero = arith.constant 0 : i32
  linalg.reduce { arith.addi } ins(%x : memref<40x3000xi32>) outs(%sums : memref<40xi32>) dimensions = [1]
  linalg.fill ins(%zero : i32) outs(%x : memref<40x3000xi32>)
  return
}

func.func @sums_into_own_column(%x: memref<40x3000xi32>) {
  %rest = memref.subview %x[0, 1] [40, 2999] [1, 1] : memref<40x3000xi32> to memref<40x2999xi32, strided<[3000, 1], offset: 1>>
  %first = memref.subview %x[0, 0] [40, 1] [1, 1] : memref<40x3000xi32> to memref<40xi32, strided<[3000]>>
  linalg.reduce { arith.addi } ins(%rest : memref<40x2999xi32, strided<[3000, 1], offset: 1>>) outs(%first : memref<40xi32, strided<[3000]>>) dimensions = [1]
  return
}

// The result is the buffer as it was before the update.
func.func @returns_old_contents(%x: memref<5000xi32>, %counter: memref<i32>) -> (memref<5000xi32>, i32) {
  %old = memref.alloc() : memref<5000xi32>
  memref.copy %x, %old : memref<5000xi32> to memref<5000xi32>
  %step = memref.load %counter[] : memref<i32>
  linalg.generic {indexing_maps = [#all1], iterator_types = ["parallel"]} outs(%x : memref<5000xi32>) {
  ^bb0(%out: i32):
    %0 = arith.addi %out, %step : i32
    linalg.yield %0 : i32
  }
  %next = arith.addi %step, %step : i32
  memref.store %next, %counter[] : memref<i32>
  return %old, %step : memref<5000xi32>, i32
}

// The slot is read from a buffer that the program then advances.
// inputs: 16x64xf16 64xf16 index=5
func.func @appends_to_a_cache(%cache: memref<16x64xf16>, %key: memref<64xf16>, %length: memref<index>) {
  %c1 = arith.constant 1 : index
  %slot = memref.load %length[] : memref<index>
  %next = arith.addi %slot, %c1 : index
  memref.store %next, %length[] : memref<index>
  %row = memref.subview %cache[%slot, 0] [1, 64] [1, 1] : memref<16x64xf16> to memref<64xf16, strided<[1], offset: ?>>
  memref.copy %key, %row : memref<64xf16> to memref<64xf16, strided<[1], offset: ?>>
  return
}

// Two parts change, and each takes the other's old contents.
func.func @swaps_halves(%x: memref<2x6000xf32>) {
  %top = memref.subview %x[0, 0] [1, 6000] [1, 1] : memref<2x6000xf32> to memref<6000xf32, strided<[1]>>
  %bottom = memref.subview %x[1, 0] [1, 6000] [1, 1] : memref<2x6000xf32> to memref<6000xf32, strided<[1], offset: 6000>>
  %held = memref.alloc() : memref<6000xf32>
  memref.copy %top, %held : memref<6000xf32, strided<[1]>> to memref<6000xf32>
  memref.copy %bottom, %top : memref<6000xf32, strided<[1], offset: 6000>> to memref<6000xf32, strided<[1]>>
  memref.copy %held, %bottom : memref<6000xf32> to memref<6000xf32, strided<[1], offset: 6000>>
  return
}

func.func @flips_bits_in_place(%x: memref<7x13xi1>) {
  %yes = arith.constant true
  linalg.generic {indexing_maps = [#all2], iterator_types = ["parallel", "parallel"]} outs(%x : memref<7x13xi1>) {
  ^bb0(%out: i1):
    %0 = arith.xori %out, %yes : i1
    linalg.yield %0 : i1
  }
  return
}

func.func @assumes_alignment(%x: memref<8x64xf32>, %sums: memref<8xf32>) {
  %aligned = memref.assume_alignment %x, 4 : memref<8x64xf32>
  linalg.reduce { arith.addf } ins(%aligned : memref<8x64xf32>) outs(%sums : memref<8xf32>) dimensions = [1]
  return
}

func.func @loads_in_a_generator(%x: memref<30xf32>) -> tensor<30xf32> {
  %view = memref.cast %x : memref<30xf32> to memref<?xf32>
  %y = tensor.generate {
  ^bb0(%i: index):
    %0 = memref.load %view[%i] : memref<?xf32>
    tensor.yield %0 : f32
  } : tensor<30xf32>
  return %y : tensor<30xf32>
}
