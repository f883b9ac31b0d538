// Loads and launches compiled programs from C, with libWarpfoldRuntime alone.
//
// A function that returns `bool` returns false on failure, and `warpfoldLastError` then says why.
// All are safe to call from several threads. docs/runtime.md has more.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WarpfoldDevice WarpfoldDevice;
typedef struct WarpfoldExecutable WarpfoldExecutable;

/// Integers are signless, and `index` is `WARPFOLD_I64`. Sub-byte elements are packed.
typedef enum WarpfoldElement {
  WARPFOLD_I1,
  WARPFOLD_I2,
  WARPFOLD_I4,
  WARPFOLD_I8,
  WARPFOLD_I16,
  WARPFOLD_I32,
  WARPFOLD_I64,
  WARPFOLD_F16,
  WARPFOLD_BF16,
  WARPFOLD_F32,
  WARPFOLD_F64,
  WARPFOLD_F4E2M1FN,
  WARPFOLD_F8E4M3FN,
  WARPFOLD_F8E5M2,
  WARPFOLD_F8E4M3FNUZ,
  WARPFOLD_F8E5M2FNUZ,
  WARPFOLD_F8E8M0FNU,
  WARPFOLD_F8E4M3,
  WARPFOLD_F8E3M4,
  WARPFOLD_F8E4M3B11FNUZ
} WarpfoldElement;

#define WARPFOLD_MAX_RANK 32

typedef struct WarpfoldType {
  WarpfoldElement element;
  size_t rank;
  /// -1 is an extent that is given at launch.
  int64_t shape[WARPFOLD_MAX_RANK];
} WarpfoldType;

typedef struct WarpfoldArgument {
  WarpfoldElement element;
  /// The device address of the first element.
  void *data;
  size_t rank;
  const int64_t *shape;
  /// In elements. Null for row-major.
  const int64_t *strides;
  /// The value of a scalar argument, which has rank 0 and no `data`.
  uint64_t bits;
} WarpfoldArgument;

/// Everything that one launch works on. Fields left zero take their defaults.
typedef struct WarpfoldCall {
  const WarpfoldArgument *arguments;
  size_t argumentCount;
  /// The device addresses of row-major buffers.
  void *const *results;
  size_t resultCount;
  /// A `cudaStream_t` or `hipStream_t`, which may be under capture.
  void *stream;
  /// Null to let the executable keep its own. Otherwise aligned to 256 bytes, all zero when first
  /// lent, and used by one executable on one stream at a time.
  void *workspace;
  size_t workspaceBytes;
} WarpfoldCall;

/// The message of this thread's latest failure, valid until its next one.
const char *warpfoldLastError(void);

bool warpfoldOpenCuda(int ordinal, WarpfoldDevice **device);
bool warpfoldOpenHip(int ordinal, WarpfoldDevice **device);
/// Executables that were loaded on the device stay usable.
void warpfoldCloseDevice(WarpfoldDevice *device);

/// For callers with no CUDA or HIP code of their own. The copies are ordered on `stream`, and
/// return when they are done.
bool warpfoldAllocate(WarpfoldDevice *device, size_t bytes, void **memory);
void warpfoldFree(WarpfoldDevice *device, void *memory);
bool warpfoldWrite(WarpfoldDevice *device, void *to, const void *host, size_t bytes, void *stream);
bool warpfoldRead(WarpfoldDevice *device, void *host, const void *from, size_t bytes, void *stream);

/// These take what `warpfold-compile` writes, from memory or from a file.
bool warpfoldLoad(WarpfoldDevice *device, const void *program, size_t bytes,
                  WarpfoldExecutable **executable);
bool warpfoldLoadFile(WarpfoldDevice *device, const char *path, WarpfoldExecutable **executable);
/// The work and the graphs that it was launched into must be finished with.
void warpfoldUnload(WarpfoldExecutable *executable);

size_t warpfoldArgumentCount(const WarpfoldExecutable *executable);
size_t warpfoldResultCount(const WarpfoldExecutable *executable);
bool warpfoldArgumentType(const WarpfoldExecutable *executable, size_t index, WarpfoldType *type);

/// The type of one result for the call's arguments. The rest of the call is not looked at.
bool warpfoldResultType(WarpfoldExecutable *executable, const WarpfoldCall *call, size_t index,
                        WarpfoldType *type);

/// The size of the workspace that the call needs.
bool warpfoldWorkspaceBytes(WarpfoldExecutable *executable, const WarpfoldCall *call,
                            size_t *bytes);

/// Queues the program on the call's stream.
bool warpfoldLaunch(WarpfoldExecutable *executable, const WarpfoldCall *call);

#ifdef __cplusplus
} // extern "C"

#include <memory>

namespace warpfold {

class Device;

/// A handle to any device, the simulator included, to be closed with `warpfoldCloseDevice`.
WarpfoldDevice *wrap(std::shared_ptr<Device> device);

} // namespace warpfold
#endif
