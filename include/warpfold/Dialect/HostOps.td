#ifndef WARPFOLD_DIALECT_HOSTOPS_TD
#define WARPFOLD_DIALECT_HOSTOPS_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "warpfold/Dialect/Attributes.td"

def Warpfold_ConstantOp : Warpfold_Op<"constant", [Pure]> {
  let summary = "A read-only buffer stored in the program";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = "$value attr-dict `->` type($result)";
  let hasVerifier = 1;
}

def Warpfold_CountersOp : Warpfold_Op<"counters"> {
  let summary = "A buffer of counters that every launch finds at zero and leaves at zero";
  let description = [{
    An overlapped kernel uses `tickets` before it lets the next kernel start, and at no other time.
    So it need not wait for the previous kernel first.
  }];
  let arguments = (ins Index:$count, UnitAttr:$tickets);
  let results = (outs Res<MemRefRankOf<[I32], [1]>, "", [MemAlloc<DefaultResource>]>:$result);
  let assemblyFormat = "(`tickets` $tickets^)? $count attr-dict `:` type($result)";
}

def Warpfold_LaunchOp : Warpfold_Op<"launch", [AttrSizedOperandSegments]> {
  let summary = "Launch a distributed kernel on a one-dimensional grid";
  let description = [{
    A memref is passed as the address of its first element. Any other operand is passed as an
    `i64` that holds its bits. Nothing is launched if `workgroups` is zero or `condition` is false.

    `schedule`, `reason` and `bytes` (the least traffic, where it is known) are for reports.
  }];
  let arguments = (ins SymbolRefAttr:$kernel, Index:$workgroups, Optional<I1>:$condition,
                       Variadic<AnyType>:$arguments,
                       OptionalAttr<Warpfold_ScheduleAttr>:$schedule,
                       OptionalAttr<StrAttr>:$reason, OptionalAttr<I64Attr>:$bytes);
  let assemblyFormat = [{
    $kernel `workgroups` `(` $workgroups `)` (`if` `(` $condition^ `)`)?
    `(` ($arguments^ `:` type($arguments))? `)` attr-dict
  }];
}

#endif
