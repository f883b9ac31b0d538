// What each GPU instruction does, written from the vendors' ISA guides.
#include "Instructions.h"

#include "warpfold/Runtime/ElementType.h"

#include <algorithm>
#include <atomic>
#include <cmath>

namespace warpfold::simulator {
namespace {

void nothing(Call &) {}
void threadId(Call &call) { call.give(call.thread.index); }
void workgroupId(Call &call) { call.give(call.thread.workgroup->index); }
void zero(Call &call) { call.give(uint32_t{0}); }
void barrier(Call &call) { call.pause(Stop::Barrier); }
void warpBarrier(Call &call) { call.pause(Stop::Exchange); }
void clusterBarrier(Call &call) { call.pause(Stop::ClusterBarrier); }
void releaseNext(Call &call) { call.thread.workgroup->hasReleased = true; }

void awaitPrevious(Call &call) { call.thread.hasWaited = true; }

// Memory.

template <typename T>
T &global(Call &call, Access access) {
  T *address = call.take<T *>();
  call.thread.checkGlobal(reinterpret_cast<uint64_t>(address), sizeof(T), sizeof(T), access);
  return *address;
}

template <typename T, typename Register = T>
void load(Call &call) {
  call.give(Register{global<T>(call, Access::Read)});
}

void atomicIncrement(Call &call) {
  std::atomic_ref counter(global<uint32_t>(call, Access::Write));
  uint32_t limit = call.take<uint32_t>(), old = counter.load();
  while (!counter.compare_exchange_weak(old, old >= limit ? 0 : old + 1)) {
  }
  call.give(old);
}

/// Poisons the destination at once, because the real copy may land at any time before the wait.
void copyAsync(Call &call) {
  Thread &thread = call.thread;
  using Bytes = decltype(Thread::Copy::bytes);
  auto *to = call.take<std::byte *>();
  thread.checkShared(reinterpret_cast<uint64_t>(to), sizeof(Bytes), sizeof(Bytes), Access::Write);
  thread.copies.push_back({to, global<Bytes>(call, Access::Read), thread.committedGroups});
  std::fill_n(to, sizeof(Bytes), Cluster::kPoison);
}

void commitCopies(Call &call) { ++call.thread.committedGroups; }

void awaitCopies(Call &call) {
  Thread &thread = call.thread;
  auto pending = call.take<uint32_t>();
  auto copy = thread.copies.begin();
  for (; copy != thread.copies.end() && copy->group + pending < thread.committedGroups; ++copy)
    std::ranges::copy(copy->bytes, copy->to);
  thread.copies.erase(thread.copies.begin(), copy);
}

void mapAddress(Call &call) {
  Thread &thread = call.thread;
  auto address = call.take<uint64_t>();
  auto rank = call.take<uint32_t>();
  std::vector<Workgroup> &workgroups = thread.cluster->workgroups;
  if (rank >= workgroups.size())
    thread.fail("names rank ", rank, " in a cluster of ", workgroups.size());
  thread.checkShared(address, 1, 1, Access::Read);
  call.give(address + (workgroups[rank].shared - thread.workgroup->shared));
}

/// What the simulator keeps in the 8 bytes of an `mbarrier`.
struct Mailbox {
  static constexpr uint32_t kOpen = 1, kExpecting = 2;

  uint32_t state;
  int32_t missingBytes;
};

Mailbox &ownMailbox(Call &call) {
  auto *mailbox = call.take<Mailbox *>();
  call.thread.checkShared(reinterpret_cast<uint64_t>(mailbox), sizeof(Mailbox), sizeof(Mailbox),
                          Access::Write);
  return *mailbox;
}

void openMailbox(Call &call) { ownMailbox(call) = {Mailbox::kOpen, 0}; }

void expectBytes(Call &call) {
  Mailbox &mailbox = ownMailbox(call);
  if (std::exchange(mailbox.state, Mailbox::kExpecting) != Mailbox::kOpen)
    call.thread.fail("expects bytes twice, or at a mailbox that is not open");
  mailbox.missingBytes += call.take<int32_t>();
}

void send(Call &call) {
  auto *address = call.take<uint32_t *>();
  auto word = call.take<uint32_t>();
  auto *mailbox = call.take<Mailbox *>();
  call.thread.checkClusterShared(reinterpret_cast<uint64_t>(address), sizeof(word), sizeof(word),
                                 Access::Write);
  call.thread.checkClusterShared(reinterpret_cast<uint64_t>(mailbox), sizeof(Mailbox),
                                 sizeof(Mailbox), Access::Write);
  if (mailbox->state != Mailbox::kOpen && mailbox->state != Mailbox::kExpecting)
    call.thread.fail("sends to a mailbox that may not be open yet");
  *address = word;
  mailbox->missingBytes -= sizeof(word);
}

/// Once the whole cluster is here, all that will be sent has been.
void awaitMailbox(Call &call) {
  Mailbox &mailbox = ownMailbox(call);
  call.pause(Stop::ClusterBarrier);
  if (mailbox.state != Mailbox::kExpecting || mailbox.missingBytes != 0)
    call.thread.fail("waits for ever at a mailbox that did not get the bytes it expects");
}

// Exchanges between lanes.

/// Gives every lane's value.
const uint32_t *share(Call &call, uint32_t value) {
  uint32_t *words = call.thread.nextTray().words[0];
  words[call.thread.lane] = value;
  call.pause(Stop::Exchange);
  return words;
}

template <typename Lanes>
void ballot(Call &call) {
  const uint32_t *bits = share(call, call.take<uint8_t>() & 1);
  Lanes lanes = 0;
  for (uint32_t lane = 0; lane < call.thread.cluster->grid.warpSize; ++lane)
    lanes |= Lanes{bits[lane]} << lane;
  call.give(lanes);
}

void vote(Call &call) {
  if (call.take<uint32_t>() != ~0U)
    call.thread.fail("votes within part of a warp, which the simulator does not model");
  ballot<uint32_t>(call);
}

enum class Shuffle { Up, Down, Butterfly, Index };

template <Shuffle Mode>
void shuffle(Call &call) {
  if (call.take<uint32_t>() != ~0U)
    call.thread.fail("shuffles within part of a warp, which the simulator does not model");
  const uint32_t *values = share(call, call.take<uint32_t>());
  int lane = static_cast<int>(call.thread.lane), b = call.take<int>() & 31, c = call.take<int>();
  int segment = (c >> 8) & 31, first = lane & segment, bound = first | (c & 31 & ~segment);
  int source = Mode == Shuffle::Up          ? lane - b
               : Mode == Shuffle::Down      ? lane + b
               : Mode == Shuffle::Butterfly ? lane ^ b
                                            : first | (b & ~segment);
  bool isInRange = Mode == Shuffle::Up ? source >= bound : source <= bound;
  call.give(values[isInRange ? source : lane]);
}

void dpp(Call &call) {
  auto old = call.take<uint32_t>();
  const uint32_t *values = share(call, call.take<uint32_t>());
  auto [control, rowMask, bankMask] = call.take<std::array<uint32_t, 3>>();
  uint32_t lane = call.thread.lane, row = lane & ~15U, source = 0;
  if (control < 0x100) // quad_perm
    source = (lane & ~3U) + (control >> 2 * (lane & 3) & 3);
  else if (control > 0x120 && control < 0x130) // row_ror
    source = row + ((lane - control) & 15);
  else if (control == 0x141) // row_half_mirror
    source = (lane & ~7U) + 7 - (lane & 7);
  else
    call.thread.fail("uses DPP control ", control, ", which the simulator does not model");
  bool isEnabled = (rowMask >> (lane / 16) & 1) && (bankMask >> (lane / 4 % 4) & 1);
  call.give(isEnabled ? values[source] : old);
}

void swizzle(Call &call) {
  const uint32_t *values = share(call, call.take<uint32_t>());
  uint32_t pattern = call.take<uint32_t>(), lane = call.thread.lane;
  if (pattern & 0x8000)
    call.thread.fail("uses swizzle pattern ", pattern, ", which the simulator does not model");
  uint32_t source = ((lane & pattern) | pattern >> 5) ^ pattern >> 10;
  call.give(values[(lane & 32) | (source & 31)]);
}

void backwardPermute(Call &call) {
  uint32_t source = call.take<uint32_t>() / 4 % call.thread.cluster->grid.warpSize;
  call.give(share(call, call.take<uint32_t>())[source]);
}

template <typename Bits>
void readLane(Call &call) {
  const uint32_t *values = share(call, call.take<Bits>());
  call.give(values[call.take<uint32_t>() % call.thread.cluster->grid.warpSize]);
}

void readWideLane(Call &call) {
  auto &[low, high] = call.thread.nextTray().words;
  low[call.thread.lane] = call.take<uint32_t>();
  high[call.thread.lane] = call.take<uint32_t>();
  call.pause(Stop::Exchange);
  uint32_t source = call.take<uint32_t>() % call.thread.cluster->grid.warpSize;
  call.give(std::array{low[source], high[source]});
}

/// Each lane reads the opposite row, at the place that its nibble of the selectors names.
void permlaneX16(Call &call) {
  call.take<uint32_t>();
  const uint32_t *values = share(call, call.take<uint32_t>());
  uint32_t lane = call.thread.lane;
  call.give(values[((lane ^ 16) & ~15U) + (call.take<uint64_t>() >> 4 * (lane & 15) & 15)]);
}

/// Swaps the odd blocks of the first operand with the even blocks of the second.
template <uint32_t Block>
void permlaneSwap(Call &call) {
  auto &[first, second] = call.thread.nextTray().words;
  uint32_t lane = call.thread.lane;
  first[lane] = call.take<uint32_t>();
  second[lane] = call.take<uint32_t>();
  call.pause(Stop::Exchange);
  call.give(lane & Block ? std::array{second[lane - Block], second[lane]}
                         : std::array{first[lane], first[lane + Block]});
}

// Arithmetic. The hardware's approximations are rounded correctly here.

template <auto Function>
void approximate(Call &call) {
  call.give(flush(static_cast<float>(Function(flush(call.take<float>())))));
}

void divide(Call &call) {
  auto [x, y] = call.take<std::array<float, 2>>();
  call.give(x / y);
}

void logicAnd(Call &call) {
  auto [a, b] = call.take<std::array<uint32_t, 2>>();
  call.give(a & b);
}

void logic3(Call &call) {
  auto [a, b, c, table] = call.take<std::array<uint32_t, 4>>();
  uint32_t result = 0;
  for (uint32_t row = 0; row < 8; ++row)
    if (table >> row & 1)
      result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  call.give(result);
}

/// NVIDIA's takes the low word first and a nibble for each choice; AMD's the high word and a byte.
template <unsigned ChoiceBits>
void permuteBytes(Call &call) {
  auto bytes = call.take<std::array<uint8_t, 8>>();
  auto choices = call.take<uint32_t>();
  std::array<uint8_t, 4> result;
  for (uint8_t &byte : result) {
    uint32_t choice = choices % (1 << ChoiceBits);
    if (choice > 7)
      call.thread.fail("picks byte ", choice, ", which the simulator does not model");
    byte = bytes[ChoiceBits == 4 ? choice : choice ^ 4];
    choices >>= ChoiceBits;
  }
  call.give(result);
}

template <ElementType From>
void widenToHalves(Call &call) {
  auto [low, high] = call.take<std::array<uint8_t, 2>>();
  static const auto halves = [] {
    std::array<uint16_t, 256> table;
    for (size_t code = 0; code < table.size(); ++code)
      table[code] = encode(ElementType::F16, decode(From, code));
    return table;
  }();
  call.give(std::array{halves[low], halves[high]});
}

/// The same opcode reads another encoding on gfx942.
template <ElementType Ocp, ElementType Fnuz>
void widenToFloats(Call &call) {
  auto word = call.take<uint32_t>();
  word >>= call.take<uint8_t>() & 1 ? 16 : 0;
  ElementType from = call.thread.cluster->grid.chip == "gfx942" ? Fnuz : Ocp;
  call.give(std::array{static_cast<float>(decode(from, word & 255)),
                       static_cast<float>(decode(from, word >> 8 & 255))});
}

InstructionTable makeTable() {
  using enum ElementType;
  Instruction exp2 = instruction<approximate<[](double x) { return std::exp2(x); }>>;
  Instruction log2 = instruction<approximate<[](double x) { return std::log2(x); }>>;
  Instruction rsqrt = instruction<approximate<[](double x) { return 1 / std::sqrt(x); }>>;
  Instruction reciprocal = instruction<approximate<[](double x) { return 1 / x; }>>;
  InstructionTable table = {
      {"llvm.nvvm.read.ptx.sreg.tid.x", instruction<threadId>},
      {"llvm.nvvm.read.ptx.sreg.ctaid.x", instruction<workgroupId>},
      {"llvm.nvvm.read.ptx.sreg.ctaid.y", instruction<zero>},
      {"llvm.nvvm.barrier.cta.sync.aligned.all", instruction<barrier>},
      {"llvm.nvvm.bar.warp.sync", instruction<warpBarrier>},
      {"llvm.nvvm.barrier.cluster.arrive.relaxed.aligned", instruction<nothing>},
      {"llvm.nvvm.barrier.cluster.wait.aligned", instruction<clusterBarrier>},
      {"llvm.nvvm.mapa.shared.cluster", instruction<mapAddress>},
      {"llvm.nvvm.shfl.sync.up.i32", instruction<shuffle<Shuffle::Up>>},
      {"llvm.nvvm.shfl.sync.down.i32", instruction<shuffle<Shuffle::Down>>},
      {"llvm.nvvm.shfl.sync.bfly.i32", instruction<shuffle<Shuffle::Butterfly>>},
      {"llvm.nvvm.shfl.sync.idx.i32", instruction<shuffle<Shuffle::Index>>},
      {"llvm.nvvm.vote.ballot.sync", instruction<vote>},
      {"llvm.nvvm.ex2.approx.ftz.f32", exp2},
      {"llvm.nvvm.lg2.approx.ftz.f", log2},
      {"llvm.nvvm.rsqrt.approx.ftz.f", rsqrt},
      {"llvm.nvvm.rcp.approx.ftz.f", reciprocal},
      {"llvm.nvvm.div.full", instruction<divide>},
      {"llvm.nvvm.prmt", instruction<permuteBytes<4>>},
      {"and.b32", instruction<logicAnd>},
      {"lop3.b32", instruction<logic3>},
      {"llvm.nvvm.e4m3x2.to.f16x2.rn", instruction<widenToHalves<F8E4M3FN>>},
      {"llvm.nvvm.e5m2x2.to.f16x2.rn", instruction<widenToHalves<F8E5M2>>},
      {"ld.global.L1::no_allocate.L2::128B.u8", instruction<load<uint8_t, uint16_t>>},
      {"ld.global.L1::no_allocate.L2::128B.b16", instruction<load<uint16_t>>},
      {"ld.global.L1::no_allocate.L2::128B.b32", instruction<load<uint32_t>>},
      {"ld.global.L1::no_allocate.L2::128B.v2.b32", instruction<load<std::array<uint32_t, 2>>>},
      {"ld.global.L1::no_allocate.L2::128B.v4.b32", instruction<load<std::array<uint32_t, 4>>>},
      {"prefetch.global.L2", instruction<nothing>},
      {"atom.acq_rel.gpu.global.inc.u32", instruction<atomicIncrement>},
      {"atom.relaxed.gpu.global.inc.u32", instruction<atomicIncrement>},
      {"mbarrier.init.shared::cta.b64", instruction<openMailbox>},
      {"mbarrier.arrive.expect_tx.shared::cta.b64", instruction<expectBytes>},
      {"fence.mbarrier_init.release.cluster", instruction<nothing>},
      {"st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32", instruction<send>},
      {"mbarrier.try_wait.parity.shared::cta.b64", instruction<awaitMailbox>},
      {"cp.async.cg.shared.global.L2::128B", instruction<copyAsync>},
      {"fence.proxy.async.shared::cta", instruction<nothing>},
      {"wgmma.fence.sync.aligned", instruction<nothing>},
      {"wgmma.commit_group.sync.aligned", instruction<nothing>},
      {"wgmma.wait_group.sync.aligned", instruction<nothing>},
      {"cp.async.commit_group", instruction<commitCopies>},
      {"cp.async.wait_group", instruction<awaitCopies>},
      {"griddepcontrol.launch_dependents", instruction<releaseNext>},
      {"griddepcontrol.wait", instruction<awaitPrevious>},

      {"llvm.amdgcn.workitem.id.x", instruction<threadId>},
      {"llvm.amdgcn.workgroup.id.x", instruction<workgroupId>},
      {"llvm.amdgcn.s.barrier", instruction<barrier>},
      {"llvm.amdgcn.wave.barrier", instruction<warpBarrier>},
      {"llvm.amdgcn.s.waitcnt", instruction<nothing>},
      {"llvm.amdgcn.update.dpp.i32", instruction<dpp>},
      {"llvm.amdgcn.ballot.i32", instruction<ballot<uint32_t>>},
      {"llvm.amdgcn.ballot.i64", instruction<ballot<uint64_t>>},
      {"llvm.amdgcn.ds.swizzle", instruction<swizzle>},
      {"llvm.amdgcn.ds.bpermute", instruction<backwardPermute>},
      {"llvm.amdgcn.permlanex16.i32", instruction<permlaneX16>},
      {"llvm.amdgcn.permlane16.swap", instruction<permlaneSwap<16>>},
      {"llvm.amdgcn.permlane32.swap", instruction<permlaneSwap<32>>},
      {"llvm.amdgcn.perm", instruction<permuteBytes<8>>},
      {"llvm.amdgcn.exp2.f32", exp2},
      {"llvm.amdgcn.log.f32", log2},
      {"llvm.amdgcn.rsq.f32", rsqrt},
      {"llvm.amdgcn.rcp.f32", reciprocal},
      {"llvm.amdgcn.cvt.pk.f32.fp8", instruction<widenToFloats<F8E4M3FN, F8E4M3FNUZ>>},
      {"llvm.amdgcn.cvt.pk.f32.bf8", instruction<widenToFloats<F8E5M2, F8E5M2FNUZ>>},
  };
  // LLVM moves casts through this one.
  for (const char *type : {"i32", "f32", "v2i16", "v2f16", "v2bf16"})
    table[concat("llvm.amdgcn.readlane.", type)] = instruction<readLane<uint32_t>>;
  for (const char *type : {"i1", "i8"})
    table[concat("llvm.amdgcn.readlane.", type)] = instruction<readLane<uint8_t>>;
  for (const char *type : {"i16", "f16", "bf16"})
    table[concat("llvm.amdgcn.readlane.", type)] = instruction<readLane<uint16_t>>;
  for (const char *type : {"i64", "f64", "v2i32", "v2f32", "v4i16", "v4f16", "v4bf16"})
    table[concat("llvm.amdgcn.readlane.", type)] = instruction<readWideLane>;
  addMatrixInstructions(table);
  return table;
}

} // namespace

Instruction findInstruction(llvm::StringRef name) {
  static const InstructionTable table = makeTable();
  return table.lookup(name);
}

} // namespace warpfold::simulator
