#include "../Transforms/CleanUp.h"
#include "Dynamic.h"
#include "Variants.h"

#include "warpfold/Compiler/Candidates.h"
#include "warpfold/Transforms/Passes.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace warpfold {

#define GEN_PASS_DEF_SELECTSCHEDULEPASS
#include "warpfold/Transforms/Passes.h.inc"

namespace {

/// Below this many elements a row, a cluster holds any row well enough.
constexpr int64_t kLongRow = 1 << 15;

/// Names a kernel by all that its best schedule depends on, and by nothing else in the program.
std::string keyOf(KernelOp kernel, const Constraints &constraints) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << constraints.target.name << static_cast<int>(constraints.strategy)
     << constraints.batchInvariant << constraints.overlaps << kernel.getStaticExtentsAttr()
     << kernel.getReduces();
  DenseMap<Value, unsigned> numbers;
  auto name = [&](Value value) {
    auto [entry, isNew] = numbers.try_emplace(value, numbers.size());
    os << ' ' << entry->second;
    if (isNew)
      os << value.getType();
    if (isNew && isa<MemRefType>(value.getType()))
      os << alignmentOf(value) << isConstantBuffer(value);
  };
  llvm::for_each(kernel.getLoops(), name);
  kernel.getRegion().walk([&](Operation *op) {
    os << op->getName() << op->getAttrDictionary();
    llvm::for_each(op->getOperands(), name);
    llvm::for_each(op->getResults(), name);
  });
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true, 16);
}

bool isDynamic(KernelOp kernel) {
  bool found = !kernel.getDynamicExtents().empty();
  kernel.walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      found |= isa<LoadOp, StoreOp>(op) && operand.getType().isIndex() &&
               operand.getParentBlock() == kernel->getBlock();
  });
  return found;
}

class Selector {
public:
  Selector(func::FuncOp function, const Target &target, const SelectSchedulePassOptions &options)
      : function(function), options(options),
        constraints{target, options.strategy, options.batchInvariant,
                    options.overlap && target.hasOverlap} {}

  LogicalResult run();
  std::vector<KernelCandidates> listCandidates();

private:
  SmallVector<KernelOp> kernels() { return SmallVector<KernelOp>(function.getOps<KernelOp>()); }
  ScheduleAttr parse(StringRef text);
  LogicalResult force();
  void splitLongRows();
  void separateEmptyReduction(KernelOp kernel);
  LogicalResult check(KernelOp kernel, StringRef origin);
  LogicalResult schedule(KernelOp kernel);

  func::FuncOp function;
  const SelectSchedulePassOptions &options;
  Constraints constraints;
  llvm::StringMap<StringRef> tuned;
  /// A model repeats its kernels layer after layer.
  llvm::StringMap<Choice> chosen;
};

ScheduleAttr Selector::parse(StringRef text) {
  std::string cause;
  Attribute parsed;
  {
    ScopedDiagnosticHandler handler(function.getContext(),
                                    [&](Diagnostic &error) { cause = ": " + error.str(); });
    if (text.trim().starts_with("#warpfold.schedule<"))
      parsed = parseAttribute(text, function.getContext());
  }
  if (!isa_and_nonnull<ScheduleAttr>(parsed))
    emitError(function.getLoc()) << "'" << text << "' is not a #warpfold.schedule<...>" << cause;
  return dyn_cast_or_null<ScheduleAttr>(parsed);
}

LogicalResult Selector::force() {
  SmallVector<KernelOp> all = kernels();
  if (options.schedules.size() != all.size())
    return emitError(function.getLoc())
           << options.schedules.size() << " schedules are given, but the program has " << all.size()
           << " kernels; give one for each, or `auto`";
  for (auto [kernel, text] : llvm::zip(all, options.schedules)) {
    if (StringRef(text).trim().equals_insensitive("auto"))
      continue;
    ScheduleAttr schedule = parse(text);
    if (!schedule)
      return failure();
    kernel.setScheduleAttr(schedule);
    kernel.removeReasonAttr();
  }
  return success();
}

void Selector::splitLongRows() {
  for (KernelOp kernel : kernels()) {
    if (kernel.getSchedule() || !kernel.getReduces() ||
        kernel.getStaticExtents().back() < kLongRow || isDynamic(kernel) ||
        constraints.batchInvariant)
      continue;
    KernelInfo info(kernel);
    if (info.numSweeps == 1 || info.keepsOrder())
      continue;
    SmallVector<KernelOp> parts = createSweepKernels(kernel);
    std::vector<std::unique_ptr<KernelInfo>> sweeps;
    for (KernelOp part : parts)
      sweeps.push_back(std::make_unique<KernelInfo>(part));
    std::vector<Choice> choices;
    for (KernelOp loser : chooseForm(info, sweeps, constraints, choices) ? ArrayRef(kernel) : parts)
      loser.erase();
  }
}

/// The emitter clamps each index into its loop, and so needs that loop to have a point.
void Selector::separateEmptyReduction(KernelOp kernel) {
  if (!kernel.getReduces() || kernel.getCondition() || kernel.getStaticExtents().back() > 0)
    return;
  KernelOp empty = createEmptyVariant(kernel);
  auto length = dyn_cast<Value>(kernel.getExtents().back());
  if (!length)
    return kernel.erase();
  for (auto [variant, predicate] :
       {std::pair(empty, arith::CmpIPredicate::eq), std::pair(kernel, arith::CmpIPredicate::ne)}) {
    ImplicitLocOpBuilder host(kernel.getLoc(), variant);
    addCondition(variant, arith::CmpIOp::create(host, predicate, length,
                                                arith::ConstantIndexOp::create(host, 0)));
  }
}

LogicalResult Selector::check(KernelOp kernel, StringRef origin) {
  KernelInfo info(kernel);
  Schedule schedule = kernel.getSchedule()->getValue();
  if (failed(distributionOf(info, constraints.target, schedule)))
    return failure();
  if (constraints.strategy == Strategy::WarpReduction &&
      !isWarpReduction(schedule, info, constraints.target))
    return emitError(kernel.getLoc())
           << "the schedule is not a warp reduction, which puts all " << constraints.target.warpSize
           << " lanes on the reduction and one output in a thread";
  if (!kernel.getReason())
    kernel.setReason(origin);
  return success();
}

LogicalResult Selector::schedule(KernelOp kernel) {
  if (kernel.getSchedule())
    return check(kernel, "given by hand");
  if (isDynamic(kernel))
    return scheduleDynamic(kernel, constraints);

  std::string key = keyOf(kernel, constraints);
  if (auto entry = tuned.find(key); entry != tuned.end()) {
    kernel.setScheduleAttr(parse(entry->second));
    return kernel.getSchedule() ? check(kernel, "from the tuning file") : failure();
  }
  if (!chosen.contains(key)) {
    KernelInfo info(kernel);
    std::vector<Choice> choices;
    chooseForm(info, {}, constraints, choices);
    if (choices.empty())
      return failure();
    chosen[key] = choices[0];
  }
  attachChoice(kernel, chosen[key]);
  return success();
}

LogicalResult Selector::run() {
  for (StringRef entry : options.tuned)
    tuned.insert(entry.split(':'));
  // Forced schedules may count the kernels as fused, or as they are once long rows are split.
  bool forcesFused = options.schedules.size() == kernels().size();
  if (forcesFused && failed(force()))
    return failure();
  splitLongRows();
  if (!options.schedules.empty() && !forcesFused && failed(force()))
    return failure();

  for (KernelOp kernel : kernels())
    separateEmptyReduction(kernel);
  cleanUp(function);
  for (KernelOp kernel : kernels())
    if (failed(schedule(kernel)))
      return failure();
  cleanUp(function);
  return success();
}

std::vector<KernelCandidates> Selector::listCandidates() {
  splitLongRows();
  cleanUp(function);
  std::vector<KernelCandidates> all;
  for (KernelOp kernel : kernels()) {
    KernelInfo info(kernel);
    KernelCandidates &own =
        all.emplace_back(KernelCandidates{keyOf(kernel, constraints), info.summary()});
    if (llvm::is_contained(info.extents, Index(0)))
      continue;
    std::vector<Choice> choices;
    for (const std::string &text : options.schedules)
      if (ScheduleAttr given = parse(text))
        if (std::optional<Choice> choice = priceSchedule(info, constraints, given.getValue()))
          choices.push_back(*choice);
    auto textOf = [&](const Choice &choice) {
      return debugString(ScheduleAttr::get(function.getContext(), choice.schedule));
    };
    for (Choice &choice : options.schedules.empty() ? sampleSchedules(info, constraints) : choices)
      own.candidates.push_back(
          {textOf(choice), choice.estimate.ns, std::move(choice.estimate.terms),
           choice.setting ? std::vector(choice.setting->begin(), choice.setting->end())
                          : std::vector<int>()});
    if (std::optional<Choice> choice = chooseSchedule(info, constraints))
      own.defaultSchedule = textOf(*choice);
  }
  return all;
}

struct SelectSchedulePass : impl::SelectSchedulePassBase<SelectSchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal() || (function.getOps<KernelOp>().empty() && schedules.empty()))
      return;
    SelectSchedulePassOptions options{strategy,
                                      batchInvariant,
                                      overlap,
                                      {schedules.begin(), schedules.end()},
                                      {tuned.begin(), tuned.end()}};
    const Target *target = getTarget(function);
    if (!target || failed(Selector(function, *target, options).run()))
      signalPassFailure();
  }
};

} // namespace

std::vector<KernelCandidates> listCandidates(func::FuncOp function,
                                             const SelectSchedulePassOptions &options) {
  const Target *target = getTarget(function);
  return target ? Selector(function, *target, options).listCandidates()
                : std::vector<KernelCandidates>();
}

} // namespace warpfold
