#include "Emitter.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using enum arith::CmpIPredicate;
using Values = warpfold::CodeBuilder::Values;

namespace warpfold {
namespace {

class Exchanger {
public:
  Exchanger(Emitter &emitter, ArrayRef<ReduceOp> reduces, Partials partials)
      : emitter(emitter), code(emitter.code), placement(emitter.placement), reduces(reduces),
        loop(emitter.info.reductionLoop), numWords(countWords(reduces)),
        partials(std::move(partials)), nowhere(emitter.info.numLoops(), nullptr) {}

  void run(ArrayRef<Exchange> steps, function_ref<void(const Partials &)> finish);

private:
  using WordReader = function_ref<Value(const Index &part, const Index &word)>;

  Values combine(const Values &a, const Values &b);
  Values select(Value condition, const Values &a, const Values &b);
  void shuffle(const Exchange &step);
  Index slotOf(const Exchange &step, const Layout &layout, int64_t number);
  void write(const Exchange &step, Value memory, const Index &first);
  void read(const Exchange &step, WordReader readWord);
  Value arrive(const Exchange &step, Value &scratch);

  Emitter &emitter;
  CodeBuilder &code;
  Placement &placement;
  ArrayRef<ReduceOp> reduces;
  int loop;
  int64_t numWords;
  Partials partials;
  Site nowhere;
};

Values Exchanger::combine(const Values &a, const Values &b) {
  Values combined;
  for (ReduceOp reduce : reduces) {
    Values arguments(ArrayRef(a).slice(combined.size(), reduce.getNumResults()));
    llvm::append_range(arguments, ArrayRef(b).slice(combined.size(), reduce.getNumResults()));
    llvm::append_range(combined, emitter.evaluator.apply(reduce, arguments, nowhere));
  }
  return combined;
}

Values Exchanger::select(Value condition, const Values &a, const Values &b) {
  return llvm::map_to_vector(llvm::seq(a.size()), [&](size_t i) {
    return code.make<arith::SelectOp>(condition, a[i], b[i]);
  });
}

void Exchanger::shuffle(const Exchange &step) {
  int64_t distance = int64_t{1} << step.laneBit;
  auto trade = [&](const Values &kept, const Values &given) {
    auto words = llvm::map_to_vector(code.toWords(given), [&](Value word) {
      Value offset = code.word(distance), width = code.word(emitter.target.warpSize);
      return gpu::ShuffleOp::create(code, word, offset, width, gpu::ShuffleMode::XOR)
          .getShuffleResult();
    });
    return combine(kept, code.fromWords(SmallVector<Value>(words.begin(), words.end()),
                                        ValueRange(given).getTypes()));
  };
  if (step.halvedDigit < 0) {
    for (Values &own : partials)
      own = trade(own, own);
    return;
  }

  // Each lane of a pair finishes half of the registers, which halves the shuffles too.
  Value bit =
      code.make<arith::AndIOp>(code.emit(placement.thread, code.getI32Type()), code.word(distance));
  Value isUpper = code.make<arith::CmpIOp>(ne, bit, code.word(0));
  int64_t half = countOf(ArrayRef(step.to.registers).take_front(step.halvedDigit + 1));
  partials = llvm::map_to_vector(llvm::seq(countOf(step.to.registers)), [&](int64_t number) {
    const Values *lower = &partials[number / half * 2 * half + number % half],
                 *upper = lower + half;
    Values kept = select(isUpper, *upper, *lower);
    return trade(kept, select(isUpper, *lower, *upper));
  });
}

/// Numbers the different results in the writers' order, lanes first, so that writes meet no bank
/// twice.
Index Exchanger::slotOf(const Exchange &step, const Layout &layout, int64_t number) {
  auto weight = [&](const Digit &digit) -> int64_t {
    int64_t stride = 1;
    for (const Digit &written :
         llvm::concat<const Digit>(step.from.lanes, step.from.registers, step.from.warps)) {
      if (written.loop == loop || written.loop == Digit::kCopy)
        continue;
      if (written.loop == digit.loop && written.step <= digit.step &&
          digit.step < written.step * written.size)
        return stride * (digit.step / written.step);
      stride *= written.size;
    }
    return 0;
  };
  Index slot = placement.weighDigits(layout, weight);
  for (const Digit &digit : layout.registers)
    slot += weight(digit) * (number % digit.size), number /= digit.size;
  return slot;
}

/// Memory holds, for each part, each word of every slot. `first` counts parts.
void Exchanger::write(const Exchange &step, Value memory, const Index &first) {
  code.ifThen(placement.isFirstCopy(step.from), [&] {
    for (auto [number, own] : llvm::enumerate(partials)) {
      Index slot = slotOf(step, step.from, static_cast<int64_t>(number));
      for (auto [index, word] : llvm::enumerate(code.toWords(own)))
        code.store(
            word,
            code.address(memory,
                         (first * numWords + static_cast<int64_t>(index)) * step.slots + slot, 4),
            4);
    }
  });
}

void Exchanger::read(const Exchange &step, WordReader readWord) {
  Values identities;
  for (ReduceOp reduce : reduces)
    for (Value init : reduce.getInits())
      identities.push_back(emitter.evaluator.valueAt(init, nowhere));
  int64_t span = step.readerSpan(loop);
  Index own =
      placement.weighDigits(step.to, [&](const Digit &d) { return d.loop == loop ? d.step : 0; });

  partials = llvm::map_to_vector(llvm::seq(countOf(step.to.registers)), [&](int64_t number) {
    Index slot = slotOf(step, step.to, number);
    Partials parts;
    for (int64_t first = 0; first < step.parts; first += span) {
      Index part = own + first;
      Value valid = first + span > step.parts ? code.compare(ult, part, step.parts) : Value();
      if (valid)
        part = code.variable(code.make<arith::SelectOp>(valid, code.emit(part), code.emit(0)));
      Values words = llvm::map_to_vector(llvm::seq(numWords), [&](int64_t word) {
        return readWord(part, slot + word * step.slots);
      });
      parts.push_back(code.fromWords(words, ValueRange(identities).getTypes()));
      if (valid)
        parts.back() = select(valid, parts.back(), identities);
    }
    for (size_t half = llvm::bit_ceil(parts.size()) / 2; half > 0; parts.truncate(half), half /= 2)
      for (size_t index = half; index < parts.size(); ++index)
        parts[index - half] = combine(parts[index - half], parts[index]);
    return parts[0];
  });
}

/// Publishes this workgroup's part, and tells whether it was the last of its tile to do so.
Value Exchanger::arrive(const Exchange &step, Value &scratch) {
  KernelOp kernel = emitter.info.kernel;
  ImplicitLocOpBuilder host(kernel.getLoc(), kernel);
  auto sizeOf = [&](const Index &size) {
    return code.indices.emit(host, host.getLoc(), size, host.getIndexType());
  };
  Index tiles = countTiles(emitter.info, emitter.plan);
  auto type = MemRefType::get({ShapedType::kDynamic}, host.getI32Type());
  Value counters = code.parameter(CountersOp::create(host, type, sizeOf(tiles)));
  scratch = code.parameter(
      memref::AllocOp::create(host, type, sizeOf(tiles * (step.parts * numWords * step.slots))));

  write(step, scratch, placement.workgroup);
  Value flag = code.allocateShared(step.sharedBytes(numWords));
  gpu::BarrierOp::create(code);
  code.ifThen(code.compare(eq, placement.thread, 0), [&] {
    Value counter = code.address(counters, placement.tileNumber, 4);
    Value isLast = ArriveOp::create(code, code.getI1Type(), counter, code.word(step.parts));
    code.store(code.resize(isLast, code.getI32Type()), flag, 4);
  });
  gpu::BarrierOp::create(code);
  return code.resize(code.load(code.getI32Type(), flag, 4), code.getI1Type());
}

void Exchanger::run(ArrayRef<Exchange> steps, function_ref<void(const Partials &)> finish) {
  for (; !steps.empty(); steps = steps.drop_front()) {
    const Exchange &step = steps.front();
    auto loadWord = [&](Value memory, const Index &part, const Index &word) {
      return code.load(code.getI32Type(),
                       code.address(memory, part * (numWords * step.slots) + word, 4), 4);
    };
    switch (step.kind) {
    case Exchange::Kind::Shuffle:
      shuffle(step);
      break;
    case Exchange::Kind::Shared: {
      Value memory = code.allocateShared(step.sharedBytes(numWords));
      write(step, memory, placement.weighDigits(step.from, [&](const Digit &d) {
        return d.loop == loop ? d.step : 0;
      }));
      gpu::BarrierOp::create(code);
      read(step,
           [&](const Index &part, const Index &word) { return loadWord(memory, part, word); });
      break;
    }
    case Exchange::Kind::Cluster: {
      Value memory = code.allocateShared(step.sharedBytes(numWords));
      write(step, memory, 0);
      ClusterBarrierOp::create(code, /*relaxed=*/false);
      read(step, [&](const Index &part, const Index &word) -> Value {
        Value address = code.address(memory, word, 4);
        return ClusterLoadOp::create(code, code.getI32Type(), address,
                                     code.emit(part, code.getI32Type()));
      });
      break;
    }
    case Exchange::Kind::Global: {
      Value scratch;
      return code.ifThen(arrive(step, scratch), [&] {
        read(step, [&](const Index &part, const Index &word) {
          return loadWord(scratch, placement.tileNumber * step.parts + part, word);
        });
        run(steps.drop_front(), finish);
      });
    }
    }
  }
  finish(partials);
}

} // namespace

void emitExchanges(Emitter &emitter, ArrayRef<ReduceOp> reduces, Partials partials,
                   function_ref<void(const Partials &)> finish) {
  Exchanger(emitter, reduces, std::move(partials)).run(emitter.plan.exchanges, finish);
}

} // namespace warpfold
