#include "warpfold/Analysis/Index.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace warpfold {
namespace {

using Term = Index::Term;

Index indexOf(Atom atom) { return Index(Term{{atom}, 1}); }

/// `index` as `whole * divisor + rest`, with every term that divides evenly in `whole`.
std::pair<Index, Index> splitMultiples(const Index &index, const Term &divisor) {
  Index whole;
  for (const Term &term : index.getTerms()) {
    if (!llvm::includes(term.atoms, divisor.atoms))
      continue;
    if (!term.atoms.empty() && term.coefficient % divisor.coefficient != 0)
      continue;
    Term quotient{{}, llvm::divideFloorSigned(term.coefficient, divisor.coefficient)};
    std::ranges::set_difference(term.atoms, divisor.atoms, std::back_inserter(quotient.atoms));
    whole += Index(quotient);
  }
  return {whole, index - whole * Index(divisor)};
}

bool usesOnlyAtomsOf(const Index &index, const Index &other) {
  auto inOther = [&](Atom atom) {
    return llvm::any_of(other.getTerms(),
                        [&](const Term &term) { return llvm::is_contained(term.atoms, atom); });
  };
  return llvm::all_of(index.getTerms(),
                      [&](const Term &term) { return llvm::all_of(term.atoms, inOther); });
}

} // namespace

bool Term::operator<(const Term &other) const {
  return std::tie(atoms, coefficient) < std::tie(other.atoms, other.coefficient);
}

Index::Index(int64_t constant) : Index(Term{{}, constant}) {}

Index::Index(Term term) {
  if (term.coefficient != 0)
    terms.push_back(std::move(term));
}

Index operator+(const Index &a, const Index &b) {
  Index sum;
  const Term *left = a.terms.begin(), *right = b.terms.begin();
  while (left != a.terms.end() && right != b.terms.end()) {
    if (left->atoms != right->atoms) {
      sum.terms.push_back(left->atoms < right->atoms ? *left++ : *right++);
      continue;
    }
    int64_t coefficient = 0;
    llvm::AddOverflow(left->coefficient, right->coefficient, coefficient);
    if (coefficient != 0)
      sum.terms.push_back({left->atoms, coefficient});
    ++left, ++right;
  }
  sum.terms.append(left, a.terms.end());
  sum.terms.append(right, b.terms.end());
  return sum;
}

Index operator*(const Index &a, const Index &b) {
  Index product;
  for (const Term &left : a.terms) {
    for (const Term &right : b.terms) {
      // Wraps, as the `index` type does.
      Term term{{}, 0};
      llvm::MulOverflow(left.coefficient, right.coefficient, term.coefficient);
      std::ranges::merge(left.atoms, right.atoms, std::back_inserter(term.atoms));
      product += Index(std::move(term));
    }
  }
  return product;
}

std::optional<int64_t> Index::asConstant() const {
  if (terms.empty() || terms.back().atoms.empty())
    return constantPart();
  return std::nullopt;
}

std::optional<Atom> Index::asAtom() const {
  if (terms.size() == 1 && terms[0].coefficient == 1 && terms[0].atoms.size() == 1)
    return terms[0].atoms[0];
  return std::nullopt;
}

int64_t Index::constantPart() const {
  return !terms.empty() && terms[0].atoms.empty() ? terms[0].coefficient : 0;
}

int64_t Index::divisor() const {
  int64_t divisor = 0;
  for (const Term &term : terms)
    divisor = std::gcd(divisor, term.coefficient);
  return divisor;
}

Index productOf(llvm::ArrayRef<Index> factors) {
  return std::accumulate(factors.begin(), factors.end(), Index(1), std::multiplies<>());
}

Index IndexAlgebra::addVariable(std::optional<Index> limit) {
  if (limit == Index(1))
    return 0;
  Index variable = indexOf(atoms.size());
  atoms.push_back({std::nullopt, limit ? *limit - 1 : variable, true});
  return variable;
}

Index IndexAlgebra::floorDiv(const Index &numerator, const Index &denominator) {
  // Only a position in an empty tensor is divided by zero, and nothing uses it.
  if (denominator == 0 || numerator == 0)
    return 0;
  if (denominator.getTerms().size() != 1 || denominator.getTerms()[0].coefficient < 0)
    return boundsShowBelow(numerator, denominator) ? 0 : quotientAtom(numerator, denominator);

  const Term &divisor = denominator.getTerms()[0];
  auto [whole, rest] = splitMultiples(numerator, divisor);
  if (rest == 0 || boundsShowBelow(rest, denominator))
    return whole;
  if (auto known = knownQuotients.find({rest, denominator}); known != knownQuotients.end())
    return whole + known->second;

  std::optional<Index> quotient = divideInTwoSteps(rest, divisor);
  std::optional<Atom> atom = (rest - rest.constantPart()).asAtom();
  if (const Quotient *inner = atom ? asQuotient(*atom) : nullptr; inner && !quotient)
    quotient = floorDiv(inner->numerator + inner->denominator * rest.constantPart(),
                        inner->denominator * denominator);
  if (!quotient)
    return whole + quotientAtom(rest, denominator);
  knownQuotients[{rest, denominator}] = *quotient;
  return whole + *quotient;
}

/// Uses `a / (g * c) == (a / g) / c` for a factor `g` whose division leaves nothing new behind.
std::optional<Index> IndexAlgebra::divideInTwoSteps(const Index &numerator,
                                                    const Term &denominator) {
  for (const Term &term : numerator.getTerms()) {
    Term factor{{}, std::gcd(term.coefficient, denominator.coefficient)};
    std::ranges::set_intersection(term.atoms, denominator.atoms, std::back_inserter(factor.atoms));
    if (term.atoms.empty() || Index(factor) == 1 || factor == denominator)
      continue;
    Index partial = floorDiv(numerator, Index(factor));
    if (usesOnlyAtomsOf(partial, numerator))
      return floorDiv(partial, splitMultiples(Index(denominator), factor).first);
  }
  return std::nullopt;
}

Index IndexAlgebra::quotientAtom(const Index &numerator, const Index &denominator) {
  auto [entry, isNew] = knownQuotients.try_emplace({numerator, denominator}, indexOf(atoms.size()));
  if (!isNew)
    return entry->second;

  Index largest = entry->second;
  std::optional<Index> top = largestOf(numerator);
  if (top && denominator.getTerms().size() == 1) {
    auto [whole, rest] = splitMultiples(*top + 1, denominator.getTerms()[0]);
    if (rest == 0)
      largest = whole - 1;
    else if (rest.asConstant() && denominator.asConstant())
      largest = whole;
  }
  atoms.push_back({Quotient{numerator, denominator}, largest, isNonNegative(numerator)});
  return entry->second;
}

Index IndexAlgebra::linearize(llvm::ArrayRef<Index> position, llvm::ArrayRef<Index> shape) {
  Index flat;
  for (auto [coordinate, extent] : llvm::zip_equal(position, shape))
    flat = flat * extent + coordinate;
  return flat;
}

llvm::SmallVector<Index> IndexAlgebra::delinearize(Index flat, llvm::ArrayRef<Index> shape) {
  llvm::SmallVector<Index> position(shape.size());
  const Index *outermost = llvm::find_if(shape, [](const Index &extent) { return extent != 1; });
  for (size_t axis = shape.size(); axis-- > 0;) {
    Index outer = &shape[axis] == outermost ? 0 : floorDiv(flat, shape[axis]);
    position[axis] = shape[axis] == 1 ? 0 : flat - outer * shape[axis];
    flat = outer;
  }
  return position;
}

Index IndexAlgebra::substitute(const Index &index,
                               llvm::function_ref<std::optional<Index>(Atom)> replace) {
  Index sum;
  for (const Term &term : index.getTerms()) {
    Index product = term.coefficient;
    for (Atom atom : term.atoms) {
      if (const Quotient *quotient = asQuotient(atom))
        product = product * floorDiv(substitute(quotient->numerator, replace),
                                     substitute(quotient->denominator, replace));
      else
        product = product * replace(atom).value_or(indexOf(atom));
    }
    sum += product;
  }
  return sum;
}

Index IndexAlgebra::substitute(const Index &index, llvm::ArrayRef<Index> variables,
                               llvm::ArrayRef<Index> values) {
  return substitute(index, [&](Atom atom) -> std::optional<Index> {
    for (auto [variable, value] : llvm::zip_equal(variables, values))
      if (variable.asAtom() == atom)
        return value;
    return std::nullopt;
  });
}

std::optional<Index> IndexAlgebra::largestOf(const Index &index) const {
  Index sum;
  for (const Term &term : index.getTerms()) {
    Index product = term.coefficient;
    for (Atom atom : term.atoms) {
      if (!atoms[atom].nonNegative)
        return std::nullopt;
      product = product * (term.coefficient > 0 ? atoms[atom].largest : 0);
    }
    sum += product;
  }
  return sum;
}

bool IndexAlgebra::isNonNegative(const Index &index) const {
  std::optional<Index> mostNegative = largestOf(index * -1);
  return mostNegative && llvm::all_of(mostNegative->getTerms(),
                                      [](const Term &term) { return term.coefficient < 0; });
}

bool IndexAlgebra::boundsShowBelow(const Index &index, const Index &limit) const {
  std::optional<Index> largest = largestOf(index);
  return largest && isNonNegative(index) && isNonNegative(limit - 1 - *largest);
}

bool IndexAlgebra::isInRange(const Index &index, const Index &limit) {
  return limit != 0 && floorDiv(index, limit) == 0;
}

void IndexAlgebra::forEachVariable(const Index &index, llvm::function_ref<void(Atom)> visit) const {
  for (const Term &term : index.getTerms()) {
    for (Atom atom : term.atoms) {
      if (const Quotient *quotient = asQuotient(atom)) {
        forEachVariable(quotient->numerator, visit);
        forEachVariable(quotient->denominator, visit);
      } else {
        visit(atom);
      }
    }
  }
}

bool IndexAlgebra::dependsOn(const Index &index, const Index &variable) const {
  bool found = false;
  forEachVariable(index, [&](Atom atom) { found |= variable.asAtom() == atom; });
  return found;
}

const IndexAlgebra::Quotient *IndexAlgebra::asQuotient(Atom atom) const {
  const std::optional<Quotient> &quotient = atoms[atom].quotient;
  return quotient ? &*quotient : nullptr;
}

} // namespace warpfold
