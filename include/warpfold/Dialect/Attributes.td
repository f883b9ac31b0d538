#ifndef WARPFOLD_DIALECT_ATTRIBUTES_TD
#define WARPFOLD_DIALECT_ATTRIBUTES_TD

include "mlir/IR/AttrTypeBase.td"
include "warpfold/Dialect/Dialect.td"

def Warpfold_ScheduleAttr : AttrDef<Warpfold_Dialect, "Schedule"> {
  let mnemonic = "schedule";
  let summary = "How a kernel is spread over registers, lanes, warps and workgroups";
  let description = [{
    ```mlir
    #warpfold.schedule<vector = [1, 1, 8], lanes = [1, 1, 32], unroll = [4, 2, 1],
                       warps = [1, 1, 4], pipeline = 1>
    ```

    The four lists have one entry for each loop of the kernel; a list left out is all ones. Along
    a loop, a thread holds `vector` neighbouring points, `lanes` lanes sit side by side, that
    block repeats `unroll` times in each thread's registers, and `warps` warps sit side by side.
    Their product is the workgroup's tile.

    | Field | Meaning |
    | --- | --- |
    | `matrix = [r, c]` | Use the matrix unit, with its rows along loop `r` and its columns along loop `c` (-1 for none). The unit then sets `lanes`. |
    | `warpgroup = n` | `n` warps along the matrix unit's rows multiply as one. The workgroup makes the columns' operand once, in shared memory. |
    | `split = n` | `n` workgroups share the reduction; the last of them finishes it. |
    | `split = all` | For a scan, select or sort: a workgroup for each tile of the reduction loop. |
    | `cluster = n` | `n` workgroups share the reduction as one cluster. |
    | `pipeline = n` | Load `n` tiles ahead: one in registers, more through a shared-memory ring. |
    | `prefetch = n` | While the previous kernel still runs, ask L2 for whatever of the first `n` tiles cannot be loaded yet. |
    | `residents = n` | Cap the registers so that `n` workgroups fit on a multiprocessor. |
  }];
  let parameters = (ins "::warpfold::Schedule":$value);
  let hasCustomAssemblyFormat = 1;
}

def Warpfold_ResourcesAttr : AttrDef<Warpfold_Dialect, "Resources"> {
  let mnemonic = "resources";
  let summary = "What a launch of a distributed kernel needs";
  let description = [{
    `residents` is how many workgroups must fit on one multiprocessor, which caps the registers.
    `overlap` says that the kernel waits for its predecessor by itself, and so may be launched
    before that has finished.
  }];
  let parameters = (ins "int64_t":$threads,
                        DefaultValuedParameter<"int64_t", "0">:$sharedBytes,
                        DefaultValuedParameter<"int64_t", "1">:$cluster,
                        DefaultValuedParameter<"int64_t", "1">:$residents,
                        DefaultValuedParameter<"bool", "false">:$overlap);
  let assemblyFormat = "`<` struct(params) `>`";
}

#endif
