#pragma once

#include "Placement.h"

namespace warpfold {

/// One element within the bits that a load instruction brought.
struct Piece {
  mlir::Value chunk;
  int64_t element;
};

int64_t bytesOfChunk(mlir::Type chunk);

/// Bits `[shift, shift + bits)` of a 32-bit word.
struct Field {
  mlir::Value word;
  int64_t shift, bits;
  /// Whether a wider type holds it with copies of its top bit above, and not zeros.
  bool isSigned = false;
};

/// Gives the value that any op of the kernel has at a site, emitting it on first use.
///
/// Values are remembered by the coordinates of the loops that they vary along, and by nothing else.
/// That alone shares an operand among the outputs of a tile, and keeps a row in registers from one
/// sweep to the next.
class Evaluator {
public:
  Evaluator(CodeBuilder &code, KernelInfo &info, const Distribution &plan)
      : code(code), info(info), plan(plan) {}

  mlir::Value valueAt(mlir::Value value, const Site &site);
  void setValue(mlir::Value value, const Site &site, mlir::Value emitted);
  Index offsetAt(mlir::Operation *op, const Site &site);
  /// Inlines the region of a reduce or prefix op.
  CodeBuilder::Values apply(mlir::Operation *op, mlir::ValueRange arguments, const Site &site);

  // Memory, in Memory.cpp.
  using ChunkReader = llvm::function_ref<mlir::Value(mlir::Type, mlir::Value address)>;
  /// The piece of a load at each site, with `read` called once for each different chunk.
  llvm::SmallVector<Piece> readChunks(const LoadPlan &load, llvm::ArrayRef<Site> sites,
                                      ChunkReader read);
  /// The same for elements at `offsets` from `memory`.
  llvm::SmallVector<Piece> readChunks(const LoadPlan &load, mlir::Value memory,
                                      llvm::ArrayRef<Index> offsets, ChunkReader read);
  /// For a load that `straddlesEnd`. In a tile that is not whole, each chunk is put together from
  /// single elements.
  llvm::SmallVector<Piece> readStraddling(const LoadPlan &load, llvm::ArrayRef<Site> sites,
                                          mlir::Value isWholeTile, ChunkReader read);
  /// One site for each different value of the load.
  llvm::SmallVector<Site> distinctSites(const Access &load, llvm::ArrayRef<Site> sites);
  bool hasPiece(const Access &load, const Site &site) {
    return pieces.find(keyOf(load.op->getResult(0), site));
  }
  void setPieces(const Access &load, llvm::ArrayRef<Site> sites, llvm::ArrayRef<Piece> pieces);
  /// Computes every value before it stores any, so that a kernel may update a buffer in place.
  void store(llvm::ArrayRef<const Access *> stores, const Layout &layout,
             llvm::ArrayRef<Site> sites, mlir::Value condition);

  // Narrow numbers, in Decode.cpp.
  /// The value at two sites, converted exactly to a vector of two `half`s.
  mlir::Value pairAt(mlir::Value value, const Site &a, const Site &b, mlir::FloatType half);
  /// The value at four sites, as the bytes of a word.
  mlir::Value bytesAt(mlir::Value value, llvm::ArrayRef<Site> sites);
  /// The packed field that `value` is decoded from, if there is one.
  std::optional<Field> sourceFieldAt(mlir::Value value, const Site &site);

private:
  using Key = std::pair<void *, Site>;

  Key keyOf(mlir::Value value, const Site &site) const;
  mlir::Value compute(mlir::OpResult value, const Site &site);
  /// For an access that is not gathered.
  Index unclampedOffsetAt(const Access &access, const Site &site);
  Piece pieceAt(LoadOp load, const Site &site);
  mlir::Value extract(const Piece &piece, mlir::Type type);
  Field fieldOf(const Piece &piece, int64_t bits);

  std::optional<Field> fieldAt(mlir::Value value, const Site &site);
  std::optional<Field> straddlingFieldAt(mlir::Value value, const Site &site);
  std::optional<Field> convertedFieldAt(mlir::Value integer, bool isSigned, const Site &site,
                                        int64_t &bias);
  /// Null unless `op` is a step of decoding that has a quicker form.
  mlir::Value decodeScalar(mlir::Operation *op, const Site &site);
  mlir::Value convertInteger(mlir::Operation *op, const Site &site);
  mlir::Value convertIntegerPair(mlir::Value value, const Site &a, const Site &b,
                                 mlir::FloatType half);
  mlir::Value convertFields(mlir::Value integer, bool isSigned, int64_t bias, const Site &a,
                            const Site &b, mlir::FloatType half, mlir::Value zeros = {});
  mlir::Value convertFloatPair(mlir::Value value, const Site &a, const Site &b,
                               mlir::FloatType half);
  mlir::Value lookUpPair(mlir::Value value, const Site &a, const Site &b, mlir::FloatType half);
  Field joinFields(const Field &low, const Field &high);
  mlir::Value throughMantissa(const Field &field, int64_t bias, mlir::Type type,
                              mlir::Value zeroPoint = {});
  mlir::Value convertExactly(mlir::Value value, mlir::FloatType type);

  CodeBuilder &code;
  KernelInfo &info;
  const Distribution &plan;
  CodeBuilder::Memo<Key, mlir::Value> values{code};
  CodeBuilder::Memo<Key, Piece> pieces{code};
  CodeBuilder::Memo<void *, mlir::Value> scalarLoads{code};
  CodeBuilder::Memo<std::pair<void *, int64_t>, mlir::Value> tableWords{code};
  /// The values of ops nested in the region that is being copied.
  llvm::DenseMap<mlir::Value, mlir::Value> nested;
};

} // namespace warpfold
