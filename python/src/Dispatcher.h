#pragma once

#include "warpfold/Runtime/Executable.h"

#include <nanobind/nanobind.h>

#include <unordered_map>

namespace warpfold::python {

namespace nb = nanobind;

/// An `Argument` that owns its shape and strides.
struct Operand {
  TensorType type;
  Shape strides;
  uintptr_t address = 0;
  uint64_t bits = 0;

  Argument view() const {
    return {type.element, reinterpret_cast<void *>(address), type.shape, strides, bits};
  }
};

/// The bits of a Python number. Throws `nb::python_error` if it does not convert.
uint64_t scalarBits(ElementType element, nb::handle number);

/// Queues a launch. On the simulator it also waits, with other Python threads free to run.
void launch(Executable &executable, std::span<const Argument> arguments,
            std::span<void *const> results, uintptr_t stream, bool waitFirst);

/// What Python worked out for one call, and all that a like call needs.
struct CallPlan {
  std::shared_ptr<Executable> executable;
  std::vector<Operand> operands;
  /// The bytes that each argument spans, then each result. Zero for a scalar.
  std::vector<int64_t> spans;
  /// For each result, a callable that makes an array for it.
  std::vector<nb::object> allocators;
  /// A callable that gives the current stream.
  nb::object currentStream;
  bool waitFirst = false;
};

/// The warm path of a call. It reads the arrays through DLPack, and if it has a plan for arrays of
/// the same types, shapes, strides, devices and alignments, it launches without running any Python
/// code. Otherwise it calls the subclass's `_call_cold`, which may `remember` a plan.
class Dispatcher {
public:
  nb::object call(nb::handle self, const nb::tuple &arguments, nb::handle out);
  void remember(const nb::tuple &arguments, nb::handle out, CallPlan plan);

private:
  std::unordered_map<std::string, std::shared_ptr<const CallPlan>> plans;
};

} // namespace warpfold::python
