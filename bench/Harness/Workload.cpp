#include "Harness/Workload.h"

namespace warpfold::bench {
Workload::Workload(const Rig &rig, const Case &benchCase, const Program &signature,
                   std::span<const HostTensor> inputs)
    : rig(&rig), executable(rig.shareDevice(), signature), invocation(executable, inputs) {
  Device &device = rig.device();
  std::span<const Argument> originals = invocation.arguments();

  for (const TensorType &type : executable.resultTypes(originals))
    outputs.push_back({type, ShapeRef(), static_cast<std::byte *>(results()[outputs.size()]),
                       size_t(storageBytes(type.element, elementCount(type.shape))), nullptr});

  std::vector<size_t> cold;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (signature.parameters[i].isScalar)
      continue;
    totalBytes += inputs[i].bytes().size();
    mostElements = std::max(mostElements, inputs[i].size());
    if (benchCase.isUsersFile() || benchCase.inputs[i].isCold) {
      cold.push_back(i);
      coldBytes += inputs[i].bytes().size();
    }
  }

  copies.assign(rotation().copies, {originals.begin(), originals.end()});
  for (size_t i : cold) {
    constexpr size_t kAlignment = 512;
    size_t bytes = storageBytes(originals[i].element,
                                spannedElements(originals[i].shape, originals[i].strides));
    size_t pitch = (bytes / kAlignment + (bytes % kAlignment || !bytes)) * kAlignment;
    std::byte *memory = replicas.emplace_back(makeMemory(device, pitch * copies.size())).get();
    if (bytes)
      device.copy(memory, originals[i].data, bytes, rig.stream());
    rig.replicate(memory, pitch, pitch * copies.size());
    for (size_t copy = 0; copy < copies.size(); ++copy)
      copies[copy][i].data = memory + copy * pitch;
    if (signature.parameters[i].isWritten)
      outputs.push_back({inputs[i].type(), originals[i].strides, memory, bytes, originals[i].data});
  }
  for (const Output &output : outputs)
    totalBytes += storageBytes(output.type.element, elementCount(output.type.shape));
  // A kernel may read a constant input without waiting for the work before it.
  device.synchronize(rig.stream());
}

Call Workload::bind(Executable &contender) const {
  return [this, &contender](int64_t copy) {
    contender.launch(arguments(copy), results(), rig->stream());
  };
}

void Workload::reset() const {
  for (const Output &output : outputs) {
    if (output.bytes && output.initial)
      rig->device().copy(output.data, output.initial, output.bytes, rig->stream());
    else if (output.bytes)
      rig->device().fill(output.data, 0xff, output.bytes, rig->stream());
  }
}

HostTensor Workload::readOutput(size_t index, const Selection &selection) const {
  const Output &output = outputs[index];
  auto read = [&](std::byte *to, size_t offset, size_t bytes) {
    if (bytes)
      rig->device().read(to, output.data + offset, bytes, rig->stream());
  };
  if (!output.strides.empty()) {
    std::vector<std::byte> storage(output.bytes);
    read(storage.data(), 0, storage.size());
    return selection.gather(HostTensor::fromStrided(output.type, output.strides, storage));
  }

  // Starting a transfer takes about as long as moving this much.
  constexpr size_t kTransferCostBytes = 64 << 10;
  size_t elementBytes = bitWidth(output.type.element) / 8;
  if (!elementBytes || output.bytes < selection.runs.size() * kTransferCostBytes) {
    HostTensor whole(output.type);
    read(whole.bytes().data(), 0, output.bytes);
    return selection.gather(whole);
  }
  HostTensor picked({output.type.element, selection.shape});
  std::byte *to = picked.bytes().data();
  for (Run run : selection.runs) {
    read(to, run.start * elementBytes, run.count * elementBytes);
    to += run.count * elementBytes;
  }
  return picked;
}

} // namespace warpfold::bench
