#pragma once

#include "Inliner.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace warpfold {

/// Rewrites one function as host code and kernels.
class Former {
public:
  explicit Former(mlir::func::FuncOp function)
      : function(function), host(function.getContext()), sizes(indices, host) {
    host.setInsertionPointToEnd(formed.get());
  }

  mlir::LogicalResult run();

private:
  using ElementFunction = llvm::function_ref<mlir::Value(Inliner &, llvm::ArrayRef<Index>)>;

  // In FormKernels.cpp.
  void addArguments();
  void describeArgument(mlir::BlockArgument original);
  TensorBuffer allocate(mlir::Location loc, mlir::MemRefType type, mlir::Type element,
                        const Indices &shape);
  TensorBuffer allocateFor(mlir::Value tensor);
  KernelOp createKernel(mlir::Location loc, llvm::ArrayRef<Index> shape,
                        std::optional<Index> length, Indices &position);
  void write(mlir::Location loc, const TensorBuffer &buffer, ElementFunction element);
  void writePacked(mlir::Location loc, const TensorBuffer &buffer, ElementFunction element);
  void copy(mlir::Value source, const TensorBuffer &buffer);
  void formFold(mlir::OpResult first);
  void formStored(mlir::Operation *op);
  void preserveOffsets(mlir::tensor::InsertSliceOp slice);
  mlir::LogicalResult
  writeBack(llvm::ArrayRef<std::pair<mlir::BlockArgument, mlir::Value>> updates);

  /// A kernel whose reduction loop runs along one axis of a shape.
  struct RowKernel {
    RowKernel(Former &former, mlir::Location loc, Indices shape, unsigned axis);

    /// Stores in this row of `buffer`, at the index `place` or else at the loop's own.
    void store(mlir::Value value, const TensorBuffer &buffer, mlir::Value place = {});

    IndexValues &indices;
    unsigned axis;
    /// Where the kernel is in the shape, and in the shape without its axis.
    Indices position, row;
    Inliner inliner;
  };

  // In FormScan.cpp.
  void formScan(ScanOp op);
  void formSelect(SelectOp op);

  // In FormSort.cpp.
  void formSort(SortOp op);
  void sortByCounting(SortOp op, llvm::ArrayRef<TensorBuffer> results);
  void sortByDigits(SortOp op, llvm::ArrayRef<TensorBuffer> results,
                    llvm::ArrayRef<TensorBuffer> spares, int64_t longest);
  void sortAnyLength(SortOp op, llvm::ArrayRef<TensorBuffer> results,
                     llvm::ArrayRef<TensorBuffer> spares);
  void prepareChain(SortOp op, const TensorBuffer &counts);
  TensorBuffer allocateTemporary(mlir::Location loc, mlir::Type element, const Indices &shape);

  mlir::func::FuncOp function;
  std::unique_ptr<mlir::Block> formed = std::make_unique<mlir::Block>();
  /// Kernels wait here until all host code has been written.
  mlir::Block kernels;
  mlir::OpBuilder host;
  IndexValues indices;
  Sizes sizes;
  llvm::DenseSet<mlir::Value> stored;
  llvm::DenseMap<mlir::Value, TensorBuffer> buffers;
  /// Results and arguments that a stored tensor is written straight into.
  llvm::DenseMap<mlir::Value, TensorBuffer> destinations;
};

/// A prefix op whose region yields `combine(arguments)`.
PrefixOp createPrefix(mlir::ImplicitLocOpBuilder &builder, mlir::ValueRange elements,
                      mlir::ValueRange inits, bool exclusive,
                      llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::ValueRange)> combine);

inline Indices withoutAxis(Indices all, unsigned axis) {
  all.erase(all.begin() + axis);
  return all;
}

} // namespace warpfold
