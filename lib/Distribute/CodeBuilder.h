#pragma once

#include "warpfold/Analysis/KernelInfo.h"
#include "warpfold/Analysis/SameOp.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace warpfold {

/// Builds the body of one `gpu.func`. It folds and shares pure ops as they are made, so that the
/// code handed to LLVM is already small, and turns each host value that is used into a parameter.
class CodeBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Values = llvm::SmallVector<mlir::Value>;

  CodeBuilder(KernelInfo &info, mlir::gpu::GPUFuncOp function);

  template <typename Op, typename... Args>
  mlir::Value make(Args &&...args) {
    return share(Op::create(*this, std::forward<Args>(args)...));
  }
  /// The result of a new op, or an equal value that is already there.
  mlir::Value share(mlir::Operation *op);

  mlir::Value constant(mlir::TypedAttr value) { return make<mlir::arith::ConstantOp>(value); }
  mlir::Value integer(int64_t value, mlir::Type type);
  mlir::Value word(int64_t value) { return integer(value, getI32Type()); }
  /// Either may be null, for true.
  mlir::Value both(mlir::Value a, mlir::Value b);
  /// Between integer types, with zeros on top.
  mlir::Value resize(mlir::Value value, mlir::Type type);

  mlir::Value emit(const Index &index) { return emit(index, offsetType); }
  mlir::Value emit(const Index &index, mlir::Type type);
  mlir::Value compare(mlir::arith::CmpIPredicate predicate, const Index &a, const Index &b);
  /// A variable for an emitted integer.
  Index variable(mlir::Value value, std::optional<Index> limit = std::nullopt);
  /// A new variable that equals `index` but hides its form, so that the addresses built on it have
  /// the same shape wherever it comes from.
  Index opaque(const Index &index, const Index &limit);

  mlir::Value parameter(mlir::Value onHost);
  mlir::Value address(mlir::Value base, const Index &offset, int64_t elementBytes);
  mlir::Value load(mlir::Type type, mlir::Value address, int64_t bytes);
  void store(mlir::Value value, mlir::Value address, int64_t bytes);
  mlir::Value allocateShared(int64_t bytes);

  /// Values as 32-bit words, for shuffles and scratch memory, and back.
  llvm::SmallVector<mlir::Value> toWords(mlir::ValueRange values);
  llvm::SmallVector<mlir::Value> fromWords(mlir::ValueRange words, mlir::TypeRange types);

  /// The same for scratch memory, where they start `first` words in.
  void storeWords(mlir::ValueRange values, mlir::Value memory, const Index &first);
  Values loadWords(mlir::TypeRange types, mlir::Value memory, const Index &first);

  Values select(mlir::Value condition, const Values &a, const Values &b);
  Values shuffle(const Values &values, mlir::gpu::ShuffleMode mode, mlir::Value offset,
                 int64_t warpSize);

  /// Runs `fill` in `block`, and then forgets everything made there.
  void inBlock(mlir::Block *block, llvm::function_ref<void()> fill);
  /// A null condition is true.
  void ifThen(mlir::Value condition, llvm::function_ref<void()> fill);
  /// What `compute` gives where the condition holds, and `otherwise` elsewhere.
  Values computeIf(mlir::Value condition, const Values &otherwise,
                   llvm::function_ref<Values()> compute);
  /// A branch with both of its sides made by `compute`.
  Values computeEither(mlir::Value condition, mlir::TypeRange types,
                       llvm::function_ref<Values(bool holds)> compute);
  /// Replaces `seen` by what `look` makes of it, until nothing is missing.
  Values poll(const Values &seen, llvm::function_ref<mlir::Value(mlir::ValueRange)> isMissing,
              llvm::function_ref<Values(mlir::ValueRange)> look);
  /// Counts from `first` to `end`, carrying values.
  Values loop(int64_t first, const Index &end, mlir::ValueRange inits,
              llvm::function_ref<Values(const Index &, mlir::ValueRange)> step);

  /// A cache of emitted values that forgets its entries as their block is left.
  template <typename Key, typename Entry, typename Map = std::map<Key, Entry>>
  class Memo {
  public:
    explicit Memo(CodeBuilder &code) : code(code) {}

    const Entry *find(const Key &key) const {
      auto found = entries.find(key);
      return found == entries.end() ? nullptr : &found->second;
    }
    Entry insert(const Key &key, Entry entry) {
      entries[key] = entry;
      code.undo.push_back([this, key] { entries.erase(key); });
      return entry;
    }
    template <typename Compute>
    Entry get(const Key &key, Compute compute) {
      const Entry *known = find(key);
      return known ? *known : insert(key, compute());
    }

  private:
    CodeBuilder &code;
    Map entries;
  };

  IndexValues &indices;
  /// i32 where every offset is known to fit.
  mlir::Type offsetType;
  /// The host's value for each parameter.
  Values hostArguments;
  int64_t sharedBytes = 0;

private:
  mlir::gpu::GPUFuncOp function;
  std::vector<std::function<void()>> undo;
  llvm::DenseMap<mlir::Value, mlir::Value> parameters;
  Memo<mlir::Operation *, mlir::Value, llvm::DenseMap<mlir::Operation *, mlir::Value, SameOp>>
      pureOps{*this};
  Memo<std::pair<void *, std::optional<Index>>, Index> variables{*this};
  Memo<std::pair<Index, const void *>, mlir::Value> emitted{*this};
};

} // namespace warpfold
