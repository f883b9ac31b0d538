// Scans, selects and sorts among other ops. test_prefix.py has them alone, on chosen data.

#all = affine_map<(r, k) -> (r, k)>
#row = affine_map<(r, k) -> (r)>

// kernels: 1
func.func @scan_between_maps(%x: tensor<5x3000xf16>) -> tensor<5x3000xf16> {
  %zero = arith.constant 0.0 : f16
  %empty = tensor.empty() : tensor<5x3000xf16>
  %squares = arith.mulf %x, %x : tensor<5x3000xf16>
  %sums = warpfold.scan ins(%squares : tensor<5x3000xf16>) outs(%empty : tensor<5x3000xf16>)
      dimension = 1 from (%zero : f16) {
  ^bb0(%a: f16, %b: f16):
    %sum = arith.addf %a, %b : f16
    warpfold.yield %sum : f16
  }
  %roots = math.sqrt %sums : tensor<5x3000xf16>
  return %roots : tensor<5x3000xf16>
}

// kernels: 1
func.func @cumulative_softmax(%x: tensor<3x20000xf32>) -> tensor<3x20000xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<3x20000xf32>
  %p = linalg.softmax dimension(1) ins(%x : tensor<3x20000xf32>) outs(%empty : tensor<3x20000xf32>)
      -> tensor<3x20000xf32>
  %sums = warpfold.scan exclusive ins(%p : tensor<3x20000xf32>) outs(%empty : tensor<3x20000xf32>)
      dimension = 1 from (%zero : f32) {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    warpfold.yield %sum : f32
  }
  return %sums : tensor<3x20000xf32>
}

// The running sums are needed in both sweeps.
// kernels: 1
func.func @scan_less_its_maximum(%x: tensor<7x9001xi32>) -> tensor<7x9001xi32> {
  %zero = arith.constant 0 : i32
  %least = arith.constant dense<-2147483648> : tensor<7xi32>
  %empty = tensor.empty() : tensor<7x9001xi32>
  %sums = warpfold.scan ins(%x : tensor<7x9001xi32>) outs(%empty : tensor<7x9001xi32>)
      dimension = 1 from (%zero : i32) {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    warpfold.yield %sum : i32
  }
  %top = linalg.reduce { arith.maxsi } ins(%sums : tensor<7x9001xi32>) outs(%least : tensor<7xi32>)
      dimensions = [1]
  %r = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sums, %top : tensor<7x9001xi32>, tensor<7xi32>) outs(%empty : tensor<7x9001xi32>) {
  ^bb0(%sum: i32, %most: i32, %unused: i32):
    %gap = arith.subi %most, %sum : i32
    linalg.yield %gap : i32
  } -> tensor<7x9001xi32>
  return %r : tensor<7x9001xi32>
}

// h = a * h + b, which does not commute, from a state that is not the identity.
// inputs: 1x70001xi32 1x70001xi32 1xi32
// inputs: 300x17xi32 300x17xi32 1xi32
// inputs: 2x0xi32 2x0xi32 1xi32
func.func @recurrence(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %state: tensor<1xi32>)
    -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %ones = linalg.fill ins(%one : i32) outs(%a : tensor<?x?xi32>) -> tensor<?x?xi32>
  %odd = arith.ori %a, %ones : tensor<?x?xi32>
  %start = tensor.extract %state[%c0] : tensor<1xi32>
  %gains, %states = warpfold.scan ins(%odd, %b : tensor<?x?xi32>, tensor<?x?xi32>)
      outs(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>) dimension = 1 from (%one, %start : i32, i32) {
  ^bb0(%a0: i32, %b0: i32, %a1: i32, %b1: i32):
    %gain = arith.muli %a0, %a1 : i32
    %scaled = arith.muli %b0, %a1 : i32
    %next = arith.addi %scaled, %b1 : i32
    warpfold.yield %gain, %next : i32, i32
  }
  return %states : tensor<?x?xi32>
}

// kernels: 1
func.func @scan_in_place(%x: memref<9x700x12xf32>) {
  %least = arith.constant 0xFF800000 : f32
  warpfold.scan ins(%x : memref<9x700x12xf32>) outs(%x : memref<9x700x12xf32>)
      dimension = 1 from (%least : f32) {
  ^bb0(%a: f32, %b: f32):
    %most = arith.maximumf %a, %b : f32
    warpfold.yield %most : f32
  }
  return
}

// kernels: 1
func.func @select_in_place(%x: memref<100003xf32>, %count: memref<i32>) {
  %zero = arith.constant 0.0 : f32
  warpfold.select ins(%x : memref<100003xf32>) outs(%x, %count : memref<100003xf32>, memref<i32>)
      dimension = 0 {
  ^bb0(%element: f32):
    %keep = arith.cmpf ogt, %element, %zero : f32
    warpfold.yield %keep : i1
  }
  return
}

// The positions and values of each column's marked elements, padded with -1 and the input.
// inputs: 1500x3xf16 1500x3xi1
// inputs: 0x3xf16 0x3xi1
func.func @select_columns(%x: tensor<?x3xf16>, %mask: tensor<?x3xi1>)
    -> (tensor<?x3xi64>, tensor<?x3xf16>, tensor<3xi64>) {
  %c0 = arith.constant 0 : index
  %none = arith.constant -1 : i64
  %rows = tensor.dim %x, %c0 : tensor<?x3xf16>
  %positions = tensor.generate %rows {
  ^bb0(%row: index, %column: index):
    %position = arith.index_cast %row : index to i64
    tensor.yield %position : i64
  } : tensor<?x3xi64>
  %padding = tensor.splat %none[%rows] : tensor<?x3xi64>
  %cells = tensor.empty() : tensor<3xi64>
  %r:3 = warpfold.select ins(%positions, %x, %mask : tensor<?x3xi64>, tensor<?x3xf16>, tensor<?x3xi1>)
      outs(%padding, %x, %cells : tensor<?x3xi64>, tensor<?x3xf16>, tensor<3xi64>) dimension = 0 {
  ^bb0(%position: i64, %element: f16, %keep: i1):
    warpfold.yield %keep : i1
  }
  return %r#0, %r#1, %r#2 : tensor<?x3xi64>, tensor<?x3xf16>, tensor<3xi64>
}

func.func @largest_probabilities(%x: tensor<2x5000xf32>, %ids: tensor<2x5000xi16>)
    -> (tensor<2x40xf32>, tensor<2x40xi16>) {
  %p = linalg.softmax dimension(1) ins(%x : tensor<2x5000xf32>) outs(%x : tensor<2x5000xf32>)
      -> tensor<2x5000xf32>
  %keys, %values = warpfold.sort descending ins(%p, %ids : tensor<2x5000xf32>, tensor<2x5000xi16>)
      outs(%x, %ids : tensor<2x5000xf32>, tensor<2x5000xi16>) dimension = 1
  %top = tensor.extract_slice %keys[0, 0] [2, 40] [1, 1] : tensor<2x5000xf32> to tensor<2x40xf32>
  %which = tensor.extract_slice %values[0, 0] [2, 40] [1, 1] : tensor<2x5000xi16> to tensor<2x40xi16>
  return %top, %which : tensor<2x40xf32>, tensor<2x40xi16>
}

// kernels: 1
func.func @sort_short_columns(%x: tensor<3x50x7xbf16>, %v: tensor<3x50x7xi1>)
    -> tensor<3x50x7xbf16> {
  %keys, %values = warpfold.sort ins(%x, %v : tensor<3x50x7xbf16>, tensor<3x50x7xi1>)
      outs(%x, %v : tensor<3x50x7xbf16>, tensor<3x50x7xi1>) dimension = 1
  return %keys : tensor<3x50x7xbf16>
}

// inputs: 9000x2xi16
// inputs: 0x2xi16
func.func @sort_in_place(%x: memref<?x2xi16>) {
  warpfold.sort unsigned ins(%x : memref<?x2xi16>) outs(%x : memref<?x2xi16>) dimension = 0
  return
}

// A whole vector of packed keys is longer than a thread's share of the tile.
// inputs: 5000xi1
func.func @sort_of_bits(%bits: tensor<?xi1>) -> tensor<?xf32> {
  %keys = arith.uitofp %bits : tensor<?xi1> to tensor<?xf32>
  %sorted = warpfold.sort descending ins(%keys : tensor<?xf32>) outs(%keys : tensor<?xf32>) dimension = 0
  return %sorted : tensor<?xf32>
}
