#ifndef WARPFOLD_DIALECT_OPS_TD
#define WARPFOLD_DIALECT_OPS_TD

include "warpfold/Dialect/TensorOps.td"
include "warpfold/Dialect/KernelOps.td"
include "warpfold/Dialect/PrefixOps.td"
include "warpfold/Dialect/HostOps.td"
include "warpfold/Dialect/DeviceOps.td"

#endif
