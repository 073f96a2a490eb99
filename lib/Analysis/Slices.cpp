#include "tornado/Analysis/Slices.h"

#include <set>

using namespace mlir;

namespace tornado {
namespace {

/// Offsets that differ only in their constants.
struct Inside {
  LinearForm form;
  std::int64_t first, end;
};

/// Leaves the bytes within a slice in `base`. A constant beside a symbol, as in
/// `a[i][n - 2]`, may be negative.
Polynomial takeSlices(Polynomial &base, const Polynomial &stride) {
  const std::optional<std::int64_t> size = stride.constant();
  if (!size)
    return base.takeMultiples(stride);
  const std::int64_t constant = base.constantTerm();
  base = base - constant;
  const Polynomial slices = base.takeMultiples(stride);
  const std::int64_t more =
      llvm::divideFloorSigned(constant + (base == 0 ? 0 : *size / 2), *size);
  base = base + (constant - more * *size);
  return slices + more;
}

/// Whether some term is a fair part of a stride times more symbols, as a plane
/// is of two rows. That will not lie within one slice.
bool outgrows(const Polynomial &inside, const Polynomial &stride) {
  constexpr std::int64_t leastRow = 8;
  const auto [symbols, size] = stride.lead();
  return llvm::any_of(inside.terms, [&](const auto &term) {
    return term.first.size() > symbols.size() &&
           std::ranges::includes(term.first, symbols) &&
           std::abs(term.second) * leastRow > size;
  });
}

/// The fewest slices that some loop steps over. Any other distance is more
/// likely a dependence than another row.
std::optional<Polynomial> findPeriod(ArrayRef<Polynomial> strides,
                                     const Polynomial &slice) {
  auto sizeOf = [](const Polynomial &one) {
    return std::pair(one.lead().first.size(), std::abs(one.lead().second));
  };
  std::optional<Polynomial> least;
  for (Polynomial rest :
       llvm::make_filter_range(strides, std::mem_fn(&Polynomial::isModest)))
    if (const Polynomial count = rest.takeMultiples(slice);
        rest == 0 && count != 1 && count != -1 &&
        (!least || sizeOf(count) < sizeOf(*least)))
      least = count;
  return least;
}

} // namespace

Value buildSliceCheck(ArrayRef<SlicedAccess> accesses,
                      ArrayRef<Polynomial> strides, Builder &host,
                      Domain &domain) {
  const Polynomial signedStride =
      accesses[0].offset.stride(accesses[0].counter);
  if (signedStride == 0 || !signedStride.isModest())
    return nullptr;
  const Polynomial stride =
      signedStride * (signedStride.lead().second < 0 ? -1 : 1);
  SmallVector<Inside, 0> insides;
  SmallVector<Polynomial, 0> distances;
  std::optional<Polynomial> firstSlice;
  std::set<unsigned> counters;
  for (const auto &[offset, counter, width] : accesses) {
    if (offset.stride(counter) != signedStride || !offset.base.isModest() ||
        !llvm::all_of(llvm::make_second_range(offset.strides),
                      std::mem_fn(&Polynomial::isModest)))
      return nullptr;
    counters.insert(counter);
    LinearForm inside{offset.base, {}};
    const Polynomial slice = takeSlices(inside.base, stride);
    firstSlice = firstSlice.value_or(slice);
    distances.push_back(slice - *firstSlice);
    for (auto [other, rest] : offset.strides) {
      if (other != counter)
        distances.push_back(rest.takeMultiples(stride));
      if (other != counter && rest != 0)
        inside.strides[other] = rest;
    }
    const std::int64_t first = inside.base.constantTerm();
    inside = inside + -first;
    if (!domain.isBounded(inside) || outgrows(inside.base, stride) ||
        llvm::any_of(inside.strides, [&](const auto &entry) {
          return outgrows(entry.second, stride);
        }))
      return nullptr;
    auto *known = llvm::find_if(
        insides, [&](const Inside &one) { return one.form == inside; });
    if (known == insides.end())
      known = &insides.emplace_back(Inside{inside, first, first});
    known->first = std::min(known->first, first);
    known->end = std::max(known->end, first + width);
  }

  auto sizeOf = [&](const Polynomial &polynomial) {
    return host.max(domain.greatest(host, {polynomial, {}}),
                    domain.greatest(host, {polynomial * -1, {}}));
  };
  Value holds = host.boolean(true);
  llvm::erase(distances, Polynomial(0));
  if (!distances.empty()) {
    const std::optional<Polynomial> period = findPeriod(strides, stride);
    if (!period || llvm::any_of(distances, [&](Polynomial rest) {
          rest.takeMultiples(*period);
          return rest != 0;
        }))
      return nullptr;
    for (const unsigned counter : counters) {
      const LinearForm own{0, {{counter, 1}}};
      if (!domain.isBounded(own))
        return nullptr;
      holds = host.bitAnd(
          host.less(domain.greatest(host, own), sizeOf(*period)), holds);
    }
  }
  Value first, end;
  for (const Inside &inside : insides) {
    const Value low = domain.least(host, inside.form + inside.first),
                high = domain.greatest(host, inside.form + inside.end);
    first = first ? host.min(first, low) : low;
    end = end ? host.max(end, high) : high;
  }
  holds = host.bitAnd(host.compare(Builder::Predicate::sle,
                                   host.sub(end, first), sizeOf(stride)),
                      holds);
  return constantOf(holds) == 0 ? nullptr : holds;
}

} // namespace tornado
