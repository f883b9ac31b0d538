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

def Warpfold_OpenMailboxOp : Warpfold_Op<"open_mailbox"> {
  let summary = "Prepare 8 bytes of shared memory to count what the cluster sends here";
  let description = [{
    One thread opens a mailbox, once, before its `warpfold.cluster_arrive`. Mailboxes pass results
    between the workgroups of a cluster without the fence that an ordering barrier costs.
  }];
  let arguments = (ins Warpfold_SharedPointer:$mailbox);
  let assemblyFormat = "$mailbox attr-dict";
}

def Warpfold_ExpectBytesOp : Warpfold_Op<"expect_bytes"> {
  let summary = "Say how many bytes a mailbox will get";
  let description = [{
    One thread says so, once, after its `warpfold.cluster_wait`. Some may have arrived already.
  }];
  let arguments = (ins Warpfold_SharedPointer:$mailbox, I32:$bytes);
  let assemblyFormat = "$mailbox `,` $bytes attr-dict";
}

def Warpfold_ClusterArriveOp : Warpfold_Op<"cluster_arrive"> {
  let summary = "Tell the cluster that this thread is running and its mailboxes are open";
  let assemblyFormat = "attr-dict";
}

def Warpfold_ClusterWaitOp : Warpfold_Op<"cluster_wait"> {
  let summary = "Wait until every thread of the cluster has arrived";
  let assemblyFormat = "attr-dict";
}

def Warpfold_SendOp : Warpfold_Op<"send"> {
  let summary = "Store a word in the shared memory of a workgroup of the cluster";
  let description = [{
    `address` and `mailbox` are given as in this workgroup, and mean the same places in the one
    whose index modulo the cluster's size is `rank`. It follows `warpfold.cluster_wait`.
  }];
  let arguments = (ins I32:$word, Warpfold_SharedPointer:$address, Warpfold_SharedPointer:$mailbox,
                       I32:$rank);
  let assemblyFormat = "$word `,` $address `,` $mailbox `,` $rank attr-dict";
}

def Warpfold_AwaitMailboxOp : Warpfold_Op<"await_mailbox"> {
  let summary = "Wait until all the bytes that a mailbox was opened for have come";
  let description = [{
    Every thread of the cluster waits, each on its own workgroup's mailbox.
  }];
  let arguments = (ins Warpfold_SharedPointer:$mailbox);
  let assemblyFormat = "$mailbox attr-dict";
}

def Warpfold_ArriveOp : Warpfold_Op<"arrive"> {
  let summary = "Count one of `count` arrivals, and tell how many came before it";
  let description = [{
    The last arrival sets the counter back to zero. Unless it is `relaxed`, the op releases and
    acquires at the scope of the device, so with a `gpu.barrier` on each side, the whole of the last
    workgroup sees what the others wrote.
  }];
  let arguments = (ins Warpfold_GlobalPointer:$counter, I32:$count, UnitAttr:$relaxed);
  let results = (outs I32:$earlier);
  let assemblyFormat = "(`relaxed` $relaxed^)? $counter `,` $count attr-dict";
}

def Warpfold_WarpBarrierOp : Warpfold_Op<"warp_barrier"> {
  let summary = "Order what the lanes of a warp do to shared memory before and after this";
  let assemblyFormat = "attr-dict";
}

def Warpfold_BallotOp : Warpfold_Op<"ballot"> {
  let summary = "Gather one bit from each lane of the warp, with lane 0's lowest";
  let arguments = (ins I1:$bit);
  let results = (outs AnyTypeOf<[I32, I64]>:$result);
  let assemblyFormat = "$bit attr-dict `:` type($result)";
}

def Warpfold_MaskAndFlipOp : Warpfold_Op<"mask_and_flip", [Pure]> {
  let summary = "`(word & kept) ^ flipped`, as one instruction even where both are constants";
  let arguments = (ins I32:$word, I32:$kept, I32:$flipped);
  let results = (outs I32:$result);
  let assemblyFormat = "$word `,` $kept `,` $flipped attr-dict";
}

def Warpfold_PickBytesOp : Warpfold_Op<"pick_bytes", [Pure]> {
  let summary = "Make a word from any four of eight bytes";
  let description = [{
    The bytes of `low` are numbered 0 to 3, and those of `high` 4 to 7. Each of the four lowest
    nibbles of `choices` is the number of one byte of the result; the rest is ignored.
  }];
  let arguments = (ins I32:$low, I32:$high, I32:$choices);
  let results = (outs I32:$result);
  let assemblyFormat = "$low `,` $high `,` $choices attr-dict";
}

def Warpfold_MoveOp : Warpfold_Op<"move", [Pure]> {
  let summary = "Copy a word to a register of its own, in a way that the assembler cannot undo";
  let description = [{
    A fragment needs neighbouring registers, and so do the wide loads that its words come from. Left
    alone, ptxas moves the words together again for every instruction that uses the fragment.
  }];
  let arguments = (ins I32:$word);
  let results = (outs I32:$result);
  let assemblyFormat = "$word attr-dict";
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

def Warpfold_PublishFragmentsOp : Warpfold_Op<"publish_fragments"> {
  let summary = "Let the matrix unit see this thread's stores to shared memory, after a barrier";
  let assemblyFormat = "attr-dict";
}

def Warpfold_WarpgroupMmaOp : Warpfold_Op<"warpgroup_mma",
    [AllTypesMatch<["accumulator", "result"]>]> {
  let summary = "Many steps of `warpfold.mma`, by a warpgroup whose warps share the right operand";
  let description = [{
    There is a step along the depth for each fragment of `lhs`, and `accumulator` joins the
    fragments of up to 16 tiles of columns. `rhs` holds a fragment for each step and tile, tiles
    first. Each is the first word of every lane, and then the second.
  }];
  let arguments = (ins Variadic<FixedVectorOfLengthAndType<[8], [F16, BF16]>>:$lhs,
                       Warpfold_SharedPointer:$rhs, FixedVectorOfNonZeroRankOf<[F32]>:$accumulator);
  let results = (outs FixedVectorOfNonZeroRankOf<[F32]>:$result);
  let assemblyFormat = [{
    `[` $lhs `]` `,` $rhs `,` $accumulator attr-dict `:` `[` type($lhs) `]` `,` type($accumulator)
  }];
}

#endif
