#include "Evaluator.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/MapVector.h"

#include <set>

using namespace mlir;

namespace warpfold {
namespace {

Type chunkType(Builder &builder, int64_t bytes) {
  if (bytes <= 4)
    return builder.getIntegerType(8 * bytes);
  return VectorType::get(bytes / 4, builder.getI32Type());
}

/// Where the aligned chunk of `width` elements around `offset` starts, if that can be known.
std::optional<Index> chunkStart(const Index &offset, int64_t width) {
  Index start = offset - llvm::mod(offset.constantPart(), width);
  return start.divisor() % width == 0 ? std::optional(start) : std::nullopt;
}

} // namespace

int64_t bytesOfChunk(Type chunk) {
  auto vector = dyn_cast<VectorType>(chunk);
  return vector ? 4 * vector.getNumElements() : chunk.getIntOrFloatBitWidth() / 8;
}

SmallVector<Site> Evaluator::distinctSites(const Access &load, ArrayRef<Site> sites) {
  std::set<Key> seen;
  SmallVector<Site> distinct;
  for (const Site &site : sites)
    if (seen.insert(keyOf(load.op->getResult(0), site)).second)
      distinct.push_back(site);
  return distinct;
}

SmallVector<Piece> Evaluator::readChunks(const LoadPlan &load, ArrayRef<Site> sites,
                                         ChunkReader read) {
  auto offsets =
      llvm::map_to_vector(sites, [&](const Site &site) { return offsetAt(load.access->op, site); });
  return readChunks(load, code.parameter(load.access->buffer), offsets, read);
}

SmallVector<Piece> Evaluator::readChunks(const LoadPlan &load, Value memory,
                                         ArrayRef<Index> offsets, ChunkReader read) {
  const Access &access = *load.access;
  std::map<std::pair<Index, int64_t>, Value> chunks;
  return llvm::map_to_vector(offsets, [&](const Index &offset) {
    int64_t width = load.chunkBytes / access.elementBytes;
    while (!chunkStart(offset, width))
      width /= 2;
    Index start = offset - llvm::mod(offset.constantPart(), width);
    auto [chunk, isNew] = chunks.try_emplace({start, width});
    if (isNew)
      chunk->second = read(chunkType(code, width * access.elementBytes),
                           code.address(memory, start, access.elementBytes));
    return Piece{chunk->second, (offset - start).constantPart()};
  });
}

Index Evaluator::unclampedOffsetAt(const Access &access, const Site &site) {
  Coordinate unclamped{site.back()->position};
  Site moved = site;
  moved.back() = &unclamped;
  return offsetAt(access.op, moved);
}

SmallVector<Piece> Evaluator::readStraddling(const LoadPlan &load, ArrayRef<Site> sites,
                                             Value isWholeTile, ChunkReader read) {
  const Access &access = *load.access;
  Value memory = code.parameter(access.buffer);
  auto offsets =
      llvm::map_to_vector(sites, [&](const Site &site) { return unclampedOffsetAt(access, site); });
  SmallVector<Piece> found =
      readChunks(load, memory, offsets, [](Type, Value address) { return address; });
  int64_t width = load.chunkBytes / access.elementBytes;
  llvm::MapVector<Value, SmallVector<const Site *>> parts;
  for (auto [site, piece] : llvm::zip(sites, found))
    parts.try_emplace(piece.chunk, width).first->second[piece.element] = &site;

  Type type = chunkType(code, load.chunkBytes),
       element = code.getIntegerType(8 * access.elementBytes);
  auto assemble = [&](ArrayRef<const Site *> own) {
    auto elements = llvm::map_to_vector(own, [&](const Site *site) {
      return code.load(element,
                       code.address(memory, offsetAt(access.op, *site), access.elementBytes),
                       access.elementBytes);
    });
    return code.make<LLVM::BitcastOp>(
        type, code.make<vector::FromElementsOp>(VectorType::get(width, element), elements));
  };
  CodeBuilder::Values chunks =
      code.computeEither(isWholeTile, SmallVector<Type>(parts.size(), type), [&](bool isWhole) {
        return llvm::map_to_vector<6>(parts, [&](const auto &chunk) {
          return isWhole ? read(type, chunk.first) : assemble(chunk.second);
        });
      });
  for (Piece &piece : found)
    piece.chunk = chunks[parts.find(piece.chunk) - parts.begin()];
  return found;
}

void Evaluator::setPieces(const Access &load, ArrayRef<Site> sites, ArrayRef<Piece> given) {
  for (auto [site, piece] : llvm::zip_equal(sites, given))
    pieces.insert(keyOf(load.op->getResult(0), site), piece);
}

/// A load that no sweep has fetched, such as a look-up in a table, reads one element.
Piece Evaluator::pieceAt(LoadOp load, const Site &site) {
  if (const Piece *known =
          load->getParentOp() == info.kernel ? pieces.find(keyOf(load, site)) : nullptr)
    return *known;
  int64_t bytes = load.getType().getIntOrFloatBitWidth() / 8;
  Index offset = offsetAt(load, site);
  Value address = code.address(code.parameter(load.getBuffer()), offset, bytes);
  return {scalarLoads.get(address.getAsOpaquePointer(),
                          [&] { return code.load(chunkType(code, bytes), address, bytes); }),
          0};
}

Field Evaluator::fieldOf(const Piece &piece, int64_t bits) {
  int64_t position = piece.element * bits;
  Value word = isa<VectorType>(piece.chunk.getType())
                   ? code.make<vector::ExtractOp>(piece.chunk, position / 32)
                   : code.resize(piece.chunk, code.getI32Type());
  return {word, position % 32, bits};
}

Value Evaluator::extract(const Piece &piece, Type type) {
  int64_t bits = type.getIntOrFloatBitWidth();
  if (bits == 64)
    return code.fromWords({fieldOf({piece.chunk, 2 * piece.element}, 32).word,
                           fieldOf({piece.chunk, 2 * piece.element + 1}, 32).word},
                          type)[0];
  Field field = fieldOf(piece, bits);
  // As half of a vector, a 16-bit float needs no instruction to reach.
  if (bits == 16 && isa<FloatType>(type)) {
    Value word = code.make<vector::BroadcastOp>(VectorType::get(1, code.getI32Type()), field.word);
    return code.make<vector::ExtractOp>(
        code.make<vector::BitCastOp>(VectorType::get(2, type), word), field.shift / 16);
  }
  return code.fromWords(code.make<arith::ShRUIOp>(field.word, code.word(field.shift)), type)[0];
}

void Evaluator::store(ArrayRef<const Access *> stores, const Layout &layout, ArrayRef<Site> sites,
                      Value condition) {
  struct Element {
    Value value, valid;
  };
  struct Write {
    SmallVector<Element> parts;
    /// `valid` holds if all the parts are.
    Value address, valid;
    int64_t elementBytes;
  };
  SmallVector<Write> writes;
  for (const Access *access : stores) {
    // The chunks of unaligned rows overlap, so each row has its own.
    using Place = std::pair<Site, Index>;
    llvm::MapVector<Place, Element, std::map<Place, unsigned>,
                    std::vector<std::pair<Place, Element>>>
        elements;
    // No point past the end is stored. Without its clamp it stays beside its neighbours, and needs
    // no register for an address while the tile looks back.
    bool isUnclamped =
        plan.schedule.splitsEveryTile() && info.isSwept(access->op) && !access->isGathered;
    for (const Site &site : sites) {
      Value valid = condition;
      for (auto [loop, coordinate] : llvm::enumerate(site)) {
        valid = code.both(valid, coordinate ? coordinate->valid : Value());
        if (coordinate && !contains(access->loops, static_cast<int>(loop)))
          valid = code.both(valid, code.compare(arith::CmpIPredicate::eq, coordinate->index, 0));
      }
      if (isIdle(site) || (valid && matchPattern(valid, m_Zero())))
        continue;
      Value value = valueAt(cast<StoreOp>(access->op).getValue(), site);
      Site row = plan.rowAlignment > 1 ? Site(ArrayRef(site).drop_back()) : Site();
      Index offset = isUnclamped ? unclampedOffsetAt(*access, site) : offsetAt(access->op, site);
      elements.insert({{row, offset}, {value, valid}});
    }

    int64_t widest = plan.widthOf(info, *access, layout);
    for (const auto &[place, element] : elements) {
      const auto &[row, offset] = place;
      // A chunk is written by its first element, if all its elements are here.
      std::optional<Index> start = chunkStart(offset, widest);
      SmallVector<Element> parts;
      for (int64_t next = 0; start && next < widest; ++next)
        if (Element other = elements.lookup({row, *start + next}); other.value)
          parts.push_back(other);
      if (std::ssize(parts) < widest)
        parts = {element};
      else if (offset != *start)
        continue;
      Value valid = element.valid;
      for (Element &part : parts) {
        valid = part.valid == element.valid ? valid : code.both(valid, part.valid);
        // LLVM has no 8-bit floats.
        if (access->elementBytes == 1)
          part.value = code.make<arith::BitcastOp>(code.getI8Type(), part.value);
      }
      writes.push_back({parts,
                        code.address(code.parameter(access->buffer), offset, access->elementBytes),
                        valid, access->elementBytes});
    }
  }

  for (ArrayRef<Write> rest = writes; !rest.empty();) {
    ArrayRef<Write> group =
        rest.take_while([&](const Write &write) { return write.valid == rest[0].valid; });
    code.ifThen(group[0].valid, [&] {
      for (const Write &write : group) {
        auto values =
            llvm::map_to_vector(write.parts, [](const Element &part) { return part.value; });
        auto type = VectorType::get(std::ssize(values), values[0].getType());
        code.store(values.size() > 1 ? code.make<vector::FromElementsOp>(type, values) : values[0],
                   write.address, std::ssize(values) * write.elementBytes);
      }
    });
    rest = rest.drop_front(group.size());
  }

  // A chunk that straddles an end of its row is written an element at a time.
  for (const Write &write : writes) {
    if (llvm::all_of(write.parts, [&](const Element &part) { return part.valid == write.valid; }))
      continue;
    code.ifThen(code.make<arith::XOrIOp>(write.valid, code.integer(1, code.getI1Type())), [&] {
      for (auto [next, part] : llvm::enumerate(write.parts))
        code.ifThen(part.valid, [&, &part = part, next = static_cast<int64_t>(next)] {
          code.store(part.value, code.address(write.address, next, write.elementBytes),
                     write.elementBytes);
        });
    });
  }
}

} // namespace warpfold
