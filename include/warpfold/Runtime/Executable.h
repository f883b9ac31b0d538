#pragma once

#include "warpfold/Runtime/Device.h"

namespace warpfold {

/// One argument of a launch. It owns nothing.
struct Argument {
  ElementType element = ElementType::F32;
  /// The device address of the first element. Any address aligned to the element works, but one
  /// that lacks the parameter's alignment costs a copy.
  void *data = nullptr;
  ShapeRef shape;
  /// In elements. Empty for row-major.
  ShapeRef strides;
  /// The value of a scalar parameter, which has no `data`.
  uint64_t bits = 0;
};

/// Memory that a caller lends to launches. It is aligned to 256 bytes, all zero when first lent,
/// and used by one executable on one stream at a time.
struct Workspace {
  void *data = nullptr;
  size_t bytes = 0;
};

/// A program loaded on a device. It is safe to share between threads and streams, and must outlive
/// the work and the graphs that it was launched into.
class Executable {
public:
  Executable(std::shared_ptr<Device> device, Program program);
  Executable(const Executable &) = delete;
  Executable &operator=(const Executable &) = delete;
  ~Executable();

  const Program &program() const;
  Device &device() const;

  /// The results' types for these arguments, whose `data` is not looked at.
  std::vector<TensorType> resultTypes(std::span<const Argument> arguments);

  /// Queues the program on `stream`, which may be under capture. `results` are the addresses of
  /// row-major buffers. Throws, naming the argument, if one does not fit the signature or a
  /// `cf.assert` fails; nothing has been queued then.
  ///
  /// Without a `workspace`, the executable keeps one for each stream and each capture, which is
  /// allocated by the first launch there and again only if a later one needs more.
  ///
  /// With `waitFirst`, nothing starts before the stream's earlier work has ended, so that work may
  /// write even the arguments that are declared constant.
  void launch(std::span<const Argument> arguments, std::span<void *const> results,
              Stream stream = nullptr, Workspace workspace = {}, bool waitFirst = false);

  /// The size of the workspace that this launch needs.
  size_t workspaceBytes(std::span<const Argument> arguments, std::span<void *const> results);

private:
  class State;
  std::unique_ptr<State> state;
};

} // namespace warpfold
