// Less common bodies, types and shapes.

#all2 = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#rows = {indexing_maps = [#all2, #row], iterator_types = ["parallel", "reduction"]}

func.func @scalar_arguments_and_results(%a: f16, %b: i1, %c: i4, %d: index, %e: f8E4M3FN, %f: bf16) -> (f16, i1, i4, index, f8E4M3FN, bf16) {
  %0 = arith.addf %a, %a : f16
  %1 = arith.addi %c, %c : i4
  return %0, %b, %1, %d, %e, %f : f16, i1, i4, index, f8E4M3FN, bf16
}

func.func @delinearized_index(%x: tensor<5x9xf32>) -> tensor<45xf32> {
  %0 = tensor.generate {
  ^bb0(%i: index):
    %p:2 = affine.delinearize_index %i into (5, 9) : index, index
    %v = tensor.extract %x[%p#0, %p#1] : tensor<5x9xf32>
    tensor.yield %v : f32
  } : tensor<45xf32>
  return %0 : tensor<45xf32>
}

func.func @sum_of_nibbles(%x: tensor<7x33xi4>, %s: tensor<7xi4>) -> tensor<7xi4> {
  %0 = linalg.reduce {arith.addi} ins(%x : tensor<7x33xi4>) outs(%s : tensor<7xi4>) dimensions = [1]
  return %0 : tensor<7xi4>
}

func.func @softmax_of_one(%x: tensor<7x1xf32>) -> tensor<7x1xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<7x1xf32>) outs(%x : tensor<7x1xf32>) -> tensor<7x1xf32>
  return %0 : tensor<7x1xf32>
}

func.func @sum_in_a_branch(%x: tensor<7x300xf32>, %s: tensor<7xf32>) -> tensor<7xf32> {
  %z = arith.constant 0.0 : f32
  %0 = linalg.generic #rows ins(%x : tensor<7x300xf32>) outs(%s : tensor<7xf32>) {
  ^bb0(%in: f32, %o: f32):
    %c = arith.cmpf ogt, %in, %z : f32
    %r = scf.if %c -> f32 {
      %q = math.sqrt %in : f32
      %a = arith.addf %o, %q : f32
      scf.yield %a : f32
    } else {
      scf.yield %o : f32
    }
    linalg.yield %r : f32
  } -> tensor<7xf32>
  return %0 : tensor<7xf32>
}

func.func @sum_through_a_wider_type(%x: tensor<7x300xi32>, %s: tensor<7xi8>) -> tensor<7xi8> {
  %0 = linalg.generic #rows ins(%x : tensor<7x300xi32>) outs(%s : tensor<7xi8>) {
  ^bb0(%in: i32, %o: i8):
    %a = arith.extsi %o : i8 to i32
    %b = arith.addi %a, %in : i32
    %r = arith.trunci %b : i32 to i8
    linalg.yield %r : i8
  } -> tensor<7xi8>
  return %0 : tensor<7xi8>
}

func.func @last_element(%x: tensor<7x300xf32>, %s: tensor<7xf32>) -> tensor<7xf32> {
  %0 = linalg.generic #rows ins(%x : tensor<7x300xf32>) outs(%s : tensor<7xf32>) {
  ^bb0(%in: f32, %o: f32):
    linalg.yield %in : f32
  } -> tensor<7xf32>
  return %0 : tensor<7xf32>
}

func.func @argmax_over_two_axes(%x: tensor<30x70xi8>, %s: tensor<i8>, %p: tensor<index>) -> (tensor<index>, tensor<index>) {
  %0:3 = linalg.generic {indexing_maps = [affine_map<(i,j)->(j,i)>, affine_map<(i,j)->()>, affine_map<(i,j)->()>, affine_map<(i,j)->()>], iterator_types = ["reduction", "reduction"]} ins(%x : tensor<30x70xi8>) outs(%s, %p, %p : tensor<i8>, tensor<index>, tensor<index>) {
  ^bb0(%b: i8, %a: i8, %i: index, %j: index):
    %k = linalg.index 0 : index
    %l = linalg.index 1 : index
    %c = arith.cmpi sgt, %b, %a : i8
    %v = arith.select %c, %b, %a : i8
    %w = arith.select %c, %k, %i : index
    %y = arith.select %c, %l, %j : index
    linalg.yield %v, %w, %y : i8, index, index
  } -> (tensor<i8>, tensor<index>, tensor<index>)
  return %0#1, %0#2 : tensor<index>, tensor<index>
}

func.func @argmax_of_given_positions(%x: tensor<7x300xi8>, %q: tensor<7x300xi32>, %s: tensor<7xi8>, %p: tensor<7xi32>) -> tensor<7xi32> {
  %0:2 = linalg.reduce ins(%x, %q : tensor<7x300xi8>, tensor<7x300xi32>) outs(%s, %p : tensor<7xi8>, tensor<7xi32>) dimensions = [1]
  (%b: i8, %j: i32, %a: i8, %i: i32) {
    %ge = arith.cmpi sge, %a, %b : i8
    %v = arith.select %ge, %a, %b : i8
    %eq = arith.cmpi eq, %a, %b : i8
    %m = arith.minsi %i, %j : i32
    %t = arith.select %ge, %i, %j : i32
    %w = arith.select %eq, %m, %t : i32
    linalg.yield %v, %w : i8, i32
  }
  return %0#1 : tensor<7xi32>
}

func.func @reshape_to_a_constant(%x: tensor<6x10xf32>) -> tensor<?x?xf32> {
  %s = arith.constant dense<[4, 15]> : tensor<2xi64>
  %0 = tensor.reshape %x(%s) : (tensor<6x10xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

func.func @quantized_convolution(%x: tensor<1x9x9x4xi8>, %f: tensor<3x3x4x6xi8>, %z: i32, %o: tensor<1x5x5x6xi32>) -> tensor<1x5x5x6xi32> {
  %0 = linalg.conv_2d_nhwc_hwcf_q {strides = dense<1> : tensor<2xi64>, dilations = dense<2> : tensor<2xi64>} ins(%x, %f, %z, %z : tensor<1x9x9x4xi8>, tensor<3x3x4x6xi8>, i32, i32) outs(%o : tensor<1x5x5x6xi32>) -> tensor<1x5x5x6xi32>
  return %0 : tensor<1x5x5x6xi32>
}

func.func @matmul_of_bits(%a: tensor<5x40xi1>, %b: tensor<40x6xi1>, %c: tensor<5x6xi1>) -> tensor<5x6xi1> {
  %0 = linalg.matmul ins(%a, %b : tensor<5x40xi1>, tensor<40x6xi1>) outs(%c : tensor<5x6xi1>) -> tensor<5x6xi1>
  return %0 : tensor<5x6xi1>
}

func.func @attention(%q: tensor<4x2x64xf16>, %k: tensor<4x2x300x64xf16>, %v: tensor<4x2x300x64xf16>) -> tensor<4x2x64xf32> {
  %z = arith.constant dense<0.0> : tensor<4x2x300xf32>
  %o = arith.constant dense<0.0> : tensor<4x2x64xf32>
  %s = linalg.contract indexing_maps = [affine_map<(b,h,t,d)->(b,h,d)>, affine_map<(b,h,t,d)->(b,h,t,d)>, affine_map<(b,h,t,d)->(b,h,t)>] ins(%q, %k : tensor<4x2x64xf16>, tensor<4x2x300x64xf16>) outs(%z : tensor<4x2x300xf32>) -> tensor<4x2x300xf32>
  %p = linalg.softmax dimension(2) ins(%s : tensor<4x2x300xf32>) outs(%z : tensor<4x2x300xf32>) -> tensor<4x2x300xf32>
  %r = linalg.contract indexing_maps = [affine_map<(b,h,d,t)->(b,h,t)>, affine_map<(b,h,d,t)->(b,h,t,d)>, affine_map<(b,h,d,t)->(b,h,d)>] ins(%p, %v : tensor<4x2x300xf32>, tensor<4x2x300x64xf16>) outs(%o : tensor<4x2x64xf32>) -> tensor<4x2x64xf32>
  return %r : tensor<4x2x64xf32>
}

// kernels: 1
func.func @scaled_by_the_total(%x: tensor<37x300xf32>, %s: tensor<f32>) -> tensor<37x300xf32> {
  %0 = linalg.reduce {arith.addf} ins(%x : tensor<37x300xf32>) outs(%s : tensor<f32>) dimensions = [0,1]
  %t = tensor.extract %0[] : tensor<f32>
  %b = tensor.splat %t : tensor<37x300xf32>
  %1 = arith.mulf %x, %b : tensor<37x300xf32>
  return %1 : tensor<37x300xf32>
}
