#include "warpfold/Analysis/KernelInfo.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/RegionUtils.h"

#include <numeric>
#include <set>

using namespace mlir;

namespace warpfold {
namespace {

constexpr int64_t kTypicalExtent = 4096;

Attribute argumentAttribute(Value buffer, StringRef name) {
  auto argument = dyn_cast<BlockArgument>(buffer);
  auto function = argument ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()) : nullptr;
  return function ? function.getArgAttr(argument.getArgNumber(), name) : nullptr;
}

/// How many elements the start of the buffer is aligned to.
int64_t alignedElements(const Access &access) {
  return std::max<int64_t>(alignmentOf(access.buffer) / access.elementBytes, 1);
}

} // namespace

int64_t alignmentOf(Value buffer) {
  auto declared = cast_or_null<IntegerAttr>(argumentAttribute(buffer, kAlignmentAttr));
  return declared ? static_cast<int64_t>(declared.getValue().getLimitedValue(kWidestAccessBytes))
                  : kWidestAccessBytes;
}

double sizeInBytes(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  double bits = type.getElementType().isIndex() ? 64 : type.getElementTypeBitWidth();
  return type.hasStaticShape() ? static_cast<double>(type.getNumElements()) * bits / 8 : HUGE_VAL;
}

bool isConstantBuffer(Value buffer) {
  return buffer.getDefiningOp<ConstantOp>() || argumentAttribute(buffer, kConstantAttr);
}

void forEachUse(Operation *op, function_ref<void(Value)> visit) {
  llvm::for_each(op->getOperands(), visit);
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) { visit(use->get()); });
}

KernelInfo::KernelInfo(KernelOp kernel)
    : kernel(kernel), loops(indices.readLoops(kernel)), extents(indices.readExtents(kernel)),
      reductionLoop(kernel.getReduces() ? numLoops() - 1 : -1), estimates(loops.size()) {
  for (int loop = 0; loop < numLoops(); ++loop) {
    int64_t limit = extents[loop].asConstant().value_or(kernel.getLimit(loop));
    setEstimate(loop, limit > 0 ? limit : kTypicalExtent, limit > 0);
  }

  for (Operation &op : *kernel.getBody()) {
    Facts own;
    forEachUse(&op, [&](Value use) {
      own.loops |= loopsOf(use);
      if (Operation *definition = use.getDefiningOp())
        own.stage = std::max(own.stage, stageOf(definition) + isa<ReduceOp>(definition));
    });
    if (auto prefix = dyn_cast<PrefixOp>(op))
      prefixes.push_back(prefix);
    counting = isCountingOp(&op) ? &op : counting;
    if (isa<PrefixOp>(op) || isCountingOp(&op))
      own.loops = (1U << numLoops()) - 1;
    facts[&op] = own;

    auto reduce = dyn_cast<ReduceOp>(op);
    if (reduce || (isa<StoreOp>(op) && isSwept(&op)))
      numSweeps = std::max(numSweeps, own.stage + 1);
    if (reduce) {
      reduces.push_back(reduce);
      hasOrderedFold |= reduce.getInOrder();
    }
    if (!isa<LoadOp, StoreOp>(op))
      continue;
    auto store = dyn_cast<StoreOp>(op);
    Type element = store ? store.getValue().getType() : op.getResult(0).getType();
    Access access{&op, store ? store.getBuffer() : cast<LoadOp>(op).getBuffer(),
                  indices.readOffset(&op), element.getIntOrFloatBitWidth() / 8};
    for (Value index : store ? store.getIndices() : cast<LoadOp>(op).getIndices()) {
      access.loops |= loopsOf(index);
      access.isGathered |= facts.contains(index.getDefiningOp());
    }
    accesses.push_back(access);
  }
  findNeighbours();
  for (Access &access : accesses)
    for (int loop = 0; loop < numLoops(); ++loop)
      access.strides.push_back(findStride(access, loop));
  unalignedRows = UnalignedRows::find(*this);
}

void KernelInfo::findNeighbours() {
  DenseMap<std::pair<Value, LoopSet>, Access *> firsts;
  for (Access &access : accesses) {
    if (access.isStore() || access.isGathered || access.loops == 0)
      continue;
    auto [entry, isNew] = firsts.try_emplace({access.buffer, access.loops}, &access);
    Access &first = *entry->second;
    double apart = estimate(access.offset - first.offset, 0, 0);
    if (!isNew && std::abs(apart) * static_cast<double>(access.elementBytes) < kWidestAccessBytes)
      access.leader = first.leader = first.op;
  }
}

LoopSet KernelInfo::loopsOf(Value value) const {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return argument.getOwner()->getParentOp() == kernel ? 1U << argument.getArgNumber() : 0;
  LoopSet set = loopsOf(value.getDefiningOp());
  return value.getDefiningOp<ReduceOp>() ? set & ~(1U << reductionLoop) : set;
}

SmallVector<ReduceOp> KernelInfo::reducesIn(int stage) const {
  return llvm::filter_to_vector(reduces, [&](ReduceOp op) { return stageOf(op) == stage; });
}

SmallVector<const Access *> KernelInfo::storesIn(int stage, bool swept) const {
  SmallVector<const Access *> stores;
  for (const Access &access : accesses)
    if (access.isStore() && stageOf(access.op) == stage && isSwept(access.op) == swept)
      stores.push_back(&access);
  return stores;
}

SmallVector<Operation *> KernelInfo::rootsOf(int sweep) const {
  SmallVector<Operation *> roots;
  llvm::append_range(roots, reducesIn(sweep));
  for (const Access *store : storesIn(sweep, /*swept=*/true))
    roots.push_back(store->op);
  if (counting)
    roots.push_back(counting);
  return roots;
}

SetVector<Operation *> KernelInfo::opsBehind(ArrayRef<Operation *> roots) const {
  SetVector<Operation *> needed;
  for (Operation *root : roots)
    if (facts.contains(root))
      needed.insert(root);
  for (size_t next = 0; next < needed.size(); ++next)
    forEachUse(needed[next], [&](Value use) {
      if (Operation *op = use.getDefiningOp(); facts.contains(op) && !isa<ReduceOp>(op))
        needed.insert(op);
    });
  return needed;
}

SmallVector<const Access *> KernelInfo::sweptLoadsBehind(ArrayRef<Operation *> roots) const {
  auto [entry, isNew] = sweptLoads.try_emplace(SmallVector<Operation *>(roots));
  SmallVector<const Access *> &loads = entry->second;
  if (!isNew)
    return loads;
  SetVector<Operation *> needed = opsBehind(roots);
  for (const Access &access : accesses)
    if (!access.isStore() && needed.contains(access.op) && isSwept(access.op))
      loads.push_back(&access);
  return loads;
}

int64_t KernelInfo::fixedTile() const {
  auto tile = counting ? counting->getAttrOfType<IntegerAttr>("tile") : nullptr;
  return tile ? tile.getInt() : 0;
}

void KernelInfo::setEstimate(int loop, int64_t extent, bool isLimit) {
  estimates[loop] = extent;
  bounded = (bounded & ~(1U << loop)) | static_cast<LoopSet>(isLimit) << loop;
}

std::string KernelInfo::summary() const {
  std::string text;
  llvm::raw_string_ostream os(text);
  StringRef verb = counting           ? counting->getName().stripDialect()
                   : prefixes.empty() ? "reduce"
                                      : "scan";
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    if (std::cmp_equal(loop, reductionLoop))
      os << (loop > 0 ? " " : "") << verb << ' ';
    else if (loop > 0)
      os << 'x';
    os << (extent.asConstant() ? std::to_string(extent.constantPart()) : "?");
  }
  os << (extents.empty() ? "one point" : "");
  SetVector<Type> types;
  for (const Access &access : accesses)
    if (!access.isStore() && types.insert(getElementTypeOrSelf(access.buffer)))
      os << ", " << types.back();
  return text;
}

const Access *KernelInfo::findAccess(Operation *op) const {
  const Access *found = llvm::find_if(accesses, [&](const Access &a) { return a.op == op; });
  return found == accesses.end() ? nullptr : found;
}

/// The value of `index` at `step` along `loop` and 0 along the others.
double KernelInfo::estimate(const Index &index, int loop, double step) {
  double sum = 0;
  for (const Index::Term &term : index.getTerms()) {
    auto product = static_cast<double>(term.coefficient);
    for (Atom atom : term.atoms) {
      if (const IndexAlgebra::Quotient *quotient = indices.asQuotient(atom)) {
        product *= std::floor(estimate(quotient->numerator, loop, step) /
                              std::max(estimate(quotient->denominator, loop, step), 1.0));
      } else if (Value value = indices.valueOf(atom); kernel.getBody() != value.getParentBlock()) {
        product *= kTypicalExtent;
      } else {
        product *= loops[loop].asAtom() == atom ? step : 0;
      }
    }
    sum += product;
  }
  return sum;
}

/// The most that `index`, or any of its terms, can come to in size.
double KernelInfo::boundOf(const Index &index) {
  auto boundOfAtom = [&](Atom atom) {
    if (const IndexAlgebra::Quotient *quotient = indices.asQuotient(atom))
      return boundOf(quotient->numerator) /
             static_cast<double>(quotient->denominator.asConstant().value_or(1));
    if (counting && indices.valueOf(atom) && indices.valueOf(atom).getDefiningOp() == counting)
      return boundOf(extents.back());
    for (int loop = 0; loop < numLoops(); ++loop) {
      int64_t factor = loops[loop].asAtom() == atom ? 1 : extents[loop].divisor();
      if (isBounded(loop) &&
          (loops[loop].asAtom() == atom || extents[loop] == Index({{atom}, factor})))
        return static_cast<double>(estimateExtent(loop)) / static_cast<double>(factor);
    }
    return HUGE_VAL;
  };
  double sum = 0;
  for (const Index::Term &term : index.getTerms()) {
    double product = std::abs(static_cast<double>(term.coefficient));
    for (Atom atom : term.atoms)
      product *= boundOfAtom(atom);
    sum += product;
  }
  return sum;
}

bool KernelInfo::offsetsFitWord() {
  // Leaves room for a tile to reach past the end of a loop.
  double limit = 1 << 30;
  bool stays = llvm::all_of(loops, [&](const Index &loop) { return boundOf(loop) <= limit; }) &&
               llvm::all_of(extents, [&](const Index &extent) { return boundOf(extent) <= limit; });
  kernel.walk([&](Operation *op) {
    for (Type operand : llvm::make_filter_range(op->getOperandTypes(), llvm::IsaPred<MemRefType>)) {
      auto type = cast<MemRefType>(operand);
      double reach = 1;
      for (auto [extent, stride] : llvm::zip(type.getShape(), type.getStridesAndOffset().first))
        reach += extent < 0 || stride < 0
                     ? HUGE_VAL
                     : static_cast<double>(extent - 1) * static_cast<double>(stride);
      // A row has no more counts than points.
      stays &=
          reach <= limit || boundOf(indices.readOffset(op) +
                                    (op == counting && fixedTile() ? extents.back() : 0)) <= limit;
    }
  });
  return stays;
}

double KernelInfo::findStride(const Access &access, int loop) {
  // Scattered stores are put in order first, and then move as the loop does.
  if (loop == reductionLoop && isScattered(access))
    return 1;
  double origin = estimate(access.offset, loop, 0);
  int64_t extent = extents[loop].asConstant().value_or(kTypicalExtent);
  auto strideOver = [&](int64_t steps) {
    auto length = static_cast<double>(steps);
    return std::abs(estimate(access.offset, loop, length) - origin) / length;
  };
  // A packed field moves by less than an element, and unevenly, so it is judged from afar.
  for (int64_t step = 1; step < 2 * extent && contains(access.loops, loop); step *= 2) {
    if (double stride = strideOver(step); stride != 0) {
      double average = step > 1 || access.leader ? strideOver(kTypicalExtent) : 0;
      return average > 0 && average < 2 ? average : stride;
    }
  }
  return 0;
}

double KernelInfo::estimateBytes(const Access &access) {
  auto bytes = static_cast<double>(access.elementBytes);
  for (int loop = 0; loop < numLoops(); ++loop) {
    if (!contains(access.loops, loop))
      continue;
    double stride = access.strides[loop];
    bytes *= static_cast<double>(estimateExtent(loop)) * (stride > 0 && stride < 1 ? stride : 1);
  }
  return std::min(bytes, sizeInBytes(access.buffer));
}

KernelInfo::Footprint KernelInfo::footprintOf(const Access &access, ArrayRef<int64_t> vectors) {
  auto [entry, isNew] = footprints.try_emplace({access.op, SmallVector<int64_t>(vectors)});
  if (!isNew)
    return entry->second;
  // A vector that does not divide its extent would straddle the end, so it does not count.
  SmallVector<int64_t> shape;
  int64_t repeats = 1;
  for (int loop = 0; loop < numLoops(); ++loop) {
    shape.push_back(indices.dependsOn(access.offset, loops[loop])
                        ? std::gcd(vectors[loop], extents[loop].divisor())
                        : 1);
    repeats *= contains(access.loops, loop) ? vectors[loop] / shape.back() : 1;
  }
  if (ArrayRef(shape) != vectors) {
    Footprint part = footprintOf(access, shape);
    return entry->second = {part.width, part.elements * repeats};
  }
  int64_t count = llvm::product_of(shape);

  SmallVector<Index> bases, point(loops.size());
  for (auto [extent, vector] : llvm::zip(extents, shape))
    bases.push_back(indices.addVariable(indices.floorDiv(extent, vector)) * vector);
  std::set<Index> offsets, loaded;
  for (int64_t number = 0; number < count; ++number) {
    for (int64_t loop = 0, rest = number; loop < numLoops(); rest /= shape[loop++])
      point[loop] = bases[loop] + rest % shape[loop];
    offsets.insert(indices.substitute(access.offset, loops, point));
    for (const Access &other : accesses)
      if (access.leader && other.leader == access.leader)
        loaded.insert(indices.substitute(other.offset, loops, point));
  }
  loaded.insert(offsets.begin(), offsets.end());

  auto fillsWholeChunks = [&](int64_t width) {
    return llvm::all_of(offsets, [&](const Index &offset) {
      int64_t inChunk = llvm::mod(offset.constantPart(), width);
      return (offset - inChunk).divisor() % width == 0 &&
             llvm::all_of(llvm::seq(width),
                          [&](int64_t next) { return loaded.contains(offset - inChunk + next); });
    });
  };
  int64_t width = alignedElements(access);
  while (width > 1 && !fillsWholeChunks(width))
    width /= 2;
  return entry->second = {width, std::ssize(offsets)};
}

int64_t KernelInfo::widthFromStart(const Access &access) {
  Index start = access.offset - loops.back();
  if (access.isGathered || indices.dependsOn(start, loops.back()))
    return 1;
  return std::gcd(alignedElements(access), start.divisor());
}

int64_t KernelInfo::packedVectorOf(const Access &access, int loop, int64_t most) {
  most = std::gcd(most, extents[loop].divisor());
  auto isSameOver = [&](int64_t run) {
    Index inRun = indices.addVariable(run), position = indices.addVariable() * run + inRun;
    return !indices.dependsOn(indices.substitute(access.offset, loops[loop], position), inRun);
  };
  if (access.isStore() || access.strides[loop] == 0)
    return 1;
  int64_t best = 1;
  while (best < std::min<int64_t>(most, 8 * access.elementBytes) && isSameOver(2 * best))
    best *= 2;
  if (access.strides[loop] >= 2 || (best == 1 && !access.leader))
    return best;

  SmallVector<int64_t> trial(loops.size(), 1);
  int64_t widest = 1;
  for (trial[loop] = 2 * best;
       trial[loop] <= most && widest * access.elementBytes < kWidestAccessBytes; trial[loop] *= 2)
    if (int64_t width = widthOf(access, trial); width > widest)
      widest = width, best = trial[loop];
  return best;
}

std::optional<Stretch> KernelInfo::stretchOf(const Access &load, int64_t vector, int64_t lanes) {
  auto [entry, isNew] = stretches.try_emplace({load.op, vector, lanes});
  return isNew ? entry->second = Stretch::find(*this, load, vector, lanes) : entry->second;
}

int64_t KernelInfo::constantRunOf(Value value) {
  int64_t known = constantRuns.lookup(value);
  return known > 0 ? known : constantRuns[value] = findConstantRun(value);
}

int64_t KernelInfo::findConstantRun(Value value) {
  constexpr int64_t kLongestRun = 4096;
  if (!contains(loopsOf(value), reductionLoop))
    return kLongestRun;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() > 0)
    return 1;
  int64_t run = kLongestRun;
  for (Value operand : op->getOperands())
    if (!hasOffset(op) || operand.getDefiningOp())
      run = std::min(run, constantRunOf(operand));
  for (; hasOffset(op) && run > 1; run /= 2) {
    Index inRun = indices.addVariable(run), position = indices.addVariable() * run + inRun;
    if (!indices.dependsOn(
            indices.substitute(indices.readOffset(op), loops[reductionLoop], position), inRun))
      break;
  }
  return run;
}

} // namespace warpfold
