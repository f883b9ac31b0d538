#include "Scratch.h"

using namespace mlir;
using enum arith::CmpIPredicate;
using Values = warpfold::CodeBuilder::Values;

namespace warpfold {
namespace {

/// Results that another sweep needs go to the whole cluster, and others to one workgroup each.
int64_t countReceivers(Emitter &emitter) {
  const Distribution &plan = emitter.plan;
  return emitter.info.numSweeps > 1 ? plan.schedule.cluster : countOf(plan.resultLayout().ranks);
}

class Exchanger {
public:
  Exchanger(Emitter &emitter, ArrayRef<ReduceOp> reduces, Partials partials)
      : emitter(emitter), code(emitter.code), placement(emitter.placement), reduces(reduces),
        loop(emitter.info.reductionLoop), numWords(countWords(reduces)),
        partials(std::move(partials)), nowhere(emitter.info.numLoops(), nullptr) {}

  void run(ArrayRef<Exchange> steps, function_ref<void(const Partials &)> finish);

private:
  using WordWriter = function_ref<void(Value word, const Index &at)>;

  Values combine(const Values &a, const Values &b);
  void shuffle(const Exchange &step);
  Index slotOf(const Exchange &step, const Layout &layout, int64_t number);
  Index ownPart(const Layout &layout) {
    return placement.weighDigits(layout,
                                 [&](const Digit &d) { return d.loop == loop ? d.step : 0; });
  }
  void forEachWord(const Exchange &step, const Index &part, WordWriter write);
  Indices wordsToRead(const Exchange &step);
  void combineWords(const Exchange &step, ValueRange words);
  void write(const Exchange &step, Value memory, const Index &part);
  void read(const Exchange &step, Value memory, const Index &first);
  Value isLast(const Exchange &step, Value earlier);
  void throughShared(const Exchange &step);
  void throughCluster(const Exchange &step, function_ref<void()> rest);
  void throughTags(const Exchange &step, function_ref<void()> rest);
  void throughFence(const Exchange &step, function_ref<void()> rest);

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

void Exchanger::shuffle(const Exchange &step) {
  int64_t distance = int64_t{1} << step.laneBit;
  auto trade = [&](const Values &kept, const Values &given) {
    return combine(kept, code.shuffle(given, gpu::ShuffleMode::XOR, code.word(distance),
                                      emitter.target.warpSize));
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
    Values kept = code.select(isUpper, *upper, *lower);
    return trade(kept, code.select(isUpper, *lower, *upper));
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

/// Memory holds, for each part, each word of every slot.
void Exchanger::forEachWord(const Exchange &step, const Index &part, WordWriter write) {
  for (auto [number, own] : llvm::enumerate(partials)) {
    Index slot = slotOf(step, step.from, static_cast<int64_t>(number));
    for (auto [index, word] : llvm::enumerate(code.toWords(own)))
      write(word, (part * numWords + static_cast<int64_t>(index)) * step.slots + slot);
  }
}

/// The words that this thread reads: for each register, each of its parts.
Indices Exchanger::wordsToRead(const Exchange &step) {
  int64_t span = step.readerSpan(loop);
  Indices words;
  for (int64_t number = 0; number < countOf(step.to.registers); ++number) {
    for (int64_t first = 0; first < step.parts; first += span) {
      Index part = ownPart(step.to) + first;
      if (first + span > step.parts) {
        Value own = code.emit(part), last = code.emit(step.parts - 1);
        part = code.variable(code.make<arith::MinUIOp>(own, last));
      }
      for (int64_t word = 0; word < numWords; ++word)
        words.push_back((part * numWords + word) * step.slots + slotOf(step, step.to, number));
    }
  }
  return words;
}

/// Combines the values of `wordsToRead`.
void Exchanger::combineWords(const Exchange &step, ValueRange words) {
  Values identities;
  for (ReduceOp reduce : reduces)
    for (Value init : reduce.getInits())
      identities.push_back(emitter.evaluator.valueAt(init, nowhere));
  int64_t span = step.readerSpan(loop);
  partials.resize(countOf(step.to.registers));
  for (Values &result : partials) {
    Partials parts;
    for (int64_t first = 0; first < step.parts; first += span, words = words.drop_front(numWords)) {
      parts.push_back(code.fromWords(words, ValueRange(identities).getTypes()));
      if (first + span > step.parts)
        parts.back() = code.select(code.compare(ult, ownPart(step.to) + first, step.parts),
                                   parts.back(), identities);
    }
    for (size_t half = llvm::bit_ceil(parts.size()) / 2; half > 0; parts.truncate(half), half /= 2)
      for (size_t index = half; index < parts.size(); ++index)
        parts[index - half] = combine(parts[index - half], parts[index]);
    result = parts[0];
  }
}

void Exchanger::write(const Exchange &step, Value memory, const Index &part) {
  code.ifThen(placement.isFirstCopy(step.from), [&] {
    forEachWord(step, part, [&](Value word, const Index &at) {
      code.store(word, code.address(memory, at, 4), 4);
    });
  });
}

void Exchanger::read(const Exchange &step, Value memory, const Index &first) {
  Values words;
  for (const Index &word : wordsToRead(step))
    words.push_back(code.load(code.getI32Type(), code.address(memory, first + word, 4), 4));
  combineWords(step, words);
}

void Exchanger::throughShared(const Exchange &step) {
  Value memory = code.allocateShared(step.sharedBytes(numWords));
  write(step, memory, ownPart(step.from));
  gpu::BarrierOp::create(code);
  read(step, memory, 0);
}

void Exchanger::throughCluster(const Exchange &step, function_ref<void()> rest) {
  Value mailbox = emitter.mailboxes.lookup(reduces.front());
  Value memory = code.address(mailbox, kWidestAccessBytes, 1);
  // Where all get the same, lanes that hold copies each serve another receiver.
  int64_t receivers = countReceivers(emitter), span = 1;
  Layout senders = step.from;
  for (Digit &digit : senders.lanes)
    if (digit.loop == Digit::kCopy && span < receivers && senders.ranks.empty())
      digit = {loop, 2, std::exchange(span, 2 * span)};
  Digits shares = step.from.registers;
  shares.append(step.from.ranks);
  Partials all = std::move(partials);
  code.ifThen(placement.isFirstCopy(senders), [&] {
    for (int64_t first = 0, count = countOf(step.from.registers); first < receivers;
         first += span) {
      partials = llvm::map_to_vector(llvm::seq(count), [&](int64_t number) {
        return all[numberAt(step.dealt, pointOf(shares, first * count + number, nowhere.size()))];
      });
      Value receiver = code.emit(ownPart(senders) + first, code.getI32Type());
      forEachWord(step, placement.rank, [&](Value word, const Index &at) {
        SendOp::create(code, word, code.address(memory, at, 4), mailbox, receiver);
      });
    }
  });
  AwaitMailboxOp::create(code, mailbox);
  bool allReceive = receivers == step.parts;
  code.ifThen(allReceive ? Value() : code.compare(ult, placement.rank, receivers), [&] {
    read(step, memory, 0);
    rest();
  });
}

/// Whether the count of earlier workgroups that thread 0 holds makes this one the last of its tile.
Value Exchanger::isLast(const Exchange &step, Value earlier) {
  return code.compare(eq, code.variable(broadcast(emitter, earlier)), step.parts - 1);
}

void Exchanger::throughFence(const Exchange &step, function_ref<void()> rest) {
  int64_t words = step.parts * numWords * step.slots;
  Value memory = allocateScratch(emitter, words, /*isZeroed=*/false);
  write(step, memory, placement.workgroup);
  gpu::BarrierOp::create(code);
  Value earlier = arrive(emitter, counterOfTile(emitter), step.parts, /*isRelaxed=*/false);
  code.ifThen(isLast(step, earlier), [&] {
    read(step, memory, placement.tileNumber * words);
    rest();
  });
}

/// The workgroup with the last ticket waits for the tags, since all the others have started. So no
/// atomic and no fence lies between the last part and the result.
void Exchanger::throughTags(const Exchange &step, function_ref<void()> rest) {
  int64_t words = step.parts * numWords * step.slots;
  TaggedWords memory(emitter, words, /*isOrdered=*/false);
  code.ifThen(placement.isFirstCopy(step.from), [&] {
    forEachWord(step, placement.rank,
                [&](Value word, const Index &at) { memory.put(word, memory.addressOf(at)); });
  });

  Values addresses;
  for (const Index &word : wordsToRead(step))
    addresses.push_back(memory.addressOf(word));
  auto look = [&](ValueRange) { return memory.look(addresses); };
  code.ifThen(isLast(step, emitter.ticket), [&] {
    Values seen = code.poll(
        look({}), [&](ValueRange own) { return inAnyLane(emitter, memory.isAnyMissing(own)); },
        look);
    combineWords(step, memory.untag(seen));
    rest();
    gpu::BarrierOp::create(code);
    code.ifThen(placement.isFirstCopy(step.to), [&] {
      for (Value address : addresses)
        memory.clear(address);
    });
  });
}

void Exchanger::run(ArrayRef<Exchange> steps, function_ref<void(const Partials &)> finish) {
  if (steps.empty())
    return finish(partials);
  const Exchange &step = steps.front();
  auto rest = [&] { run(steps.drop_front(), finish); };
  switch (step.kind) {
  case Exchange::Kind::Shuffle:
    shuffle(step);
    return rest();
  case Exchange::Kind::Shared:
    throughShared(step);
    return rest();
  case Exchange::Kind::Cluster:
    return throughCluster(step, rest);
  case Exchange::Kind::Tagged:
    return throughTags(step, rest);
  case Exchange::Kind::Fenced:
    return throughFence(step, rest);
  }
}

} // namespace

void openMailboxes(Emitter &emitter) {
  CodeBuilder &code = emitter.code;
  const Distribution &plan = emitter.plan;
  auto open = [&](Operation *op, int64_t words, int64_t receivers) {
    Value mailbox = emitter.mailboxes[op] = code.allocateShared(kWidestAccessBytes + 4 * words);
    code.ifThen(code.compare(eq, emitter.placement.thread, 0),
                [&] { OpenMailboxOp::create(code, mailbox); });
    Value receives = code.compare(ult, emitter.placement.rank, receivers);
    Value bytes = code.word(4 * words);
    emitter.expectedBytes.emplace_back(mailbox,
                                       code.make<arith::SelectOp>(receives, bytes, code.word(0)));
  };
  const Exchange &step = *llvm::find_if(
      plan.exchanges, [](const Exchange &e) { return e.kind == Exchange::Kind::Cluster; });
  for (int sweep = 0; sweep < emitter.info.numSweeps; ++sweep)
    if (SmallVector<ReduceOp> reduces = emitter.info.reducesIn(sweep); !reduces.empty())
      open(reduces.front(), step.parts * step.slots * countWords(reduces), countReceivers(emitter));
  for (PrefixOp prefix : emitter.info.prefixes)
    open(prefix, plan.groups * plan.rows() * countWords(prefix.getResultTypes()), plan.groups);
  if (auto compact = dyn_cast_or_null<CompactOp>(emitter.info.counting))
    open(compact, plan.groups * countWords(emitter.countTypeOf(compact)), plan.groups);
  ClusterArriveOp::create(code);
}

void joinCluster(Emitter &emitter) {
  CodeBuilder &code = emitter.code;
  ClusterWaitOp::create(code);
  code.ifThen(code.compare(eq, emitter.placement.thread, 0), [&] {
    for (auto [mailbox, bytes] : emitter.expectedBytes)
      ExpectBytesOp::create(code, mailbox, bytes);
  });
}

void emitExchanges(Emitter &emitter, ArrayRef<ReduceOp> reduces, Partials partials,
                   function_ref<void(const Partials &)> finish) {
  Exchanger(emitter, reduces, std::move(partials)).run(emitter.plan.exchanges, finish);
}

} // namespace warpfold
