// Runs the body of a distributed kernel on the simulator or a GPU.
#pragma once

#include "warpfold/Compiler/Compiler.h"
#include "warpfold/Compiler/DeviceChoice.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/Invocation.h"
#include "warpfold/Target/Target.h"

#include <gtest/gtest.h>

namespace warpfold {

/// The body sees its buffers as `%b0`, `%b1` and so on, and the i32 values `%thread`, `%workgroup`,
/// `%id` (the thread's number in the grid), `%width` (the warp's size) and `%c0` to `%c64`.
struct TestKernel {
  std::string body;
  int64_t workgroups = 1, threads = 64;
  /// The rest of `#warpfold.resources`, with a leading comma.
  std::string resources;
  /// The first buffer is declared constant, and so is not among the outputs.
  bool firstIsConstant = false;

  std::string source(const Target &target, std::span<const HostTensor> buffers) const {
    std::string host, names, types, pointers, constants;
    for (size_t i = 0; i < buffers.size(); ++i) {
      std::string name = concat(i ? ", " : "", "%b", i);
      std::string type = concat("memref<", toString(buffers[i].type()), ">");
      host +=
          concat(name, ": ", type, " {warpfold.", !i && firstIsConstant ? "constant}" : "written}");
      names += name;
      types += concat(i ? ", " : "", type);
      pointers += name + ": !llvm.ptr<1>";
    }
    for (int i = 0; i <= 64; ++i)
      constants += concat("%c", i, " = arith.constant ", i, " : i32\n");
    return concat("module attributes {gpu.container_module} {\nfunc.func @main(", host, ") {\n",
                  "%grid = arith.constant ", workgroups, " : index\n",
                  "warpfold.launch @kernels::@test workgroups(%grid) (", names, " : ", types, ")\n",
                  "return\n}\ngpu.module @kernels {\ngpu.func @test(", pointers, ") kernel ",
                  "attributes {warpfold.resources = #warpfold.resources<threads = ", threads,
                  resources, ">} {\n", constants, "%width = arith.constant ", target.warpSize,
                  " : i32\n", "%threads = arith.constant ", threads, R"( : i32
                  %thread_index = gpu.thread_id x
                  %workgroup_index = gpu.block_id x
                  %thread = arith.index_cast %thread_index : index to i32
                  %workgroup = arith.index_cast %workgroup_index : index to i32
                  %first_id = arith.muli %workgroup, %threads : i32
                  %id = arith.addi %first_id, %thread : i32
                  )",
                  body, "\ngpu.return\n}\n}\n}\n");
  }
};

/// IR for the address of `base[index]`, and for loading and storing it.
inline std::string address(std::string_view result, std::string_view base, std::string_view index,
                           std::string_view type) {
  std::string pointer = base == "%shared" ? "!llvm.ptr<3>" : "!llvm.ptr<1>";
  return concat(result, " = llvm.getelementptr ", base, "[", index, "] : (", pointer, ", i32) -> ",
                pointer, ", ", type, "\n");
}
inline std::string load(std::string_view result, std::string_view base, std::string_view index,
                        std::string_view type = "i32") {
  return concat(address(concat(result, "_from"), base, index, type), result, " = llvm.load ",
                result, "_from : !llvm.ptr<", base == "%shared" ? 3 : 1, "> -> ", type, "\n");
}
inline std::string store(std::string_view value, std::string_view base, std::string_view index,
                         std::string_view type = "i32") {
  std::string place = concat(value, "_to_", base.substr(1));
  return concat(address(place, base, index, type), "llvm.store ", value, ", ", place, " : ", type,
                ", !llvm.ptr<", base == "%shared" ? 3 : 1, ">\n");
}

inline HostTensor zeros(ElementType element, int64_t size) { return HostTensor({element, {size}}); }

/// The parameter is a target to simulate, or `gpu`.
class KernelTest : public testing::TestWithParam<std::string> {
public:
  static std::string nameOf(const testing::TestParamInfo<std::string> &info) { return info.param; }

protected:
  void SetUp() override {
    bool wantsGpu = GetParam() == "gpu";
    choice = wantsGpu ? chooseDevice("auto") : chooseDevice("sim", GetParam());
    if (wantsGpu && isSimulated())
      GTEST_SKIP() << "there is no GPU";
  }

  bool isSimulated() const { return choice.device->info().kind == DeviceKind::Simulator; }
  const Target &target() const { return *findTarget(choice.target); }

  /// Gives the buffers as the kernel left them.
  std::vector<HostTensor> run(const TestKernel &kernel, const std::vector<HostTensor> &buffers) {
    CompileOptions options{.target = choice.target,
                           .simulatorOnly = isSimulated() && !alsoAssemble};
    Executable executable(choice.device,
                          compile(kernel.source(target(), buffers), "test", options).program);
    return warpfold::run(executable, buffers);
  }

  /// Whether to check, too, that the back end and the assembler take a simulated kernel.
  bool alsoAssemble = false;

private:
  DeviceChoice choice;
};

} // namespace warpfold
