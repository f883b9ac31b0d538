#include "Emitter.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using enum arith::CmpIPredicate;

namespace warpfold {
namespace {

constexpr double kCachedBytes = 16 << 20;

Value readChunk(CodeBuilder &code, const LoadPlan &load, Type type, Value address) {
  return load.isStreamed ? StreamLoadOp::create(code, type, address)
                         : code.load(type, address, bytesOfChunk(type));
}

/// Whether the address of a load is known before the sweep's other loads have arrived.
bool isPredictable(KernelInfo &info, const Access &access) {
  return llvm::none_of(cast<LoadOp>(access.op).getIndices(), [&](Value index) {
    return index.getDefiningOp() && !info.sweptLoadsBehind(index.getDefiningOp()).empty();
  });
}

} // namespace

void fetch(Emitter &emitter, const LoadPlan &load, ArrayRef<Site> sites) {
  SmallVector<Site> missing = llvm::filter_to_vector(
      sites, [&](const Site &site) { return !emitter.evaluator.hasPiece(*load.access, site); });
  auto read = [&](Type type, Value address) {
    return readChunk(emitter.code, load, type, address);
  };
  Evaluator &evaluator = emitter.evaluator;
  if (!emitter.plan.straddlesEnd(emitter.info, *load.access))
    return evaluator.setPieces(*load.access, missing, evaluator.readChunks(load, missing, read));
  Index end = (emitter.placement.rank + 1) * emitter.plan.tile.back();
  Value isWhole = emitter.code.compare(ule, end, emitter.info.extents.back());
  evaluator.setPieces(*load.access, missing,
                      evaluator.readStraddling(load, missing, isWhole, read));
}

Loader::Loader(Emitter &emitter, int sweep)
    : emitter(emitter), code(emitter.code), plan(emitter.plan) {
  for (const LoadPlan &load : plan.loads[sweep]) {
    // A single element is read where it is used, and an index from a scan is not known in time.
    if (!isPredictable(emitter.info, *load.access)) {
      if (load.chunkBytes > load.access->elementBytes && !emitter.info.keepsOrder())
        gathers.push_back({&load, Route::Direct});
      continue;
    }
    streams.push_back({&load, !load.isAhead         ? Route::Direct
                              : plan.usesRing(load) ? Route::Ring
                                                    : Route::Registers});
    hasRing |= streams.back().route == Route::Ring;
    hasStretches |= load.stretch.has_value();
  }
}

SmallVector<Site> Loader::sitesOf(const Stream &stream, const Index &trip) {
  SmallVector<Site> sites = emitter.placement.sitesOf(stream.load->layout, trip);
  // The matrix unit gets zeros for rows and columns that no thread has.
  if (plan.unit)
    llvm::erase_if(sites, [](const Site &site) { return isIdle(ArrayRef(site).drop_back()); });
  return emitter.evaluator.distinctSites(*stream.load->access, sites);
}

void Loader::ifTripExists(const Index &trip, function_ref<void(const Index &)> fill) {
  const Index &trips = emitter.placement.trips;
  code.ifThen(code.compare(ult, trip, trips), [&] { fill(code.opaque(trip, trips)); });
}

CodeBuilder::Values Loader::fetchAhead(Stream &stream, const Index &trip) {
  CodeBuilder::Values chunks;
  SmallVector<Piece> pieces = emitter.evaluator.readChunks(
      *stream.load, sitesOf(stream, trip), [&](Type type, Value address) {
        return chunks.emplace_back(readChunk(code, *stream.load, type, address));
      });
  stream.uses = llvm::map_to_vector(pieces, [&](const Piece &piece) {
    return std::pair<size_t, int64_t>(llvm::find(chunks, piece.chunk) - chunks.begin(),
                                      piece.element);
  });
  return chunks;
}

Value Loader::stageOf(const Stream &stream, const Index &stage) {
  const Stream &owner = *llvm::find_if(streams, [&](const Stream &other) {
    return &other == &stream || other.load->sharesStretchWith(*stream.load);
  });
  return code.address(owner.ring, stage * owner.load->ringBytes, 1);
}

/// Each thread reads back only what it copied itself, so these slots need no barrier.
Value Loader::ringSlot(const Stream &stream, const Index &stage, int64_t chunk) {
  return code.address(stageOf(stream, stage), emitter.placement.thread + chunk * plan.threads,
                      kWidestAccessBytes);
}

void Loader::copyTile(const Stream &stream, const Index &trip, const Index &stage) {
  if (stream.load->ringBytes == 0)
    return;
  ifTripExists(trip, [&](const Index &known) {
    if (stream.load->stretch)
      return copyStretches(emitter, *stream.load, known, stageOf(stream, stage));
    SmallVector<Site> sites = sitesOf(stream, known);
    CodeBuilder::Values sources;
    SmallVector<Piece> pieces =
        emitter.evaluator.readChunks(*stream.load, sites, [&](Type type, Value address) {
          if (bytesOfChunk(type) == kWidestAccessBytes && std::ssize(sources) < stream.load->chunks)
            sources.push_back(address);
          return address;
        });
    for (int64_t chunk = 0; chunk < std::ssize(sources); ++chunk) {
      const Site &site =
          sites[llvm::find_if(pieces,
                              [&](const Piece &piece) { return piece.chunk == sources[chunk]; }) -
                pieces.begin()];
      // Past the end all lanes would copy the last chunk, and L2 would serve them one at a time.
      code.ifThen(plan.rowAlignment == 1 ? site.back()->valid : Value(), [&] {
        CopyAsyncOp::create(code, sources[chunk], ringSlot(stream, stage, chunk));
      });
    }
  });
}

void Loader::startStreams(bool onlyConstant) {
  auto isDue = [&](const Stream &stream) {
    const Access &access = *stream.load->access;
    return !stream.isStarted &&
           (!onlyConstant || (isConstantBuffer(access.buffer) && !access.isGathered));
  };
  // A tile's copies are one group, so all streams of the ring start together.
  auto ring =
      llvm::make_filter_range(streams, [](const Stream &s) { return s.route == Route::Ring; });
  if (hasRing && llvm::all_of(ring, isDue)) {
    for (Stream &stream : ring) {
      stream.isStarted = true;
      if (stream.load->ringBytes > 0)
        stream.ring = code.allocateShared(plan.schedule.pipeline * stream.load->ringBytes);
    }
    code.loop(0, plan.schedule.pipeline, {}, [&](const Index &stage, ValueRange) {
      for (const Stream &stream : ring)
        copyTile(stream, stage, stage);
      CommitCopiesOp::create(code);
      return CodeBuilder::Values();
    });
  }
  for (Stream &stream : streams) {
    if (!isDue(stream) || stream.route == Route::Ring ||
        (stream.route == Route::Direct && plan.hasLoop))
      continue;
    stream.isStarted = true;
    if (stream.route == Route::Registers)
      stream.chunks = fetchAhead(stream, code.opaque(0, emitter.placement.trips));
    else
      fetch(emitter, *stream.load, sitesOf(stream, 0));
  }
}

void Loader::prefetch(const Stream &stream, int64_t first, int64_t end) {
  auto tile = [&](const Index &trip) {
    SmallVector<Site> sites = sitesOf(stream, trip);
    // Clamped one by one, a vector's elements would each count as a chunk.
    if (const LoadPlan &load = *stream.load; plan.straddlesEnd(emitter.info, *load.access))
      llvm::erase_if(sites, [&](const Site &site) {
        return site.back()->position.constantPart() * load.access->elementBytes % load.chunkBytes !=
               0;
      });
    emitter.evaluator.readChunks(*stream.load, sites, [&](Type, Value address) {
      PrefetchOp::create(code, address);
      return address;
    });
  };
  if (std::optional<int64_t> trips = emitter.placement.trips.asConstant())
    end = std::min(end, *trips);
  if (first >= end)
    return;
  if (!plan.hasLoop)
    return tile(0);
  code.loop(first, end, {}, [&](const Index &trip, ValueRange) {
    ifTripExists(trip, tile);
    return CodeBuilder::Values();
  });
}

void Loader::startEarly(int64_t residentWorkgroups) {
  if (!plan.looksBack)
    startStreams(/*onlyConstant=*/true);
  if (plan.schedule.prefetch == 0)
    return;
  // Only the first wave can be running before the previous kernel ends. But every workgroup of a
  // look-back waits for its ticket, and meanwhile fetches a tile that it or a neighbour will get.
  const Index &workgroup = emitter.placement.workgroup;
  bool allWait = plan.looksBack || code.indices.isInRange(workgroup, residentWorkgroups);
  code.ifThen(allWait ? Value() : code.compare(ult, workgroup, residentWorkgroups),
              [&] { prefetchStreams(); });
}

void Loader::prefetchStreams() {
  for (const Stream &stream : streams) {
    const Access &access = *stream.load->access;
    int64_t loaded = !stream.isStarted             ? 0
                     : stream.route == Route::Ring ? plan.schedule.pipeline
                                                   : 1;
    // A small temporary was just written, and so is in L2 already.
    bool isCached = access.buffer.getDefiningOp<memref::AllocOp>() &&
                    emitter.info.estimateBytes(access) < kCachedBytes;
    if (!access.isGathered && !isCached)
      prefetch(stream, loaded, plan.schedule.prefetch);
  }
}

CodeBuilder::Values Loader::start() {
  startStreams(/*onlyConstant=*/false);
  CodeBuilder::Values carried;
  for (const Stream &stream : streams)
    llvm::append_range(carried, stream.chunks);
  return carried;
}

void Loader::beginTrip(const Index &trip, ValueRange carried) {
  ValueRange rest = carried;
  for (const Stream &stream : streams) {
    if (stream.route == Route::Direct)
      fetch(emitter, *stream.load, sitesOf(stream, trip));
    if (stream.route != Route::Registers)
      continue;
    auto pieces = llvm::map_to_vector(stream.uses,
                                      [&](auto use) { return Piece{rest[use.first], use.second}; });
    emitter.evaluator.setPieces(*stream.load->access, sitesOf(stream, trip), pieces);
    rest = rest.drop_front(stream.chunks.size());
  }

  if (hasRing)
    AwaitCopiesOp::create(code, plan.schedule.pipeline - 1);
  if (hasStretches)
    WarpBarrierOp::create(code);
  for (const Stream &stream : streams) {
    if (stream.load->stretch)
      readStretches(emitter, *stream.load, trip,
                    stageOf(stream, code.indices.mod(trip, plan.schedule.pipeline)));
    if (stream.route != Route::Ring || stream.load->stretch)
      continue;
    int64_t chunk = 0;
    SmallVector<Site> sites = sitesOf(stream, trip);
    SmallVector<Piece> pieces =
        emitter.evaluator.readChunks(*stream.load, sites, [&](Type type, Value address) {
          if (bytesOfChunk(type) == kWidestAccessBytes && chunk < stream.load->chunks)
            address = ringSlot(stream, code.indices.mod(trip, plan.schedule.pipeline), chunk++);
          return code.load(type, address, bytesOfChunk(type));
        });
    emitter.evaluator.setPieces(*stream.load->access, sites, pieces);
  }
  for (const Stream &stream : gathers)
    fetch(emitter, *stream.load, sitesOf(stream, trip));
}

CodeBuilder::Values Loader::loadAhead(const Index &trip, ValueRange carried) {
  if (carried.empty())
    return {};
  const Index &trips = emitter.placement.trips;
  return code.computeIf(code.compare(ult, trip + 1, trips), CodeBuilder::Values(carried), [&] {
    Index following = code.opaque(trip + 1, trips);
    CodeBuilder::Values chunks;
    for (Stream &stream : streams)
      if (stream.route == Route::Registers)
        llvm::append_range(chunks, fetchAhead(stream, following));
    return chunks;
  });
}

void Loader::endTrip(const Index &trip) {
  if (!hasRing)
    return;
  if (hasStretches)
    WarpBarrierOp::create(code);
  for (const Stream &stream : streams)
    if (stream.route == Route::Ring)
      copyTile(stream, trip + plan.schedule.pipeline,
               code.indices.mod(trip, plan.schedule.pipeline));
  CommitCopiesOp::create(code);
}

} // namespace warpfold
