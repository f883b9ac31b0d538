#include "Domain.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace warpfold {
namespace {

/// The loops, outermost first, of which `offset` is exactly the row-major position.
std::optional<SmallVector<unsigned>> denseLoopsOf(const Domain &domain, Index offset) {
  SmallVector<unsigned> order;
  for (Index stride = 1; offset != 0;) {
    auto loops = llvm::seq<unsigned>(domain.loops.size());
    auto next = llvm::find_if(loops, [&](unsigned loop) {
      Index term = domain.loops[loop] * stride;
      return !llvm::is_contained(order, loop) && term.getTerms().size() == 1 &&
             llvm::is_contained(offset.getTerms(), term.getTerms()[0]);
    });
    if (next == loops.end())
      return std::nullopt;
    order.insert(order.begin(), *next);
    offset = offset - domain.loops[*next] * stride;
    stride = stride * domain.extents[*next];
  }
  return order;
}

Indices extentsOf(const Domain &domain, ArrayRef<unsigned> loops) {
  return llvm::map_to_vector(loops, [&](unsigned loop) { return domain.extents[loop]; });
}

size_t countQuotients(const IndexAlgebra &algebra, const Index &index) {
  return llvm::count_if(index.getTerms(), [&](const Index::Term &term) {
    return llvm::any_of(term.atoms, [&](Atom atom) { return algebra.asQuotient(atom); });
  });
}

/// Replaces the kernel by one in which `outer` and `inner` are one loop, if that adds no division.
KernelOp tryJoin(IndexValues &indices, KernelOp kernel, unsigned outer, unsigned inner) {
  Domain domain(kernel, indices);
  Indices shape = extentsOf(domain, {outer, inner}), loops = domain.loops;
  auto setJoined = [&](const Index &joined) {
    Indices parts = indices.delinearize(joined, shape);
    loops[outer] = parts[0], loops[inner] = parts[1];
  };
  setJoined(indices.addVariable(productOf(shape)));
  WalkResult result = kernel.walk([&](Operation *op) {
    if (!hasOffset(op))
      return WalkResult::advance();
    Index offset = indices.readOffset(op);
    return WalkResult(
        success(countQuotients(indices, indices.substitute(offset, domain.loops, loops)) <=
                countQuotients(indices, offset)));
  });
  if (result.wasInterrupted())
    return {};

  OpBuilder builder(kernel);
  SmallVector<OpFoldResult> extents = kernel.getExtents();
  extents[inner] = indices.emitSize(builder, kernel.getLoc(), productOf(shape));
  extents.erase(extents.begin() + outer);
  auto joined = KernelOp::create(builder, kernel.getLoc(), extents, kernel.getReduces());
  loops = indices.readLoops(joined);
  loops.insert(loops.begin() + outer, 0);
  setJoined(Index(loops[inner]));
  moveBody(indices, domain, loops, joined, joined.getBody()->end());
  return joined;
}

/// Maps a guest whose link divides one of its loops, as a group norm does its channels, by taking
/// that loop as two.
std::optional<Indices> mapDividedLoop(IndexValues &indices, const Domain &guest, const Domain &host,
                                      Link link) {
  for (const Index::Term &term : link.guestOffset.getTerms()) {
    for (Atom atom : term.atoms) {
      const IndexAlgebra::Quotient *quotient = indices.asQuotient(atom);
      size_t loop = quotient ? llvm::find(guest.loops, quotient->numerator) - guest.loops.begin()
                             : guest.loops.size();
      if (loop + KernelOp(guest.kernel).getReduces() >= guest.loops.size())
        continue;
      Index inner = quotient->denominator, outer = indices.floorDiv(guest.extents[loop], inner);
      if (outer * inner != guest.extents[loop] || countQuotients(indices, outer) > 0)
        continue;
      Domain divided = guest;
      divided.loops[loop] = indices.addVariable(inner), divided.extents[loop] = inner;
      divided.loops.insert(&divided.loops[loop], indices.addVariable(outer));
      divided.extents.insert(&divided.extents[loop], outer);
      link.guestOffset = indices.substitute(link.guestOffset, guest.loops[loop],
                                            divided.loops[loop] * inner + divided.loops[loop + 1]);
      std::optional<Indices> loops = mapLoops(indices, divided, host, link);
      if (loops) {
        (*loops)[loop + 1] += (*loops)[loop] * inner;
        loops->erase(&(*loops)[loop]);
      }
      return loops;
    }
  }
  return std::nullopt;
}

} // namespace

std::optional<Indices> mapLoops(IndexValues &indices, const Domain &guest, const Domain &host,
                                const Link &link) {
  KernelOp guestOp = guest.kernel, hostOp = host.kernel;
  SmallVector<unsigned> hostLinked, guestRest;
  for (auto [loop, variable] : llvm::enumerate(host.loops)) {
    if (indices.dependsOn(link.hostOffset, variable))
      hostLinked.push_back(loop);
    else if (loop < hostOp.getNumParallelLoops() && !link.mayRepeat)
      return std::nullopt;
  }
  std::optional<SmallVector<unsigned>> linked = denseLoopsOf(guest, link.guestOffset);
  if (!linked)
    return mapDividedLoop(indices, guest, host, link);
  if (!(link.hostStores || denseLoopsOf(host, link.hostOffset)) ||
      productOf(extentsOf(guest, *linked)) != productOf(extentsOf(host, hostLinked)))
    return std::nullopt;

  Indices loops(guest.loops.size());
  auto assign = [&](ArrayRef<unsigned> chosen, const Index &flat) {
    for (auto [loop, index] :
         llvm::zip(chosen, indices.delinearize(flat, extentsOf(guest, chosen))))
      loops[loop] = index;
  };
  assign(*linked, link.hostOffset);
  llvm::copy_if(llvm::seq<unsigned>(loops.size()), std::back_inserter(guestRest),
                [&](unsigned loop) { return !llvm::is_contained(*linked, loop); });

  // Loops that the link leaves free become another sweep of the host's reduction loop.
  if (!guestRest.empty()) {
    if (hostLinked.size() == host.loops.size() ||
        productOf(extentsOf(guest, guestRest)) != host.extents.back())
      return std::nullopt;
    assign(guestRest, host.loops.back());
  }
  if (!guestOp.getReduces())
    return loops;
  bool keepsReduction = hostOp.getReduces() && loops.back() == host.loops.back() &&
                        llvm::none_of(ArrayRef(loops).drop_back(), [&](const Index &index) {
                          return indices.dependsOn(index, host.loops.back());
                        });
  return keepsReduction ? std::optional(loops) : std::nullopt;
}

void moveBody(IndexValues &indices, const Domain &guest, ArrayRef<Index> loops, KernelOp host,
              Block::iterator position) {
  KernelOp kernel = guest.kernel;
  kernel.walk([&](Operation *op) {
    if (hasOffset(op))
      indices.setOffset(op, indices.substitute(indices.readOffset(op), guest.loops, loops));
  });
  OpBuilder builder = OpBuilder::atBlockBegin(kernel.getBody());
  for (auto [loop, index] : llvm::zip(kernel.getLoops(), loops))
    if (!loop.use_empty())
      loop.replaceAllUsesWith(indices.createIndex(builder, kernel.getLoc(), index));
  host.getBody()->getOperations().splice(position, kernel.getBody()->getOperations());
  if (kernel.getScheduleAttr())
    host.setScheduleAttr(kernel.getScheduleAttr());
  indices.forget(kernel.getLoops());
  kernel.erase();
}

void joinLoops(IndexValues &indices, KernelOp kernel) {
  if (kernel.getCondition() ||
      (kernel.getSchedule() &&
       kernel.getSchedule()->getValue().loops.size() == kernel.getNumLoops()))
    return;
  for (unsigned outer = 0; outer < kernel.getNumParallelLoops(); ++outer)
    for (unsigned inner = 0; inner < kernel.getNumParallelLoops(); ++inner)
      if (KernelOp joined = outer == inner ? nullptr : tryJoin(indices, kernel, outer, inner))
        return joinLoops(indices, joined);
}

} // namespace warpfold
