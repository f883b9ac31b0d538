// Returns the dot product of %a and %b, and scales %b in place.
func.func @dot(%a: memref<?xf32>, %b: memref<?xf32>, %scale: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %m = memref.dim %a, %c0 : memref<?xf32>
  %n = memref.dim %b, %c0 : memref<?xf32>
  %same = arith.cmpi eq, %m, %n : index
  cf.assert %same, "the lengths differ"
  %sum = memref.alloc() : memref<f32>
  linalg.fill ins(%zero : f32) outs(%sum : memref<f32>)
  linalg.dot ins(%a, %b : memref<?xf32>, memref<?xf32>) outs(%sum : memref<f32>)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%b : memref<?xf32>) {
  ^bb0(%old: f32):
    %new = arith.mulf %old, %scale : f32
    linalg.yield %new : f32
  }
  %result = memref.load %sum[] : memref<f32>
  return %result : f32
}
