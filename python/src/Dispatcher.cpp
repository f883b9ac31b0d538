#include "Dispatcher.h"

#include <nanobind/ndarray.h>

#include <algorithm>

namespace warpfold::python {
namespace {

using DLTensor = nb::dlpack::dltensor;

/// Past this many plans, as sizes keep changing, all are forgotten. The compiled code is kept.
constexpr size_t kMaxPlans = 4096;
constexpr uintptr_t kAlignment = 16;

/// The table behind `__dlpack_c_exchange_api__`, in DLPack's major version 1.
struct ExchangeTable {
  uint32_t major, minor;
  void *previous, *allocate, *toManaged, *fromManaged;
  /// May be null.
  int (*describe)(PyObject *array, DLTensor *out);
};

/// A type of array that a plan has been made for.
struct ArrayType {
  nb::handle type;
  /// Null if arrays of the type must be asked for a capsule.
  const ExchangeTable *table = nullptr;
};

std::vector<ArrayType> arrayTypes;

const ArrayType *findType(nb::handle array) {
  auto found = std::ranges::find_if(
      arrayTypes, [&](const ArrayType &known) { return known.type.is(array.type()); });
  return found == arrayTypes.end() ? nullptr : &*found;
}

void learnType(nb::handle array) {
  if (findType(array) || !nb::hasattr(array, "__dlpack__"))
    return;
  ArrayType known{array.type().inc_ref()};
  nb::object capsule = nb::getattr(array.type(), "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api")) {
    const auto *table =
        static_cast<ExchangeTable *>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
    known.table = table->major == 1 && table->describe ? table : nullptr;
  }
  arrayTypes.push_back(known);
}

/// Collects the addresses of a call's arrays, and a key of everything else about them.
class Reader {
public:
  explicit Reader(size_t count) {
    key.reserve(count * 64);
    addresses.reserve(count + 4);
  }

  /// False for an object that only the cold path understands.
  bool read(nb::handle object) {
    append(object.type().ptr());
    if (PyLong_CheckExact(object.ptr()) || PyFloat_CheckExact(object.ptr())) {
      addresses.push_back(nullptr);
      return true;
    }
    const ArrayType *known = findType(object);
    if (!known)
      return false;
    if (DLTensor tensor; known->table) {
      if (known->table->describe(object.ptr(), &tensor) != 0) {
        PyErr_Clear();
        return false;
      }
      add(tensor);
      return true;
    }
    // -1 asks for no synchronization: the launch goes on the array's own stream. An unconsumed
    // capsule frees its tensor, which starts with the description.
    nb::object capsule = object.attr("__dlpack__")(nb::arg("stream") = -1);
    if (!PyCapsule_IsValid(capsule.ptr(), "dltensor"))
      return false;
    add(*static_cast<DLTensor *>(PyCapsule_GetPointer(capsule.ptr(), "dltensor")));
    return true;
  }

  /// `out` is None, an array, or a tuple of arrays.
  bool readCall(const nb::tuple &arguments, nb::handle out) {
    auto readAll = [&](const nb::tuple &objects) {
      for (nb::handle object : objects)
        if (!read(object))
          return false;
      return true;
    };
    append(arguments.size());
    if (!readAll(arguments))
      return false;
    append(out.type().ptr());
    return out.is_none() ||
           (nb::isinstance<nb::tuple>(out) ? readAll(nb::borrow<nb::tuple>(out)) : read(out));
  }

  std::string key;
  std::vector<void *> addresses;

private:
  template <typename T>
  void append(const T &value, size_t count = 1) {
    key.append(reinterpret_cast<const char *>(&value), count * sizeof(value)); // NOLINT(*-sizeof-*)
  }

  void add(const DLTensor &tensor) {
    addresses.push_back(static_cast<char *>(tensor.data) + tensor.byte_offset);
    append(tensor.device);
    append(tensor.dtype);
    append(tensor.ndim);
    append(uint8_t(reinterpret_cast<uintptr_t>(addresses.back()) % kAlignment));
    for (const int64_t *list : {tensor.shape, tensor.strides})
      if (list && tensor.ndim != 0)
        append(*list, tensor.ndim);
  }
};

/// Whether a result lies over an argument or an earlier result.
bool overlaps(std::span<void *const> addresses, std::span<const int64_t> spans, size_t arguments) {
  auto start = [&](size_t index) { return reinterpret_cast<uintptr_t>(addresses[index]); };
  for (size_t result = arguments; result < addresses.size(); ++result)
    for (size_t other = 0; other < result; ++other)
      if (start(result) < start(other) + spans[other] &&
          start(other) < start(result) + spans[result])
        return true;
  return false;
}

} // namespace

uint64_t scalarBits(ElementType element, nb::handle number) {
  uint64_t bits = 0;
  if (isFloat(element))
    bits = encode(element, PyFloat_AsDouble(number.ptr()));
  else
    bits = PyLong_AsUnsignedLongLongMask(number.ptr()) & (~0ULL >> (64 - bitWidth(element)));
  if (PyErr_Occurred())
    throw nb::python_error();
  return bits;
}

void launch(Executable &executable, std::span<const Argument> arguments,
            std::span<void *const> results, uintptr_t stream, bool waitFirst) {
  auto *handle = reinterpret_cast<Stream>(stream); // NOLINT(performance-no-int-to-ptr)
  if (executable.device().info().kind != DeviceKind::Simulator)
    return executable.launch(arguments, results, handle, {}, waitFirst);
  nb::gil_scoped_release released;
  executable.launch(arguments, results, handle, {}, waitFirst);
  executable.device().synchronize(handle);
}

nb::object Dispatcher::call(nb::handle self, const nb::tuple &arguments, nb::handle out) {
  size_t count = arguments.size();
  Reader reader(count);
  auto found = reader.readCall(arguments, out) ? plans.find(reader.key) : plans.end();
  if (found == plans.end() || overlaps(reader.addresses, found->second->spans, count))
    return self.attr("_call_cold")(arguments, out);
  // An allocator may let another thread in, which may change `plans`.
  std::shared_ptr<const CallPlan> plan = found->second;

  const Program &program = plan->executable->program();
  std::vector<Argument> views(count);
  for (size_t index = 0; index < count; ++index) {
    views[index] = plan->operands[index].view();
    views[index].data = reader.addresses[index];
    if (!program.parameters[index].isScalar)
      continue;
    views[index].bits = scalarBits(views[index].element, arguments[index]);
    // Another integer may give the results other sizes.
    if (views[index].bits != plan->operands[index].bits && !isFloat(views[index].element) &&
        !std::ranges::all_of(program.results, &TensorType::isStatic))
      return self.attr("_call_cold")(arguments, out);
  }

  nb::object results = nb::borrow(out);
  if (out.is_none() && !plan->allocators.empty()) {
    size_t resultCount = plan->allocators.size();
    if (resultCount > 1)
      results = nb::steal(PyTuple_New(Py_ssize_t(resultCount)));
    for (size_t index = 0; index < resultCount; ++index) {
      nb::object array = plan->allocators[index]();
      learnType(array);
      if (!reader.read(array))
        return self.attr("_call_cold")(arguments, out);
      if (resultCount > 1)
        PyTuple_SetItem(results.ptr(), Py_ssize_t(index), array.release().ptr());
      else
        results = std::move(array);
    }
  }

  launch(*plan->executable, views, std::span(reader.addresses).subspan(count),
         nb::cast<uintptr_t>(plan->currentStream()), plan->waitFirst);
  return results;
}

void Dispatcher::remember(const nb::tuple &arguments, nb::handle out, CallPlan plan) {
  for (size_t index = 0; index < arguments.size(); ++index)
    if (!plan.executable->program().parameters[index].isScalar)
      learnType(arguments[index]);
  Reader reader(arguments.size());
  if (!reader.readCall(arguments, out))
    return;
  if (plans.size() >= kMaxPlans)
    plans.clear();
  plans[reader.key] = std::make_shared<CallPlan>(std::move(plan));
}

} // namespace warpfold::python
