#ifndef WARPFOLD_DIALECT_KERNELOPS_TD
#define WARPFOLD_DIALECT_KERNELOPS_TD

include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "warpfold/Dialect/Attributes.td"

def Warpfold_KernelOp : Warpfold_Op<"kernel",
    [SingleBlock, NoTerminator, RecursiveMemoryEffects, AttrSizedOperandSegments]> {
  let summary = "Scalar code run at every point of a loop domain";
  let description = [{
    ```mlir
    warpfold.kernel (%row < 4) reduce (%k < 4096) {
      %zero = arith.constant -0.0 : f32
      %x = warpfold.load %in[%row * 4096 + %k] : memref<4x4096xf32> -> f32
      %sum = warpfold.reduce (%x : f32) from (%zero : f32) {
      ^bb0(%a: f32, %b: f32):
        %r = arith.addf %a, %b : f32
        warpfold.yield %r : f32
      }
      warpfold.store %sum, %out[%row] : f32, memref<4xf32>
    }
    ```

    A kernel has any number of parallel loops and, last, at most one reduction loop. A value
    varies only along the loops that it is computed from, and a reduction's result does not vary
    along the reduction loop. Using that result beside values that do, as softmax does, makes
    another sweep over the loop.

    A kernel with a `condition` runs only when it holds. `limits` bounds each extent that is not
    known until launch (0 for no bound); the condition must see to it.
  }];
  let arguments = (ins Variadic<Index>:$dynamicExtents, Optional<I1>:$condition,
                       DenseI64ArrayAttr:$staticExtents, UnitAttr:$reduces,
                       OptionalAttr<DenseI64ArrayAttr>:$limits,
                       OptionalAttr<Warpfold_ScheduleAttr>:$schedule,
                       OptionalAttr<StrAttr>:$reason);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::llvm::ArrayRef<::mlir::OpFoldResult>":$extents,
                                 "bool":$reduces)>];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    unsigned getNumLoops() { return getStaticExtents().size(); }
    unsigned getNumParallelLoops() { return getNumLoops() - getReduces(); }
    ::mlir::Block::BlockArgListType getLoops() { return getBody()->getArguments(); }
    ::llvm::SmallVector<::mlir::OpFoldResult> getExtents();
    /// The loop's entry in `limits`, or 0 for no bound.
    int64_t getLimit(unsigned loop) { return getLimits() ? (*getLimits())[loop] : 0; }
  }];
}

def Warpfold_LoadOp : Warpfold_Op<"load"> {
  let summary = "Read one element at an offset from the start of a buffer";
  let description = [{
    The offset counts elements of the result type, whatever the buffer's shape, and is in bounds
    at every point of the domain. A buffer of sub-byte elements is read as `i8`. A value that is
    not a loop enters as `symbol(%n)`, and must not be negative.
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$buffer, AffineMapAttr:$map,
                       Variadic<Index>:$indices);
  let results = (outs AnyTypeOf<[AnySignlessInteger, AnyFloat]>:$result);
  let assemblyFormat = [{
    $buffer `` custom<Offset>($map, $indices) attr-dict `:` type($buffer) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Warpfold_StoreOp : Warpfold_Op<"store", [HasParent<"KernelOp">]> {
  let summary = "Write one element at an offset from the start of a buffer";
  let description = [{
    Along a loop that the offset does not use, only the first point stores.
  }];
  let arguments = (ins AnyTypeOf<[AnySignlessInteger, AnyFloat]>:$value,
                       Arg<AnyMemRef, "", [MemWrite]>:$buffer, AffineMapAttr:$map,
                       Variadic<Index>:$indices);
  let assemblyFormat = [{
    $value `,` $buffer `` custom<Offset>($map, $indices) attr-dict `:` type($value) `,`
    type($buffer)
  }];
  let hasVerifier = 1;
}

def Warpfold_IndexOp : Warpfold_Op<"index", [Pure]> {
  let summary = "An expression of the loops, as a value";
  let arguments = (ins AffineMapAttr:$map, Variadic<Index>:$indices);
  let results = (outs Index:$result);
  let assemblyFormat = "custom<Offset>($map, $indices) attr-dict";
  let hasVerifier = 1;
}

def Warpfold_ReduceOp : Warpfold_Op<"reduce",
    [SingleBlock, RecursiveMemoryEffects, AttrSizedOperandSegments, HasParent<"KernelOp">]> {
  let summary = "Combine values along the kernel's reduction loop";
  let description = [{
    The region takes the accumulators, then the elements, and yields the new accumulators.

    It must be associative and commutative, with `inits` as its identity; the order of combining
    is then the schedule's choice, and the same on every run. It depends on no loop and reads no
    memory. With `in_order` it may be anything: it captures its elements instead, and one thread
    starts from `inits` and runs it at each point in turn.
  }];
  let arguments = (ins Variadic<AnyType>:$elements, Variadic<AnyType>:$inits, UnitAttr:$inOrder);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$elements, "::mlir::ValueRange":$inits,
                                 "bool":$inOrder)>];
  let assemblyFormat = [{
    (`in_order` $inOrder^)? ` ` `(` ($elements^ `:` type($elements))? `)`
    `from` ` ` `(` $inits `:` type($inits) `)`
    `` custom<SameTypes>(ref(type($inits)), type($results)) $region attr-dict
  }];
  let hasRegionVerifier = 1;
}

def Warpfold_YieldOp : Warpfold_Op<"yield",
    [Pure, Terminator, ParentOneOf<["ReduceOp", "PrefixOp", "ScanOp", "SelectOp"]>]> {
  let summary = "The results of a combiner or a predicate";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif
