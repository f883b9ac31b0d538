#pragma once

#include "../Unit/ExpectError.h"
#include "Double.h"
#include "warpfold/Compiler/Compiler.h"
#include "warpfold/Runtime/Invocation.h"

namespace warpfold {

/// Starts each test with a fresh double, and ends it by checking that nothing has leaked.
class DoubleTest : public testing::Test {
protected:
  void SetUp() override {
    driver = {};
    device = open(0);
  }

  void TearDown() override {
    EXPECT_TRUE(driver.allocations.empty());
    EXPECT_TRUE(driver.objects.empty());
  }

  static bool isCuda() { return fake::kKind == DeviceKind::Cuda; }
  static std::shared_ptr<Device> open(int ordinal) {
    return isCuda() ? openCudaDevice(ordinal) : openHipDevice(ordinal);
  }

  /// Compiles a host function beside two empty kernels: `@pointers`, which takes two buffers, and
  /// `@number`, which takes one scalar.
  static Program plan(std::string_view host, std::string_view resources = "") {
    std::string attributes =
        concat("kernel attributes {warpfold.resources = #warpfold.resources<threads = 64",
               isCuda() ? ", overlap = true" : "", resources, ">} { gpu.return }\n");
    std::string source =
        concat("module attributes {gpu.container_module} {\n", host, "\ngpu.module @kernels {\n",
               "gpu.func @pointers(%a: !llvm.ptr<1>, %b: !llvm.ptr<1>) ", attributes,
               "gpu.func @number(%a: i64) ", attributes, "}}");
    return compile(source, "test", {.target = fake::kTarget}).program;
  }

  fake::State &driver = fake::state();
  std::shared_ptr<Device> device;
};

/// `x` goes through three temporaries to the result, with counters beside the last.
inline constexpr char kChain[] = R"(
  func.func @chain(%x: memref<?xf32>) -> memref<?xf32> {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %n = memref.dim %x, %c0 : memref<?xf32>
    %a = memref.alloc(%n) : memref<?xf32>
    %b = memref.alloc(%n) : memref<?xf32>
    %c = memref.alloc(%n) : memref<?xf32>
    %y = memref.alloc(%n) : memref<?xf32>
    %counters = warpfold.counters %n : memref<?xi32>
    warpfold.launch @kernels::@pointers workgroups(%c16) (%x, %a : memref<?xf32>, memref<?xf32>)
    warpfold.launch @kernels::@pointers workgroups(%c16) (%a, %b : memref<?xf32>, memref<?xf32>)
    warpfold.launch @kernels::@pointers workgroups(%c16) (%b, %c : memref<?xf32>, memref<?xf32>)
    warpfold.launch @kernels::@pointers workgroups(%c16) (%c, %counters : memref<?xf32>, memref<?xi32>)
    warpfold.launch @kernels::@pointers workgroups(%c16) (%c, %y : memref<?xf32>, memref<?xf32>)
    return %y : memref<?xf32>
  })";

inline std::vector<HostTensor> floats(int64_t count) {
  return {HostTensor::random({ElementType::F32, {count}}, 1)};
}

} // namespace warpfold
