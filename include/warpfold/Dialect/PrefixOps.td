#ifndef WARPFOLD_DIALECT_PREFIXOPS_TD
#define WARPFOLD_DIALECT_PREFIXOPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "warpfold/Dialect/Dialect.td"

def Warpfold_PrefixOp : Warpfold_Op<"prefix",
    [SingleBlock, RecursiveMemoryEffects, SameVariadicOperandSize, HasParent<"KernelOp">]> {
  let summary = "Combine the values up to each point of the kernel's reduction loop";
  let description = [{
    The form of `warpfold.scan` inside a kernel. Neither the region nor `inits` depends on a loop.
  }];
  let arguments = (ins Variadic<AnyType>:$elements, Variadic<AnyType>:$inits, UnitAttr:$exclusive);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`exclusive` $exclusive^)? ` ` `(` $elements `:` type($elements) `)`
    `from` ` ` `(` $inits `:` type($inits) `)`
    `` custom<SameTypes>(ref(type($inits)), type($results)) $region attr-dict
  }];
  let hasRegionVerifier = 1;
}

// These count the points of the reduction loop. A kernel has at most one, and no other reduction.
class Warpfold_CountingOp<string mnemonic> : Warpfold_Op<mnemonic, [HasParent<"KernelOp">]> {
  string countsFormat = "$key `,` $buffer `` custom<Offset>($map, $indices)";
  let hasVerifier = 1;
}

defvar Warpfold_Counts = MemRefOf<[I32, I64]>;

def Warpfold_CompactOp : Warpfold_CountingOp<"compact"> {
  let summary = "Give each kept point the number of kept points before it";
  let description = [{
    A store whose offset uses the result happens only where `key` is true. The row's count is
    written at the op's own offset. No store overtakes the load of an earlier point.
  }];
  let arguments = (ins I1:$key, Arg<Warpfold_Counts, "", [MemWrite]>:$buffer, AffineMapAttr:$map,
                       Variadic<Index>:$indices);
  let results = (outs Index:$position);
  let assemblyFormat = countsFormat # "attr-dict `:` type($buffer)";
}

def Warpfold_HistogramOp : Warpfold_CountingOp<"histogram"> {
  let summary = "Count the points of each value of each byte of a key, in each tile of the reduction loop";
  let description = [{
    For a key of `n` bytes, the count of value `k` in byte `b` and tile `t` goes
    `256 * (n * t + b) + k` past the offset.
  }];
  let arguments = (ins AnyTypeOf<[I8, I16, I32, I64]>:$key, Arg<Warpfold_Counts, "", [MemWrite]>:$buffer, AffineMapAttr:$map,
                       Variadic<Index>:$indices, ConfinedAttr<I64Attr, [IntPositive]>:$tile);
  let assemblyFormat = countsFormat # "`tile` $tile attr-dict `:` type($key) `,` type($buffer)";
}

def Warpfold_PartitionOp : Warpfold_CountingOp<"partition"> {
  let summary = "Give each point its position in the stable order of the unsigned keys";
  let description = [{
    The buffer holds what `warpfold.histogram` wrote, or with `summed` its running sums over the
    tiles, which a row needs unless it is known to have at most 32. A row that is known to be
    a single tile does not read it. The result may be used only in the offsets of stores.

    With `chained p`, the tiles pass their counts on by themselves. The buffer then has 256 states
    for each tile, which are zero before pass 0 and are left ready for pass `p + 1`. The whole
    row's counts for each pass follow them. A count must leave the two highest bits clear.
  }];
  let arguments = (ins I8:$key, Arg<Warpfold_Counts, "", [MemRead, MemWrite]>:$buffer,
                       AffineMapAttr:$map, Variadic<Index>:$indices,
                       ConfinedAttr<I64Attr, [IntPositive]>:$tile, UnitAttr:$summed,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<7>]>>:$chained);
  let results = (outs Index:$position);
  let assemblyFormat = countsFormat # [{
    `tile` $tile (`summed` $summed^)? (`chained` $chained^)? attr-dict `:` type($buffer)
  }];
}

#endif
