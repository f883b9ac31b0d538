// Buffers, which programs update in place and view through strides.

// kernels: 1
func.func @accumulates_in_place(%w: memref<50x777xf32>, %x: memref<777xf32>, %y: memref<50xf32>) {
  linalg.matvec ins(%w, %x : memref<50x777xf32>, memref<777xf32>) outs(%y : memref<50xf32>)
  return
}

!padded = memref<30x500xf16, strided<[520, 1]>>
!spaced = memref<30xf16, strided<[3], offset: 8>>
func.func @strided_arguments(%x: !padded, %sums: !spaced) {
  %zero = arith.constant 0.0 : f16
  linalg.fill ins(%zero : f16) outs(%sums : !spaced)
  linalg.reduce { arith.addf } ins(%x : !padded) outs(%sums : !spaced) dimensions = [1]
  return
}

!any = memref<?x?xi32, strided<[?, ?], offset: ?>>
// inputs: 19x333xi32 333xi32
func.func @dynamic_strides(%x: !any, %sums: memref<?xi32>) {
  linalg.reduce { arith.addi } ins(%x : !any) outs(%sums : memref<?xi32>) dimensions = [0]
  return
}

func.func @softmax_in_place(%x: memref<5x3000xf32>) {
  linalg.softmax dimension(1) ins(%x : memref<5x3000xf32>) outs(%x : memref<5x3000xf32>)
  return
}

// Each row's last element becomes the sum of the whole row.
!body = memref<40x99xi32, strided<[100, 1]>>
!last = memref<40xi32, strided<[100], offset: 99>>
func.func @views_of_one_buffer(%x: memref<40x100xi32>) {
  %body = memref.subview %x[0, 0] [40, 99] [1, 1] : memref<40x100xi32> to !body
  %last = memref.subview %x[0, 99] [40, 1] [1, 1] : memref<40x100xi32> to !last
  linalg.reduce { arith.addi } ins(%body : !body) outs(%last : !last) dimensions = [1]
  return
}

// The old contents of %x must be read before any of them is overwritten.
func.func @overwrites_its_input(%w: memref<300x300xf32>, %x: memref<300xf32>) {
  %zero = arith.constant 0.0 : f32
  %y = memref.alloc() : memref<300xf32>
  linalg.fill ins(%zero : f32) outs(%y : memref<300xf32>)
  linalg.matvec ins(%w, %x : memref<300x300xf32>, memref<300xf32>) outs(%y : memref<300xf32>)
  memref.copy %y, %x : memref<300xf32> to memref<300xf32>
  memref.dealloc %y : memref<300xf32>
  return
}

func.func @transposes_through_a_copy(%x: memref<150x150xi16>) {
  %old = memref.alloc() : memref<150x150xi16>
  memref.copy %x, %old : memref<150x150xi16> to memref<150x150xi16>
  linalg.transpose ins(%old : memref<150x150xi16>) outs(%x : memref<150x150xi16>) permutation = [1, 0]
  return
}

func.func @swaps(%x: memref<5000xf32>, %y: memref<5000xf32>) {
  %old = memref.alloc() : memref<5000xf32>
  memref.copy %x, %old : memref<5000xf32> to memref<5000xf32>
  memref.copy %y, %x : memref<5000xf32> to memref<5000xf32>
  memref.copy %old, %y : memref<5000xf32> to memref<5000xf32>
  return
}

func.func @returns_a_buffer(%x: memref<8x64xf32>) -> memref<8xf32> {
  %lowest = arith.constant 0xFF800000 : f32
  %top = memref.alloc() : memref<8xf32>
  linalg.fill ins(%lowest : f32) outs(%top : memref<8xf32>)
  linalg.reduce { arith.maxnumf } ins(%x : memref<8x64xf32>) outs(%top : memref<8xf32>) dimensions = [1]
  return %top : memref<8xf32>
}
