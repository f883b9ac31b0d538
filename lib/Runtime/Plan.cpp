#include "Plan.h"

#include "warpfold/Runtime/Error.h"

#include <algorithm>

namespace warpfold {
namespace {

/// The most workgroups along a grid's first axis.
constexpr int64_t kMaxWorkgroups = INT32_MAX;

std::string describe(const Argument &argument) {
  return toString({argument.element, {argument.shape.begin(), argument.shape.end()}});
}

void checkStrides(const Argument &argument, const Parameter &parameter, size_t index) {
  if (!argument.strides.empty() && argument.strides.size() != argument.shape.size())
    throw Error("argument ", index, " has ", argument.strides.size(), " strides for ",
                argument.shape.size(), " axes");
  if (elementCount(argument.shape) == 0)
    return;
  Argument declared{.shape = argument.shape, .strides = parameter.strides};
  for (size_t axis = 0; axis < argument.shape.size(); ++axis) {
    int64_t given = strideOf(argument, axis), needed = strideOf(declared, axis);
    // Nothing steps along an axis of one element, and libraries disagree about its stride.
    if (argument.shape[axis] == 1 || (needed == kDynamic ? given >= 0 : given == needed))
      continue;
    throw Error("argument ", index, " has stride ", given, " along axis ", axis,
                ", but the program takes ",
                needed == kDynamic ? "no negative stride" : concat(needed));
  }
}

} // namespace

Plan::Plan(const Program &program)
    : values(program), placements(program.buffers.size()), program(program) {
  steps.reserve(program.launches.size());
  live.reserve(program.buffers.size());
}

void Plan::update(std::span<const Argument> arguments) {
  if (remember(arguments) && isCurrent)
    return;
  isCurrent = false;
  checkSignature(arguments);
  values.evaluate(arguments);
  for (const Check &check : program.checks) {
    if (values[check.condition])
      continue;
    std::string given;
    for (const Argument &argument : arguments)
      given += concat(given.empty() ? "" : ", ", describe(argument));
    throw Error(check.message, " (the arguments are ", given, ")");
  }
  sizeBuffers(arguments);
  chooseSteps();
  placeBuffers();
  isCurrent = true;
}

/// Returns whether nothing has changed.
bool Plan::remember(std::span<const Argument> arguments) {
  size_t length = 0;
  for (const Argument &argument : arguments)
    length += 4 + argument.shape.size() + argument.strides.size();
  bool isSame = remembered.size() == length;
  remembered.resize(length);
  int64_t *next = remembered.data();
  auto note = [&](auto value) {
    isSame &= *next == static_cast<int64_t>(value);
    *next++ = static_cast<int64_t>(value);
  };
  for (const Argument &argument : arguments) {
    note(argument.element);
    note(argument.bits);
    for (ShapeRef list : {argument.shape, argument.strides}) {
      note(list.size());
      std::ranges::for_each(list, note);
    }
  }
  return isSame;
}

void Plan::checkSignature(std::span<const Argument> arguments) const {
  if (arguments.size() != program.parameters.size())
    throw Error("@", program.function, " takes ", program.parameters.size(), " arguments, but got ",
                arguments.size());
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Parameter &parameter = program.parameters[index];
    if (!parameter.type.admits(arguments[index].element, arguments[index].shape))
      throw Error("argument ", index, " is ", describe(arguments[index]), ", but @",
                  program.function, " takes ", toString(parameter.type));
    checkStrides(arguments[index], parameter, index);
  }
}

void Plan::sizeBuffers(std::span<const Argument> arguments) {
  for (size_t id = 0; id < placements.size(); ++id) {
    const Buffer &buffer = program.buffers[id];
    placements[id] = {};
    if (buffer.kind == Buffer::Kind::Argument) {
      const Argument &argument = arguments[buffer.index];
      placements[id].bytes =
          storageBytes(argument.element, spannedElements(argument.shape, argument.strides));
    } else if (buffer.kind == Buffer::Kind::Result) {
      placements[id].bytes = rowMajorBytes(buffer);
    } else if (buffer.kind == Buffer::Kind::Constant) {
      placements[id].bytes = std::ssize(program.constants[buffer.index]);
    }
  }
}

int64_t Plan::rowMajorBytes(const Buffer &buffer) const {
  int64_t shape[kMaxRank];
  size_t rank = 0;
  for (ExpressionId extent : buffer.extents)
    if ((shape[rank++] = values[extent]) < 0)
      throw Error("with these arguments, a tensor has the negative extent ", values[extent]);
  return storageBytes(buffer.element, elementCount({shape, rank}));
}

void Plan::chooseSteps() {
  steps.clear();
  for (const Launch &launch : program.launches) {
    int64_t workgroups = values[launch.condition] ? values[launch.workgroups] : 0;
    if (workgroups < 0 || workgroups > kMaxWorkgroups)
      throw Error("with these arguments, kernel ", program.kernels[launch.kernel].name, " needs ",
                  workgroups, " workgroups, and the limit is ", kMaxWorkgroups);
    if (workgroups == 0)
      continue;
    for (Launch::Operand operand : launch.operands) {
      if (!operand.isBuffer) {
        (void)values[operand.index]; // Any error comes now, before anything is queued.
        continue;
      }
      Placement &placement = placements[operand.index];
      placement.lastStep = std::ssize(steps);
      if (placement.firstStep < 0)
        placement.firstStep = placement.lastStep;
    }
    steps.push_back({&launch, static_cast<uint32_t>(workgroups)});
  }
}

void Plan::placeBuffers() {
  temporaryBytes = counterBytes = ticketBytes = 0;
  live.clear();
  for (int64_t step = 0; step < std::ssize(steps); ++step) {
    std::erase_if(live, [&](const Placement *placement) { return placement->lastStep < step; });
    for (Launch::Operand operand : steps[step].launch->operands) {
      if (!operand.isBuffer || placements[operand.index].bytes)
        continue;
      const Buffer &buffer = program.buffers[operand.index];
      Placement &placement = placements[operand.index];
      if (buffer.kind == Buffer::Kind::Temporary) {
        placement.bytes = rowMajorBytes(buffer);
        placeTemporary(placement);
      } else if (buffer.kind == Buffer::Kind::Counters) {
        placement.bytes = rowMajorBytes(buffer);
        placement.offset = counterBytes;
        counterBytes = placement.end();
      } else if (buffer.kind == Buffer::Kind::Tickets) {
        // No two kernels ever take tickets at the same time.
        placement.bytes = rowMajorBytes(buffer);
        ticketBytes = std::max(ticketBytes, placement.end());
      }
    }
  }
}

/// Takes the first gap between the live temporaries that is large enough.
void Plan::placeTemporary(Placement &placement) {
  if (placement.bytes == 0)
    return;
  auto next = live.begin();
  for (; next != live.end() && (*next)->offset - placement.offset < placement.bytes; ++next)
    placement.offset = (*next)->end();
  live.insert(next, &placement);
  temporaryBytes = std::max(temporaryBytes, placement.end());
}

} // namespace warpfold
