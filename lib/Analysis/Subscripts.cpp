#include "tornado/Analysis/Subscripts.h"

#include <numeric>

using namespace mlir;

namespace tornado {

/// The largest stride of which all with the highest term hold a whole number.
/// Among those it follows the shortest, so a diagonal is a row and an element.
static std::optional<Polynomial> chooseStride(const LinearForm &form) {
  const Polynomial *best = nullptr;
  for (const Polynomial &stride : llvm::make_second_range(form.strides))
    if (!best || Polynomial::isLower(best->lead().first, stride.lead().first) ||
        (best->lead().first == stride.lead().first &&
         stride.terms.size() < best->terms.size()))
      best = &stride;
  if (!best->isModest())
    return std::nullopt;
  const std::int64_t content = best->content();
  std::int64_t multiple = 0;
  const Polynomial unit =
      best->dividedBy(best->lead().second < 0 ? -content : content).value_or(1);
  const auto [lead, coefficient] = unit.lead();
  for (const Polynomial &stride : llvm::make_second_range(form.strides)) {
    const auto [own, size] = stride.lead();
    if (own != lead)
      continue;
    if (size % coefficient || !llvm::isInt<40>(size))
      return std::nullopt;
    multiple = std::gcd(multiple, size / coefficient);
  }
  // Between rows 2i and 2j + 1 lies an odd number of rows.
  if (const auto own = form.base.terms.find(lead);
      own != form.base.terms.end() && own->second % coefficient == 0 &&
      llvm::isInt<40>(own->second))
    multiple = std::gcd(multiple, own->second / coefficient);
  return unit * multiple;
}

/// A stride for the largest constant ones, if there are others far smaller.
static std::optional<std::int64_t>
chooseConstantStride(const LinearForm &form) {
  constexpr std::int64_t leastRow = 3;
  SmallVector<std::int64_t> sizes;
  for (const Polynomial &stride : llvm::make_second_range(form.strides))
    sizes.push_back(std::abs(stride.constantTerm()));
  llvm::sort(sizes, std::greater());
  std::int64_t common = 0;
  for (std::size_t last = 0; last + 1 < sizes.size(); ++last) {
    common = std::gcd(common, sizes[last]);
    if (sizes[last] / leastRow >= sizes[last + 1] && llvm::isInt<48>(sizes[0]))
      return common / leastRow >= sizes[last + 1] ? common : sizes[last];
  }
  // A column that starts on the diagonal has strides of a row, and of a row and
  // an element.
  constexpr std::int64_t leastLongRow = 16;
  if (!sizes.empty() && llvm::isInt<48>(sizes[0]) && sizes[0] != sizes.back() &&
      sizes[0] - sizes.back() <= sizes.back() / leastLongRow)
    return sizes.back();
  return std::nullopt;
}

static std::int64_t nearestMultiple(std::int64_t value, std::int64_t size) {
  return llvm::divideFloorSigned(value + size / 2, size);
}

/// The constant, with the middle of each short loop over a record's fields.
static std::int64_t middleOf(const LinearForm &form, std::int64_t record,
                             const Domain &domain) {
  std::int64_t middle = form.base.constantTerm();
  for (const auto &[counter, stride] : form.strides) {
    const Value count =
        domain.linearizer.counters[counter % secondIteration].count;
    if (const std::int64_t steps = count ? constantOf(count).value_or(0) : 0,
        size = std::abs(stride.constantTerm());
        steps > 0 && size > 0 && steps <= record / size)
      middle += stride.constantTerm() * (steps - 1) / 2;
  }
  return middle;
}

/// 1 or -1 if the form has no symbol and always has that sign, and else 0.
static int signOf(const LinearForm &form) {
  const std::int64_t constant = form.base.constant().value_or(0);
  const int sign = constant > 0 ? 1 : -1;
  return constant &&
                 llvm::all_of(form.strides,
                              [&](const auto &entry) {
                                return entry.second.constantTerm() * sign > 0;
                              })
             ? sign
             : 0;
}

/// `n - 1 - j` is the end of this row, and not a place before the next.
static void carry(Subscripts &found) {
  for (unsigned upper = found.forms.size(); upper-- > 0;) {
    const bool isLast = upper + 1 == found.forms.size();
    LinearForm &lower = isLast ? found.bytes : found.forms[upper + 1];
    const int sign = signOf(lower);
    Polynomial rest = found.strides[upper];
    const Polynomial ratio =
        rest.takeMultiples(isLast ? 1 : found.strides[upper + 1]);
    if (rest != 0 || found.forms[upper].base.constantTerm() * sign >= 0)
      continue;
    found.forms[upper] = found.forms[upper] + sign;
    lower.base = lower.base - ratio * sign;
  }
}

/// The part of a distance that no counter changes, and that is a product of a
/// row's length and more, as between `a[z][y]` and `a[z + 1][y]` for one z.
static std::optional<Polynomial> planeApart(const LinearForm &distance,
                                            bool evenIfWholeRows) {
  const std::optional<Polynomial> row =
      distance.isAffine() || distance.base.terms.empty()
          ? std::nullopt
          : chooseStride(distance);
  if (!row)
    return std::nullopt;
  const auto [lead, coefficient] = distance.base.lead();
  const auto [own, length] = row->lead();
  if (lead.size() <= own.size() || !std::ranges::includes(lead, own) ||
      !llvm::isInt<40>(coefficient) ||
      (coefficient % length == 0 && !evenIfWholeRows))
    return std::nullopt;
  Polynomial plane;
  plane.terms[lead] = coefficient;
  return plane;
}

std::optional<Subscripts> Subscripts::of(LinearForm distance, Domain &domain,
                                         bool splitsConstants) {
  Subscripts found;
  if (const auto plane = planeApart(distance, splitsConstants)) {
    const int sign = plane->lead().second < 0 ? -1 : 1;
    found.strides.push_back(*plane * sign);
    found.forms.push_back({sign, {}});
    distance.base = distance.base - *plane;
  }
  while (!distance.isAffine()) {
    const std::optional<Polynomial> stride = chooseStride(distance);
    if (!stride)
      return std::nullopt;
    LinearForm form;
    for (const auto &[counter, own] : distance.strides)
      if (own.lead().first == stride->lead().first)
        form.strides[counter] = own.lead().second / stride->lead().second;
    distance = distance - form * *stride;
    form.base = distance.base.takeMultiples(*stride);
    found.strides.push_back(*stride);
    found.forms.push_back(form);
  }
  found.bytes = distance;
  carry(found);
  while (const auto stride =
             splitsConstants && llvm::isInt<48>(found.bytes.base.constantTerm())
                 ? chooseConstantStride(found.bytes)
                 : std::nullopt) {
    LinearForm form{
        nearestMultiple(middleOf(found.bytes, *stride, domain), *stride), {}};
    for (const auto &[monomial, coefficient] : found.bytes.base.terms)
      if (const std::int64_t rows = nearestMultiple(coefficient, *stride);
          rows && !monomial.empty())
        form.base.terms[monomial] = rows;
    for (const auto &[counter, own] : found.bytes.strides)
      if (const std::int64_t rows =
              nearestMultiple(own.constantTerm(), *stride))
        form.strides[counter] = rows;
    found.bytes = found.bytes - form * *stride;
    found.strides.push_back(*stride);
    found.forms.push_back(form);
  }
  auto isBounded = [&](const LinearForm &form) {
    return domain.isBounded(form);
  };
  if ((!found.forms.empty() && !isBounded(found.bytes)) ||
      (found.forms.size() > 1 && !llvm::all_of(found.forms, isBounded)))
    return std::nullopt;
  return found;
}

Value Subscripts::buildCheck(Builder &host, Domain &domain,
                             unsigned width) const {
  auto reachOf = [&](const LinearForm &form) {
    const Value up = domain.greatest(host, form);
    return host.max(up, domain.greatest(host, form * -1));
  };
  const auto sizes = llvm::map_to_vector(
      strides, [&](const Polynomial &one) { return reachOf({one, {}}); });
  const Value zero = host.i64(0), first = host.add(reachOf(bytes), width);
  Value holds = host.boolean(true);
  for (const unsigned own : llvm::seq<unsigned>(forms.size())) {
    Value below = first;
    for (const unsigned other : llvm::seq<unsigned>(forms.size()))
      if (other != own) {
        const Value isSmaller = host.compare(
            other > own ? Builder::Predicate::sle : Builder::Predicate::slt,
            sizes[other], sizes[own]);
        below = host.add(
            below,
            host.select(isSmaller,
                        host.mul(reachOf(forms[other]), sizes[other]), zero));
      }
    Value fits = host.compare(Builder::Predicate::sle, below, sizes[own]);
    if (domain.isBounded(forms[own]))
      fits = host.bitOr(fits, host.equal(reachOf(forms[own]), zero));
    holds = host.bitAnd(fits, holds);
  }
  return holds;
}

} // namespace tornado
