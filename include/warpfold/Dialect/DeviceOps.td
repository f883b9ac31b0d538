#ifndef WARPFOLD_DIALECT_DEVICEOPS_TD
#define WARPFOLD_DIALECT_DEVICEOPS_TD

include "mlir/Dialect/LLVMIR/LLVMOpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "warpfold/Dialect/Dialect.td"

defvar Warpfold_GlobalPointer = LLVM_PointerInAddressSpace<1>;
defvar Warpfold_SharedPointer = LLVM_PointerInAddressSpace<3>;

def Warpfold_StreamLoadOp : Warpfold_Op<"stream_load"> {
  let summary = "Load naturally aligned bits that will not be read again, past the first cache";
  let arguments = (ins Arg<Warpfold_GlobalPointer, "", [MemRead]>:$address);
  let results = (outs AnyTypeOf<[I8, I16, I32, FixedVectorOfLengthAndType<[2, 4], [I32]>]>:$result);
  let assemblyFormat = "$address attr-dict `:` type($result)";
}

def Warpfold_PrefetchOp : Warpfold_Op<"prefetch"> {
  let summary = "Ask L2 for the line that holds an address";
  let arguments = (ins Warpfold_GlobalPointer:$address);
  let assemblyFormat = "$address attr-dict";
}

def Warpfold_SharedMemoryOp : Warpfold_Op<"shared_memory", [Pure]> {
  let summary = "The start of the workgroup's shared memory, aligned to 16 bytes";
  let results = (outs Warpfold_SharedPointer:$result);
  let assemblyFormat = "attr-dict";
}

def Warpfold_CopyAsyncOp : Warpfold_Op<"copy_async"> {
  let summary = "Start copying 16 aligned bytes to shared memory";
  let arguments = (ins Warpfold_GlobalPointer:$source, Warpfold_SharedPointer:$destination);
  let assemblyFormat = "$source `,` $destination attr-dict";
}

def Warpfold_CommitCopiesOp : Warpfold_Op<"commit_copies"> {
  let summary = "Close the group of copies that this thread has started, even an empty one";
  let assemblyFormat = "attr-dict";
}

def Warpfold_AwaitCopiesOp : Warpfold_Op<"await_copies"> {
  let summary = "Wait until at most `pending` of this thread's newest groups are unfinished";
  let arguments = (ins I32Attr:$pending);
  let assemblyFormat = "$pending attr-dict";
}

def Warpfold_ReleaseNextOp : Warpfold_Op<"release_next"> {
  let summary = "Let the next kernel of the stream start";
  let assemblyFormat = "attr-dict";
}

def Warpfold_AwaitPreviousOp : Warpfold_Op<"await_previous"> {
  let summary = "Wait until the previous kernel has finished and its writes are visible";
  let description = [{
    Before this, a kernel writes no global memory, and reads only constant buffers.
  }];
  let assemblyFormat = "attr-dict";
}

def Warpfold_ClusterBarrierOp : Warpfold_Op<"cluster_barrier"> {
  let summary = "Wait for every thread of the cluster";
  let description = [{
    Earlier writes to shared memory become visible across the cluster, unless it is `relaxed`.
  }];
  let arguments = (ins UnitAttr:$relaxed);
  let assemblyFormat = "(`relaxed` $relaxed^)? attr-dict";
}

def Warpfold_ClusterLoadOp : Warpfold_Op<"cluster_load"> {
  let summary = "Load a word from the shared memory of a workgroup of the cluster";
  let description = [{
    A workgroup's rank is its index modulo the cluster's size. It must not have exited.
  }];
  let arguments = (ins Arg<Warpfold_SharedPointer, "", [MemRead]>:$address, I32:$rank);
  let results = (outs I32:$result);
  let assemblyFormat = "$address `,` $rank attr-dict";
}

def Warpfold_ArriveOp : Warpfold_Op<"arrive"> {
  let summary = "Count one of `count` arrivals, and tell whether it was the last";
  let description = [{
    The last arrival sets the counter back to zero. The op releases and acquires at the scope of
    the device, so with a `gpu.barrier` on each side, the whole of the last workgroup sees what
    the others wrote.
  }];
  let arguments = (ins Warpfold_GlobalPointer:$counter, I32:$count);
  let results = (outs I1:$isLast);
  let assemblyFormat = "$counter `,` $count attr-dict";
}

def Warpfold_MmaOp : Warpfold_Op<"mma", [AllTypesMatch<["accumulator", "result"]>]> {
  let summary = "One multiply-accumulate of the target's matrix unit, by the whole warp";
  let description = [{
    The operands are this lane's fragments, laid out as the target's `MatrixUnit` for the element
    type says. `i8` elements are signed.
  }];
  let arguments = (ins FixedVectorOfNonZeroRankOf<[F16, BF16, I8]>:$lhs,
                       FixedVectorOfNonZeroRankOf<[F16, BF16, I8]>:$rhs,
                       FixedVectorOfNonZeroRankOf<[F32, I32]>:$accumulator);
  let results = (outs FixedVectorOfNonZeroRankOf<[F32, I32]>:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $accumulator attr-dict `:` type($lhs) `,` type($rhs) `,` type($accumulator)
  }];
}

#endif
