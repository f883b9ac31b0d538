#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

namespace warpfold {

/// A variable or a quotient, numbered by the `IndexAlgebra` that made it.
using Atom = unsigned;

/// An integer polynomial in atoms, kept in one canonical form so that `==` compares values.
class Index {
public:
  struct Term {
    /// Sorted; empty for the constant term.
    llvm::SmallVector<Atom, 2> atoms;
    int64_t coefficient;

    bool operator==(const Term &) const = default;
    bool operator<(const Term &other) const;
  };

  Index(int64_t constant = 0); // NOLINT(google-explicit-constructor)
  explicit Index(Term term);

  friend Index operator+(const Index &a, const Index &b);
  friend Index operator*(const Index &a, const Index &b);
  friend Index operator-(const Index &a, const Index &b) { return a + b * -1; }
  Index &operator+=(const Index &other) { return *this = *this + other; }
  bool operator==(const Index &) const = default;
  bool operator<(const Index &other) const { return terms < other.terms; }

  llvm::ArrayRef<Term> getTerms() const { return terms; }
  std::optional<int64_t> asConstant() const;
  std::optional<Atom> asAtom() const;
  int64_t constantPart() const;
  /// The greatest number known to divide it; 0 for zero.
  int64_t divisor() const;

private:
  llvm::SmallVector<Term, 3> terms;
};

using Indices = llvm::SmallVector<Index>;

Index productOf(llvm::ArrayRef<Index> factors);

/// Makes the atoms of `Index` polynomials, and divides them using what is known of their ranges.
///
/// A remainder is always spelled `a - c * (a / c)`, so a reshape followed by its inverse cancels by
/// plain arithmetic. With `lane < 4`, `(128 * tile + 32 * lane + 5) / 128` is `tile`, which is how
/// the emitter learns that a warp shares one scale.
///
/// Upstream's affine simplifier uses no ranges and gives up on strides that are symbols; both
/// matter here. A simplification that this one misses costs speed, never correctness.
class IndexAlgebra {
public:
  struct Quotient {
    Index numerator, denominator;
  };

  /// A new variable in `[0, limit)`, or any non-negative one.
  Index addVariable(std::optional<Index> limit = std::nullopt);

  /// Rounds down. The denominator is positive wherever the result is used.
  Index floorDiv(const Index &numerator, const Index &denominator);
  Index ceilDiv(const Index &a, const Index &b) { return floorDiv(a + b - 1, b); }
  Index mod(const Index &a, const Index &b) { return a - floorDiv(a, b) * b; }

  /// Between a row-major position in `shape` and its flat number.
  static Index linearize(llvm::ArrayRef<Index> position, llvm::ArrayRef<Index> shape);
  llvm::SmallVector<Index> delinearize(Index flat, llvm::ArrayRef<Index> shape);

  /// Replaces each variable for which `replace` gives a value, and simplifies.
  Index substitute(const Index &index, llvm::function_ref<std::optional<Index>(Atom)> replace);
  Index substitute(const Index &index, llvm::ArrayRef<Index> variables,
                   llvm::ArrayRef<Index> values);

  /// These answer true only for what they can prove.
  bool isNonNegative(const Index &index) const;
  bool isInRange(const Index &index, const Index &limit);

  bool dependsOn(const Index &index, const Index &variable) const;
  void forEachVariable(const Index &index, llvm::function_ref<void(Atom)> visit) const;

  /// Null for a variable.
  const Quotient *asQuotient(Atom atom) const;

private:
  struct AtomFacts {
    std::optional<Quotient> quotient;
    /// An upper bound; the atom itself where there is no better one.
    Index largest;
    bool nonNegative;
  };

  std::optional<Index> largestOf(const Index &index) const;
  bool boundsShowBelow(const Index &index, const Index &limit) const;
  std::optional<Index> divideInTwoSteps(const Index &numerator, const Index::Term &denominator);
  Index quotientAtom(const Index &numerator, const Index &denominator);

  std::deque<AtomFacts> atoms;
  std::map<std::pair<Index, Index>, Index> knownQuotients;
};

} // namespace warpfold
