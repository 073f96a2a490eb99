#include "tornado/Analysis/Polyhedron.h"

#include "mlir/Analysis/Presburger/IntegerRelation.h"

using namespace mlir;

namespace tornado {
namespace {

/// The solver's time can grow exponentially with this.
constexpr unsigned maxVariables = 32;

class Columns {
public:
  Columns(const Constraints &naturals, const Constraints &zeros)
      : naturals(naturals), zeros(zeros) {
    for (const LinearForm &form :
         llvm::concat<const LinearForm>(naturals, zeros)) {
      for (const auto &[counter, stride] : form.strides)
        counters[counter] = 0;
      for (const auto &[monomial, coefficient] : form.base.terms)
        if (!monomial.empty())
          monomials[monomial] = 0;
    }
    for (auto &[counter, column] : counters)
      column = size++;
    for (auto &[monomial, column] : monomials)
      column = size++;
  }

  presburger::IntegerPolyhedron build() const {
    presburger::IntegerPolyhedron set(
        presburger::PresburgerSpace::getSetSpace(size));
    for (const LinearForm &form : naturals)
      set.addInequality(rowOf(form));
    for (const LinearForm &form : zeros)
      set.addEquality(rowOf(form));
    return set;
  }

  std::map<unsigned, unsigned> counters;
  unsigned size = 0;

private:
  SmallVector<std::int64_t> rowOf(const LinearForm &form) const {
    SmallVector<std::int64_t> row(size + 1);
    for (const auto &[counter, stride] : form.strides)
      row[counters.at(counter)] = stride.constantTerm();
    for (const auto &[monomial, coefficient] : form.base.terms)
      row[monomial.empty() ? size : monomials.at(monomial)] = coefficient;
    return row;
  }

  const Constraints &naturals, &zeros;
  std::map<Polynomial::Monomial, unsigned> monomials;
};

} // namespace

void Polyhedron::require(const LinearForm &natural) {
  if (natural.isAffine() && !llvm::is_contained(naturals, natural))
    naturals.push_back(natural);
}

void Polyhedron::require(ArrayRef<LinearForm> constraints) {
  for (const LinearForm &form : constraints)
    require(form);
}

void Polyhedron::requireZero(const LinearForm &form) {
  if (form.isAffine())
    zeros.push_back(form);
}

bool Polyhedron::isEmpty() const {
  const Columns columns(naturals, zeros);
  return columns.size <= maxVariables && columns.build().isIntegerEmpty();
}

std::optional<std::map<unsigned, std::int64_t>> Polyhedron::findLeast() const {
  const Columns columns(naturals, zeros);
  if (columns.size > maxVariables || columns.build().isIntegerEmpty())
    return std::nullopt;
  const auto least = columns.build().findIntegerLexMin();
  if (!least.isBounded())
    return std::nullopt;
  std::map<unsigned, std::int64_t> point;
  for (const auto &[counter, column] : columns.counters)
    point[counter] = static_cast<std::int64_t>((*least)[column]);
  return point;
}

} // namespace tornado
