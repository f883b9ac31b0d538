#include "warpfold/Transforms/Signless.h"

#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace warpfold {

void makeIntegersSignless(Operation *root) {
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [](IntegerType type) { return IntegerType::get(type.getContext(), type.getWidth()); });
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    replacer.replaceElementsIn(op, /*replaceAttrs=*/false, /*replaceLocs=*/false,
                               /*replaceTypes=*/true);
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      function.setType(replacer.replace(function.getFunctionType()));
  });
  root->walk([](UnrealizedConversionCastOp cast) {
    if (cast.getOperandTypes() != cast.getResultTypes())
      return;
    cast.replaceAllUsesWith(cast.getOperands());
    cast.erase();
  });
}

} // namespace warpfold
