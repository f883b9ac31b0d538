#pragma once

#include "warpfold/Analysis/Index.h"
#include "warpfold/Dialect/Dialect.h"

namespace warpfold {

/// The expression of `map`, with `inputs` for its dimensions and then its symbols.
Index applyExpr(IndexAlgebra &algebra, mlir::AffineExpr expr, unsigned numDims,
                llvm::ArrayRef<Index> inputs);

/// Whether `op` holds an expression of the loops.
inline bool hasOffset(mlir::Operation *op) {
  return mlir::isa<LoadOp, StoreOp, IndexOp>(op) || isCountingOp(op);
}

/// An algebra whose variables are SSA values, and the way between its indices and the IR.
class IndexValues : public IndexAlgebra {
public:
  /// Makes `value` a variable, unless it already stands for something.
  Index bind(mlir::Value value, std::optional<Index> limit = std::nullopt);
  /// A new variable whose value is `value`; reading `value` does not give it.
  Index addAlias(mlir::Value value, std::optional<Index> limit);
  mlir::Value valueOf(Atom variable) const { return values.lookup(variable); }
  /// Must precede erasing values, since new ones may take their addresses.
  void forget(mlir::ValueRange erased) {
    for (mlir::Value value : erased)
      meanings.erase(value);
  }

  /// Looks through constants, and through the sums and products that `emit` writes.
  Index read(mlir::OpFoldResult size);
  /// The variables of the kernel's loops.
  llvm::SmallVector<Index> readLoops(KernelOp kernel);
  llvm::SmallVector<Index> readExtents(KernelOp kernel);
  Index readOffset(mlir::Operation *op);

  void setOffset(mlir::Operation *op, const Index &offset);
  mlir::Value createLoad(mlir::OpBuilder &builder, mlir::Location loc, mlir::Type type,
                         mlir::Value buffer, const Index &offset);
  void createStore(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value value,
                   mlir::Value buffer, const Index &offset);
  template <typename CountingOp, typename... Attributes>
  CountingOp createCounting(mlir::ImplicitLocOpBuilder &builder, mlir::Value key,
                            mlir::Value buffer, const Index &offset, Attributes... attributes) {
    llvm::SmallVector<mlir::Value> operands;
    mlir::AffineMap map = toMap(offset, builder.getContext(), operands);
    return CountingOp::create(builder, key, buffer, map, operands, attributes...);
  }
  mlir::Value createIndex(mlir::OpBuilder &builder, mlir::Location loc, const Index &index);

  /// Computes `index` with arith ops in `type`. `emitAtom` may supply any atom's value.
  mlir::Value emit(mlir::OpBuilder &builder, mlir::Location loc, const Index &index,
                   mlir::Type type, llvm::function_ref<mlir::Value(Atom)> emitAtom = nullptr);
  mlir::Value emitQuotient(mlir::OpBuilder &builder, mlir::Location loc, const Quotient &quotient,
                           llvm::function_ref<mlir::Value(const Index &)> emitPart);
  mlir::OpFoldResult emitSize(mlir::OpBuilder &builder, mlir::Location loc, const Index &size);

private:
  mlir::AffineMap toMap(const Index &index, mlir::MLIRContext *context,
                        llvm::SmallVectorImpl<mlir::Value> &operands);

  llvm::DenseMap<mlir::Value, Index> meanings;
  llvm::DenseMap<Atom, mlir::Value> values;
};

} // namespace warpfold
