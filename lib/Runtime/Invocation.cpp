#include "warpfold/Runtime/Invocation.h"

#include "warpfold/Runtime/Error.h"

#include <algorithm>

namespace warpfold {
namespace {

/// The parameter's strides, with each dynamic one just large enough to step over all the others.
Shape chooseStrides(const Parameter &parameter, ShapeRef shape) {
  if (parameter.strides.size() != shape.size())
    return {};
  Shape strides = parameter.strides;
  std::ranges::replace(strides, kDynamic, 0);
  for (size_t axis = strides.size(); axis-- > 0;)
    if (parameter.strides[axis] == kDynamic)
      strides[axis] = spannedElements(shape, strides);
  return strides;
}

int64_t deviceBytes(const TensorType &type, ShapeRef strides) {
  return storageBytes(type.element, spannedElements(type.shape, strides));
}

} // namespace

Invocation::Invocation(Executable &executable, std::span<const HostTensor> inputs)
    : executable(&executable), argumentTensors(inputs.size()) {
  Device &device = executable.device();
  const std::vector<Parameter> &parameters = executable.program().parameters;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const HostTensor &input = inputs[index];
    Tensor &tensor = argumentTensors[index];
    tensor.type = input.type();
    bool isScalar = false;
    if (index < parameters.size()) {
      tensor.strides = chooseStrides(parameters[index], input.shape());
      isScalar = parameters[index].isScalar && input.shape().empty();
    }
    argumentViews.push_back({input.element(), nullptr, tensor.type.shape, tensor.strides,
                             isScalar ? input.getBits(0) : 0});
  }
  std::vector<TensorType> resultTypes = executable.resultTypes(argumentViews);

  for (size_t index = 0; index < inputs.size(); ++index) {
    Tensor &tensor = argumentTensors[index];
    if (parameters[index].isScalar || inputs[index].size() == 0)
      continue;
    tensor.memory = makeMemory(device, deviceBytes(tensor.type, tensor.strides));
    std::vector<std::byte> strided;
    std::span<const std::byte> bytes = inputs[index].bytes();
    if (!tensor.strides.empty())
      bytes = strided = inputs[index].toStrided(tensor.strides);
    device.write(tensor.memory.get(), bytes.data(), bytes.size(), nullptr);
    argumentViews[index].data = tensor.memory.get();
  }
  for (TensorType &type : resultTypes) {
    int64_t bytes = deviceBytes(type, {});
    resultTensors.push_back({std::move(type), {}, makeMemory(device, bytes)});
    resultViews.push_back(resultTensors.back().memory.get());
    if (bytes)
      device.fill(resultViews.back(), 0xff, bytes, nullptr);
  }
  device.synchronize(nullptr);
}

std::vector<HostTensor> Invocation::outputs(Stream stream) const {
  Device &device = executable->device();
  device.synchronize(stream);
  auto download = [&](const Tensor &tensor) {
    HostTensor host(tensor.strides.empty()
                        ? tensor.type
                        : TensorType{ElementType::I8, {deviceBytes(tensor.type, tensor.strides)}});
    if (tensor.memory)
      device.read(host.bytes().data(), tensor.memory.get(), host.bytes().size(), stream);
    host.clearPadding();
    if (tensor.strides.empty())
      return host;
    return HostTensor::fromStrided(tensor.type, tensor.strides, host.bytes());
  };
  std::vector<HostTensor> outputs;
  std::ranges::transform(resultTensors, std::back_inserter(outputs), download);
  for (size_t index = 0; index < argumentTensors.size(); ++index)
    if (executable->program().parameters[index].isWritten)
      outputs.push_back(download(argumentTensors[index]));
  return outputs;
}

std::vector<HostTensor> run(Executable &executable, std::span<const HostTensor> inputs) {
  Invocation invocation(executable, inputs);
  invocation.launch();
  return invocation.outputs();
}

HostTensor randomInput(const Parameter &parameter, TensorType type, uint64_t seed) {
  Shape strides = chooseStrides(parameter, type.shape);
  if (strides.empty())
    return HostTensor::random(std::move(type), seed);
  HostTensor storage =
      HostTensor::random({type.element, {spannedElements(type.shape, strides)}}, seed);
  return HostTensor::fromStrided(std::move(type), strides, storage.bytes());
}

std::vector<HostTensor> randomInputs(const Program &program, uint64_t seed) {
  std::vector<HostTensor> inputs;
  for (const Parameter &parameter : program.parameters) {
    if (!parameter.type.isStatic())
      throw Error("argument ", inputs.size(), " is ", toString(parameter.type),
                  ", so its size must be given");
    inputs.push_back(randomInput(parameter, parameter.type, (seed << 32) + inputs.size()));
  }
  return inputs;
}

} // namespace warpfold
