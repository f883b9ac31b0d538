// Programs in the manner of StableHLO's lowering to linalg, as JAX produces them.

#all2 = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#none = affine_map<(i, j) -> ()>
#each = {indexing_maps = [#all2], iterator_types = ["parallel", "parallel"]}

func.func private @argmax(%x: tensor<9x777xf32>, %places: tensor<9x777xi32>) -> tensor<9xi32> {
  %low = arith.constant dense<0xFF800000> : tensor<f32>
  %first = arith.constant dense<0> : tensor<i32>
  %low_value = tensor.extract %low[] : tensor<f32>
  %first_value = tensor.extract %first[] : tensor<i32>
  %e0 = tensor.empty() : tensor<9xf32>
  %e1 = tensor.empty() : tensor<9xi32>
  %lows = linalg.fill ins(%low_value : f32) outs(%e0 : tensor<9xf32>) -> tensor<9xf32>
  %firsts = linalg.fill ins(%first_value : i32) outs(%e1 : tensor<9xi32>) -> tensor<9xi32>
  %best:2 = linalg.reduce ins(%x, %places : tensor<9x777xf32>, tensor<9x777xi32>) outs(%lows, %firsts : tensor<9xf32>, tensor<9xi32>) dimensions = [1]
    (%b: f32, %j: i32, %a: f32, %i: i32) {
      %greater = arith.cmpf ogt, %a, %b : f32
      %nan = arith.cmpf une, %a, %a : f32
      %keeps = arith.ori %greater, %nan : i1
      %equal = arith.cmpf oeq, %a, %b : f32
      %earlier = arith.cmpi slt, %i, %j : i32
      %tie = arith.andi %equal, %earlier : i1
      %stays = arith.ori %keeps, %tie : i1
      %0 = arith.select %keeps, %a, %b : f32
      %1 = arith.select %stays, %i, %j : i32
      linalg.yield %0, %1 : f32, i32
    }
  return %best#1 : tensor<9xi32>
}

// kernels: 1
func.func @argmax_of_iota(%x: tensor<9x777xf32> {mhlo.layout_mode = "default"}) -> (tensor<9xi32> {jax.result_info = "result"}) {
  %empty = tensor.empty() : tensor<9x777xi32>
  %iota = linalg.generic #each outs(%empty : tensor<9x777xi32>) {
  ^bb0(%out: i32):
    %j = linalg.index 1 : index
    %0 = arith.index_cast %j : index to i32
    linalg.yield %0 : i32
  } -> tensor<9x777xi32>
  %y = call @argmax(%x, %iota) : (tensor<9x777xf32>, tensor<9x777xi32>) -> tensor<9xi32>
  return %y : tensor<9xi32>
}

// The first true element.
func.func @argmax_of_mask(%x: tensor<9x200xf32>) -> tensor<9xi32> {
  %high = arith.constant 0.98 : f32
  %no = arith.constant dense<false> : tensor<9xi1>
  %firsts = arith.constant dense<0> : tensor<9xi32>
  %best:2 = linalg.generic {indexing_maps = [#all2, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<9x200xf32>) outs(%no, %firsts : tensor<9xi1>, tensor<9xi32>) {
  ^bb0(%in: f32, %a: i1, %i: i32):
    %b = arith.cmpf ogt, %in, %high : f32
    %index = linalg.index 1 : index
    %j = arith.index_cast %index : index to i32
    %greater = arith.cmpi ugt, %a, %b : i1
    %equal = arith.cmpi eq, %a, %b : i1
    %earlier = arith.cmpi slt, %i, %j : i32
    %tie = arith.andi %equal, %earlier : i1
    %stays = arith.ori %greater, %tie : i1
    %0 = arith.select %greater, %a, %b : i1
    %1 = arith.select %stays, %i, %j : i32
    linalg.yield %0, %1 : i1, i32
  } -> (tensor<9xi1>, tensor<9xi32>)
  return %best#1 : tensor<9xi32>
}

// Two searches in one op.
// kernels: 1
func.func @argmin_and_argmax(%x: tensor<9x777xi8>, %start: tensor<9xi8>, %first: tensor<9xi32>) -> (tensor<9xi32>, tensor<9xi32>) {
  %found:4 = linalg.generic {indexing_maps = [#all2, #row, #row, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<9x777xi8>) outs(%start, %first, %start, %first : tensor<9xi8>, tensor<9xi32>, tensor<9xi8>, tensor<9xi32>) {
  ^bb0(%in: i8, %low: i8, %at_low: i32, %high: i8, %at_high: i32):
    %index = linalg.index 1 : index
    %j = arith.index_cast %index : index to i32
    %less = arith.cmpi slt, %in, %low : i8
    %more = arith.cmpi sge, %in, %high : i8
    %0 = arith.select %less, %in, %low : i8
    %1 = arith.select %less, %j, %at_low : i32
    %2 = arith.maxsi %in, %high : i8
    %3 = arith.select %more, %j, %at_high : i32
    linalg.yield %0, %1, %2, %3 : i8, i32, i8, i32
  } -> (tensor<9xi8>, tensor<9xi32>, tensor<9xi8>, tensor<9xi32>)
  return %found#1, %found#3 : tensor<9xi32>, tensor<9xi32>
}

// Positions that wrap no longer rise along the row.
func.func @argmax_with_narrow_positions(%x: tensor<9x700xi2>, %start: tensor<9xi2>, %first: tensor<9xi8>) -> tensor<9xi8> {
  %best:2 = linalg.generic {indexing_maps = [#all2, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<9x700xi2>) outs(%start, %first : tensor<9xi2>, tensor<9xi8>) {
  ^bb0(%b: i2, %a: i2, %i: i8):
    %index = linalg.index 1 : index
    %j = arith.index_cast %index : index to i8
    %greater = arith.cmpi sgt, %a, %b : i2
    %equal = arith.cmpi eq, %a, %b : i2
    %earlier = arith.cmpi slt, %i, %j : i8
    %tie = arith.andi %equal, %earlier : i1
    %stays = arith.ori %greater, %tie : i1
    %0 = arith.select %greater, %a, %b : i2
    %1 = arith.select %stays, %i, %j : i8
    linalg.yield %0, %1 : i2, i8
  } -> (tensor<9xi2>, tensor<9xi8>)
  return %best#1 : tensor<9xi8>
}

// A shape travels as a tensor of i32.
// inputs: 6x90xf32
func.func @dynamic_broadcast(%x: tensor<?x90xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %width = arith.constant 90 : i32
  %half = arith.constant dense<0.5> : tensor<f32>
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %x, %c0 : tensor<?x90xf32>
  %m32 = arith.index_cast %m : index to i32
  %shape = tensor.from_elements %m32, %width : tensor<2xi32>
  %sizes = arith.index_cast %shape : tensor<2xi32> to tensor<2xindex>
  %rows = tensor.extract %sizes[%c0] : tensor<2xindex>
  %empty = tensor.empty(%rows) : tensor<?x90xf32>
  %halves = linalg.broadcast ins(%half : tensor<f32>) outs(%empty : tensor<?x90xf32>) dimensions = [0, 1]
  %scaled = linalg.map { arith.mulf } ins(%x, %halves : tensor<?x90xf32>, tensor<?x90xf32>) outs(%empty : tensor<?x90xf32>)
  %sums = tensor.empty(%rows) : tensor<?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%sums : tensor<?xf32>) -> tensor<?xf32>
  %y = linalg.reduce { arith.addf } ins(%scaled : tensor<?x90xf32>) outs(%zeros : tensor<?xf32>) dimensions = [1]
  return %y : tensor<?xf32>
}

// inputs: 20x30xf32 2x30xf32 i32=7
// inputs: 20x30xf32 2x30xf32 i32=-3
func.func @dynamic_update_and_slice(%x: tensor<20x30xf32>, %update: tensor<2x30xf32>, %at: tensor<i32>) -> tensor<30xf32> {
  %c0 = arith.constant 0 : index
  %c15 = arith.constant 15 : index
  %given = tensor.extract %at[] : tensor<i32>
  %index = arith.index_cast %given : i32 to index
  %above = arith.maxsi %index, %c0 : index
  %start = arith.minsi %above, %c15 : index
  %updated = tensor.insert_slice %update into %x[%start, 0] [2, 30] [1, 1] : tensor<2x30xf32> into tensor<20x30xf32>
  %window = tensor.extract_slice %updated[%start, 0] [5, 30] [1, 1] : tensor<20x30xf32> to tensor<5x30xf32>
  %zeros = arith.constant dense<0.0> : tensor<30xf32>
  %y = linalg.reduce { arith.addf } ins(%window : tensor<5x30xf32>) outs(%zeros : tensor<30xf32>) dimensions = [0]
  return %y : tensor<30xf32>
}

// A reversal is a map, and interior padding a strided insertion.
func.func @reverse_and_dilate(%x: tensor<5x40xi32>) -> tensor<5x81xi32> {
  %reversed = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 39 - j)>, #all2], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<5x40xi32>) outs(%x : tensor<5x40xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> tensor<5x40xi32>
  %sevens = arith.constant dense<7> : tensor<5x81xi32>
  %y = tensor.insert_slice %reversed into %sevens[0, 1] [5, 40] [1, 2] : tensor<5x40xi32> into tensor<5x81xi32>
  return %y : tensor<5x81xi32>
}

// A condition on scalars stays a branch, and an integer power is a loop.
func.func @scalar_branch(%x: tensor<300xi32>, %flag: tensor<i1>) -> (i32, i1, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zeros = arith.constant dense<0> : tensor<i32>
  %sums = linalg.reduce ins(%x : tensor<300xi32>) outs(%zeros : tensor<i32>) dimensions = [0]
    (%in: i32, %out: i32) {
      %power = scf.for %n = %c0 to %c3 step %c1 iter_args(%p = %in) -> i32 {
        %next = arith.muli %p, %in : i32
        scf.yield %next : i32
      }
      %0 = arith.addi %out, %power : i32
      linalg.yield %0 : i32
    }
  %sum = tensor.extract %sums[] : tensor<i32>
  %set = tensor.extract %flag[] : tensor<i1>
  %y = scf.if %set -> i32 {
    %first = tensor.extract %x[%c0] : tensor<300xi32>
    %0 = arith.subi %sum, %first : i32
    scf.yield %0 : i32
  } else {
    scf.yield %sum : i32
  }
  %n = tensor.dim %x, %c0 : tensor<300xi32>
  return %y, %set, %n : i32, i1, index
}

func.func @welford(%x: tensor<7x300xf32>) -> (tensor<7xf32>, tensor<7xf32>) {
  %one = arith.constant 1.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<7xf32>
  %state:3 = linalg.generic {indexing_maps = [#all2, #row, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<7x300xf32>) outs(%zeros, %zeros, %zeros : tensor<7xf32>, tensor<7xf32>, tensor<7xf32>) {
  ^bb0(%in: f32, %count: f32, %mean: f32, %spread: f32):
    %n = arith.addf %count, %one : f32
    %before = arith.subf %in, %mean : f32
    %step = arith.divf %before, %n : f32
    %new_mean = arith.addf %mean, %step : f32
    %after = arith.subf %in, %new_mean : f32
    %product = arith.mulf %before, %after : f32
    %new_spread = arith.addf %spread, %product : f32
    linalg.yield %n, %new_mean, %new_spread : f32, f32, f32
  } -> (tensor<7xf32>, tensor<7xf32>, tensor<7xf32>)
  return %state#1, %state#2 : tensor<7xf32>, tensor<7xf32>
}

// One op gives a whole tensor, its row sums and its column sums.
func.func @outputs_folded_differently(%x: tensor<30x70xi32>, %rows: tensor<30xi32>, %columns: tensor<70xi32>) -> (tensor<30x70xi32>, tensor<30xi32>, tensor<70xi32>) {
  %y:3 = linalg.generic {indexing_maps = [#all2, #all2, #row, affine_map<(i, j) -> (j)>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<30x70xi32>) outs(%x, %rows, %columns : tensor<30x70xi32>, tensor<30xi32>, tensor<70xi32>) {
  ^bb0(%in: i32, %out: i32, %across: i32, %down: i32):
    %square = arith.muli %in, %in : i32
    %0 = arith.addi %across, %square : i32
    %1 = arith.xori %down, %square : i32
    linalg.yield %square, %0, %1 : i32, i32, i32
  } -> (tensor<30x70xi32>, tensor<30xi32>, tensor<70xi32>)
  return %y#0, %y#1, %y#2 : tensor<30x70xi32>, tensor<30xi32>, tensor<70xi32>
}

func.func @unsigned_argument(%x: tensor<6x100xui8>) -> tensor<6xi32> {
  %bits = builtin.unrealized_conversion_cast %x : tensor<6x100xui8> to tensor<6x100xi8>
  %wide = arith.extui %bits : tensor<6x100xi8> to tensor<6x100xi32>
  %zeros = arith.constant dense<0> : tensor<6xi32>
  %y = linalg.reduce { arith.addi } ins(%wide : tensor<6x100xi32>) outs(%zeros : tensor<6xi32>) dimensions = [1]
  return %y : tensor<6xi32>
}
