#ifndef WARPFOLD_DIALECT_TENSOROPS_TD
#define WARPFOLD_DIALECT_TENSOROPS_TD

include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "warpfold/Dialect/Dialect.td"

defvar Warpfold_Rows = Variadic<AnyTypeOf<[AnyRankedTensor, AnyMemRef]>>;

// Like a linalg op, it writes its outputs if they are memrefs and returns them if they are tensors.
class Warpfold_RowOp<string mnemonic, list<Trait> traits = []>
    : Warpfold_Op<mnemonic, traits # [AttrSizedOperandSegments, DestinationStyleOpInterface,
                                      DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let results = (outs Variadic<AnyRankedTensor>:$results);
  string operandsFormat = [{
    `ins` `(` $inputs `:` type($inputs) `)` `outs` `(` $outputs `:` type($outputs) `)`
    `` custom<TensorsOf>(ref(type($outputs)), type($results)) `dimension` `=` $dimension
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getOutputsMutable(); }
  }];
}

def Warpfold_ScanOp : Warpfold_RowOp<"scan", [SingleBlock]> {
  let summary = "Keep every prefix of a reduction along one axis";
  let description = [{
    ```mlir
    %sums = warpfold.scan ins(%x : tensor<4x?xf32>) outs(%empty : tensor<4x?xf32>) dimension = 1
        from (%zero : f32) {
    ^bb0(%earlier: f32, %later: f32):
      %sum = arith.addf %earlier, %later : f32
      warpfold.yield %sum : f32
    }
    ```

    Element `i` of a row combines the initial value with the inputs 0 to `i`, or to `i - 1` if the
    scan is `exclusive`. The region takes an earlier value of each input and then a later one. It
    must be associative, but need not be commutative, and the initial value need not be its identity.
  }];
  let arguments = (ins Warpfold_Rows:$inputs, Warpfold_Rows:$outputs, Variadic<AnyType>:$inits,
                       I64Attr:$dimension, UnitAttr:$exclusive);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "(`exclusive` $exclusive^)?" # operandsFormat # [{
    `from` ` ` `(` $inits `:` type($inits) `)` attr-dict-with-keyword $region
  }];
}

def Warpfold_SelectOp : Warpfold_RowOp<"select", [SingleBlock]> {
  let summary = "Move the elements that a predicate keeps to the front of each row, in order";
  let description = [{
    ```mlir
    %kept, %count = warpfold.select ins(%x : tensor<?xf32>)
        outs(%empty, %cell : tensor<?xf32>, tensor<i64>) dimension = 0 {
    ^bb0(%element: f32):
      %keep = arith.cmpf ogt, %element, %zero : f32
      warpfold.yield %keep : i1
    }
    ```

    The region takes an element of each input. The last output gets each row's count, as `i32` or
    `i64`. The others get the kept elements of the first inputs, so a mask goes last among them.

    Past the count, an output keeps its contents. Those of a `tensor.empty` are unspecified, which
    saves writing them. A memref argument that is both an input and its output, and has no other
    use, is compacted in place.
  }];
  let arguments = (ins Warpfold_Rows:$inputs, Warpfold_Rows:$outputs, I64Attr:$dimension);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = operandsFormat # "attr-dict-with-keyword $region";
}

def Warpfold_SortOp : Warpfold_RowOp<"sort"> {
  let summary = "Sort keys, or pairs of keys and values, along one axis";
  let description = [{
    ```mlir
    %keys, %values = warpfold.sort descending ins(%k, %v : tensor<?xf32>, tensor<?xi32>)
        outs(%a, %b : tensor<?xf32>, tensor<?xi32>) dimension = 0
    ```

    Equal keys keep their order, in either direction. Keys are integers of 8 to 64 bits, signed
    unless the op says `unsigned`, or `f16`, `bf16`, `f32` or `f64`. The two zeros are equal. All
    NaNs are equal, and greater than infinity. Every key keeps its bits.
  }];
  let arguments = (ins Warpfold_Rows:$inputs, Warpfold_Rows:$outputs, I64Attr:$dimension,
                       UnitAttr:$descending, UnitAttr:$isUnsigned);
  let assemblyFormat = "(`descending` $descending^)? (`unsigned` $isUnsigned^)?" # operandsFormat #
                       "attr-dict";
}

#endif
