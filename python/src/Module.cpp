// warpfold._core: the compile API and the runtime, as the Python package needs them.

#include "Dispatcher.h"
#include "warpfold/Compiler/Compiler.h"
#include "warpfold/Compiler/DeviceChoice.h"
#include "warpfold/Runtime/Error.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <dlfcn.h>

namespace warpfold::python {
namespace {

using namespace nb::literals;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void *pointer(uintptr_t address) {
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

nb::bytes toBytes(const std::string &data) { return nb::bytes(data.data(), data.size()); }

std::vector<Argument> viewsOf(const std::vector<Operand> &operands) {
  std::vector<Argument> views;
  views.reserve(operands.size());
  for (const Operand &operand : operands)
    views.push_back(operand.view());
  return views;
}

void bindPrograms(nb::module_ &module) {
  nb::class_<TensorType>(module, "TensorType")
      .def("__init__",
           [](TensorType *type, std::string_view element, Shape shape) {
             std::optional<ElementType> parsed = parseElementType(element);
             if (!parsed)
               throw Error("unknown element type '", element, "'");
             new (type) TensorType{*parsed, std::move(shape)};
           })
      .def_prop_ro("element", [](const TensorType &type) { return typeName(type.element); })
      .def_prop_ro("bits", [](const TensorType &type) { return bitWidth(type.element); })
      .def_ro("shape", &TensorType::shape)
      .def("__repr__", [](const TensorType &type) { return toString(type); });
  nb::class_<Parameter>(module, "Parameter")
      .def("__init__",
           [](Parameter *parameter, TensorType type, bool isScalar, bool isWritten) {
             new (parameter)
                 Parameter{.type = std::move(type), .isScalar = isScalar, .isWritten = isWritten};
           })
      .def_ro("type", &Parameter::type)
      .def_ro("strides", &Parameter::strides)
      .def_ro("is_scalar", &Parameter::isScalar)
      .def_ro("is_written", &Parameter::isWritten)
      .def_ro("alignment", &Parameter::alignment);
  nb::class_<Kernel>(module, "Kernel")
      .def_ro("name", &Kernel::name)
      .def_ro("schedule", &Kernel::schedule)
      .def_ro("reason", &Kernel::reason)
      .def_ro("threads", &Kernel::threads)
      .def_ro("shared_bytes", &Kernel::sharedBytes)
      .def_ro("cluster", &Kernel::cluster)
      .def_ro("bytes_moved", &Kernel::bytesMoved)
      .def_ro("registers", &Kernel::registers)
      .def_ro("spill_bytes", &Kernel::spillBytes);
  nb::class_<Program>(module, "Program")
      .def("__init__",
           [](Program *program, const nb::bytes &data) {
             new (program) Program(deserializeProgram({data.c_str(), data.size()}));
           })
      .def_ro("function", &Program::function)
      .def_ro("target", &Program::target)
      .def_ro("source", &Program::source)
      .def_ro("parameters", &Program::parameters, nb::rv_policy::copy)
      .def_ro("results", &Program::results, nb::rv_policy::copy)
      .def_ro("kernels", &Program::kernels, nb::rv_policy::copy)
      .def("explain", &explain)
      .def("emit", [](const Program &program, std::string_view form) {
        return toBytes(emit(program, form));
      });
}

void bindCompiler(nb::module_ &module) {
  module.attr("__version__") = version();
  Dl_info library{};
  dladdr(reinterpret_cast<void *>(&version), &library);
  module.attr("library_path") = library.dli_fname;
  module.def("target_names", &targetNames);

  using Layouts = std::vector<std::tuple<unsigned, Shape, int64_t>>;
  module.def(
      "compile",
      [](const std::string &source, const std::string &target, const std::string &strategy,
         const std::string &function, const std::vector<std::string> &schedules,
         const std::string &tuning, bool batchInvariant, bool overlap,
         const std::vector<unsigned> &constants, const Layouts &layouts, bool simulatorOnly,
         bool keepStages) {
        CompileOptions options{.target = target,
                               .strategy = strategy,
                               .function = function,
                               .schedules = schedules,
                               .tuning = tuning.empty() ? Tuning() : parseTuning(tuning, "tuning"),
                               .batchInvariant = batchInvariant,
                               .overlap = overlap,
                               .constantArguments = constants,
                               .simulatorOnly = simulatorOnly,
                               .keepStages = keepStages};
        for (const auto &[position, strides, alignment] : layouts)
          options.layouts.push_back({position, strides, alignment});
        Compilation compiled = compile(source, "<source>", options);
        std::vector<std::pair<std::string, std::string>> stages;
        for (Stage &stage : compiled.stages)
          stages.emplace_back(std::move(stage.name), std::move(stage.ir));
        return std::pair(std::move(compiled.program), std::move(stages));
      },
      "source"_a, "target"_a, "strategy"_a, "function"_a, "schedules"_a, "tuning"_a,
      "batch_invariant"_a, "overlap"_a, "constants"_a, "layouts"_a, "simulator_only"_a,
      "keep_stages"_a, WithoutGil());
}

/// Device memory for an array that lives on the host.
struct Staging {
  std::shared_ptr<Device> device;
  size_t bytes;
  DeviceMemory memory = makeMemory(*device, bytes);
};

void bindRuntime(nb::module_ &module) {
  nb::class_<DeviceChoice>(module, "Device")
      .def("__init__",
           [](DeviceChoice *choice, std::string_view name, std::string_view target) {
             new (choice) DeviceChoice(chooseDevice(name, target));
           })
      .def_ro("target", &DeviceChoice::target)
      .def_ro("notice", &DeviceChoice::notice)
      .def_prop_ro("is_simulator",
                   [](const DeviceChoice &choice) {
                     return choice.device->info().kind == DeviceKind::Simulator;
                   })
      .def(
          "synchronize",
          [](const DeviceChoice &choice, uintptr_t stream) {
            choice.device->synchronize(static_cast<Stream>(pointer(stream)));
          },
          WithoutGil());
  nb::class_<Staging>(module, "Staging")
      .def("__init__", [](Staging *staging, const DeviceChoice &choice,
                          size_t bytes) { new (staging) Staging{choice.device, bytes}; })
      .def_prop_ro(
          "address",
          [](const Staging &self) { return reinterpret_cast<uintptr_t>(self.memory.get()); })
      .def("write",
           [](Staging &self, uintptr_t host) {
             if (self.bytes != 0)
               self.device->write(self.memory.get(), pointer(host), self.bytes, nullptr);
           })
      .def("read", [](Staging &self, uintptr_t host) {
        if (self.bytes != 0)
          self.device->read(pointer(host), self.memory.get(), self.bytes, nullptr);
      });
  nb::class_<Operand>(module, "Operand")
      .def("__init__",
           [](Operand *operand, TensorType type, Shape strides, uintptr_t address) {
             new (operand) Operand{std::move(type), std::move(strides), address};
           })
      .def_static("scalar",
                  [](const TensorType &type, nb::handle number) {
                    return Operand{.type = type, .bits = scalarBits(type.element, number)};
                  })
      .def_rw("address", &Operand::address);
  nb::class_<Executable>(module, "Executable")
      .def("__init__",
           [](Executable *executable, const DeviceChoice &choice, const Program &program) {
             new (executable) Executable(choice.device, program);
           })
      .def("result_types",
           [](Executable &executable, const std::vector<Operand> &operands) {
             return executable.resultTypes(viewsOf(operands));
           })
      .def("launch", [](Executable &executable, const std::vector<Operand> &operands,
                        const std::vector<uintptr_t> &results, uintptr_t stream, bool waitFirst) {
        std::vector<void *> addresses(results.size());
        std::ranges::transform(results, addresses.begin(), pointer);
        launch(executable, viewsOf(operands), addresses, stream, waitFirst);
      });
  nb::class_<Dispatcher>(module, "Dispatcher")
      .def(nb::init<>())
      .def(
          "__call__",
          [](nb::pointer_and_handle<Dispatcher> self, const nb::args &arguments, nb::handle out) {
            return self.p->call(self.h, arguments, out);
          },
          "arguments"_a, "out"_a = nb::none())
      .def(
          "_remember",
          [](Dispatcher &self, const nb::tuple &arguments, nb::handle out,
             std::shared_ptr<Executable> executable, std::vector<Operand> operands,
             std::vector<int64_t> spans, std::vector<nb::object> allocators, nb::object stream,
             bool waitFirst) {
            self.remember(arguments, out,
                          {std::move(executable), std::move(operands), std::move(spans),
                           std::move(allocators), std::move(stream), waitFirst});
          },
          "arguments"_a, "out"_a.none(), "executable"_a, "operands"_a, "spans"_a, "allocators"_a,
          "stream"_a, "wait_first"_a);
}

} // namespace
} // namespace warpfold::python

NB_MODULE(_core, module) {
  using namespace warpfold;
  // Executables are kept until the process ends, since a CUDA graph may still hold their kernels.
  nanobind::set_leak_warnings(false);
  nanobind::exception<Error> error(module, "Error", PyExc_RuntimeError);
  nanobind::exception<CompileError> compileError(module, "CompileError", error);
  python::bindPrograms(module);
  python::bindCompiler(module);
  python::bindRuntime(module);
}
