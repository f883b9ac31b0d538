#include "Evaluator.h"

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
  const Access &access = *load.access;
  std::map<std::pair<Index, int64_t>, Value> chunks;
  return llvm::map_to_vector(sites, [&](const Site &site) {
    Index offset = offsetAt(access.op, site);
    int64_t width = load.chunkBytes / access.elementBytes;
    while (!chunkStart(offset, width))
      width /= 2;
    Index start = offset - llvm::mod(offset.constantPart(), width);
    auto [chunk, isNew] = chunks.try_emplace({start, width});
    if (isNew)
      chunk->second = read(chunkType(code, width * access.elementBytes),
                           code.address(code.parameter(access.buffer), start, access.elementBytes));
    return Piece{chunk->second, (offset - start).constantPart()};
  });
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
    Value value, address, valid;
    int64_t bytes;
  };
  SmallVector<Write> writes;
  for (const Access *access : stores) {
    llvm::MapVector<Index, Element, std::map<Index, unsigned>,
                    std::vector<std::pair<Index, Element>>>
        elements;
    for (const Site &site : sites) {
      Value valid = condition;
      for (auto [loop, coordinate] : llvm::enumerate(site)) {
        valid = code.both(valid, coordinate ? coordinate->valid : Value());
        if (coordinate && !contains(access->loops, static_cast<int>(loop)))
          valid = code.both(valid, code.compare(arith::CmpIPredicate::eq, coordinate->index, 0));
      }
      if (valid && matchPattern(valid, m_Zero()))
        continue;
      Value value = valueAt(cast<StoreOp>(access->op).getValue(), site);
      elements.insert({offsetAt(access->op, site), {value, valid}});
    }

    int64_t widest = info.widthOf(*access, layout.vectors(info.numLoops()));
    for (const auto &[offset, element] : elements) {
      // A chunk is written whole by its first element, if all its elements are here and equally
      // valid.
      std::optional<Index> start = chunkStart(offset, widest);
      SmallVector<Value> parts;
      for (int64_t next = 0; start && next < widest; ++next)
        if (Element other = elements.lookup(*start + next);
            other.value && other.valid == element.valid)
          parts.push_back(other.value);
      bool isWide = widest > 1 && std::ssize(parts) == widest;
      if (isWide && offset != *start)
        continue;
      if (!isWide)
        parts = {element.value};
      // LLVM has no 8-bit floats.
      for (Value &part : parts)
        if (access->elementBytes == 1)
          part = code.make<arith::BitcastOp>(code.getI8Type(), part);
      Value value = isWide ? code.make<vector::FromElementsOp>(
                                 VectorType::get(widest, parts[0].getType()), parts)
                           : parts[0];
      writes.push_back({value,
                        code.address(code.parameter(access->buffer), offset, access->elementBytes),
                        element.valid, std::ssize(parts) * access->elementBytes});
    }
  }

  for (ArrayRef<Write> rest = writes; !rest.empty();) {
    ArrayRef<Write> group =
        rest.take_while([&](const Write &write) { return write.valid == rest[0].valid; });
    code.ifThen(group[0].valid, [&] {
      for (const Write &write : group)
        code.store(write.value, write.address, write.bytes);
    });
    rest = rest.drop_front(group.size());
  }
}

} // namespace warpfold
