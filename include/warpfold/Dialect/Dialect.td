#ifndef WARPFOLD_DIALECT_DIALECT_TD
#define WARPFOLD_DIALECT_DIALECT_TD

include "mlir/IR/OpBase.td"

def Warpfold_Dialect : Dialect {
  let name = "warpfold";
  let cppNamespace = "::warpfold";
  let summary = "Fused reduction kernels, their schedules, and the device ops they lower to";
  let description = [{
    The dialect has three levels. `scan`, `select` and `sort` are written beside linalg, which has no
    such ops. Kernel ops say what one fused kernel computes, as scalar code
    over a loop domain. Device ops are the few hardware operations that upstream's `gpu` and
    `llvm` dialects lack, in a form that serves both vendors.

    Attributes on other ops:

    | Attribute | On | Meaning |
    | --- | --- | --- |
    | `warpfold.target` | module | The chip, as a string such as `"sm_90"`. |
    | `warpfold.schedule` | linalg op, `scan`, `select` | The schedule of the kernel that the op ends up in. |
    | `warpfold.constant` | argument | No kernel still in flight writes it, so it may be read early. |
    | `warpfold.alignment` | argument | Bytes its address is a multiple of. The default is 16. |
    | `warpfold.strides` | tensor argument | Its strides in elements; -1 is one given at launch. |
    | `warpfold.written` | memref argument | Set by the compiler: the program writes it. |
    | `warpfold.resources` | `gpu.func` | Set by the compiler: what a launch of it needs. |
  }];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let extraClassDeclaration = "void registerAttributes();";
}

class Warpfold_Op<string mnemonic, list<Trait> traits = []>
    : Op<Warpfold_Dialect, mnemonic, traits>;

#endif
