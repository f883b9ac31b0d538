// Compiles linalg inside another program, and runs it on a GPU or else on the simulator.
#include <warpfold/Compiler/Compiler.h>
#include <warpfold/Compiler/DeviceChoice.h>
#include <warpfold/Runtime/Invocation.h>

#include <cstdio>

using namespace warpfold;

constexpr char kSource[] = R"(
  func.func @dot(%a: tensor<3xf32>, %b: tensor<3xf32>) -> tensor<f32> {
    %zero = arith.constant dense<0.0> : tensor<f32>
    %dot = linalg.dot ins(%a, %b : tensor<3xf32>, tensor<3xf32>) outs(%zero : tensor<f32>)
        -> tensor<f32>
    return %dot : tensor<f32>
  })";

int main() {
  DeviceChoice choice = chooseDevice("auto");
  Executable dot(choice.device, compile(kSource, "dot.mlir", {.target = choice.target}).program);

  std::vector<HostTensor> inputs(2, HostTensor({ElementType::F32, {3}}));
  for (int index = 0; index < 3; ++index) {
    inputs[0].set(index, index + 1);
    inputs[1].set(index, index + 4);
  }
  std::printf("dot: %g\n", run(dot, inputs)[0].get(0));
}
