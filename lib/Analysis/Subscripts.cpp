#include "tornado/Analysis/Subscripts.h"

#include <numeric>

using namespace mlir;

namespace tornado {

using Monomial = Polynomial::Monomial;

static bool isLower(const Monomial &a, const Monomial &b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

static std::pair<Monomial, std::int64_t> leadOf(const Polynomial &polynomial) {
  return *llvm::max_element(polynomial.terms, [](const auto &a, const auto &b) {
    return isLower(a.first, b.first);
  });
}

/// Leaves the remainder in `dividend`.
static Polynomial divide(Polynomial &dividend, const Polynomial &divisor) {
  const auto [lead, coefficient] = leadOf(divisor);
  Polynomial quotient;
  while (true) {
    const auto term = llvm::find_if(dividend.terms, [&](const auto &one) {
      return std::ranges::includes(one.first, lead) &&
             one.second % coefficient == 0;
    });
    if (term == dividend.terms.end())
      return quotient;
    Monomial rest;
    std::ranges::set_difference(term->first, lead, std::back_inserter(rest));
    Polynomial part;
    part.terms[rest] = term->second / coefficient;
    quotient = quotient + part;
    dividend = dividend - part * divisor;
  }
}

/// The largest stride of which all with the highest term hold a whole number.
/// Among those it follows the shortest, so a diagonal is a row and an element.
static std::optional<Polynomial> chooseStride(const LinearForm &form) {
  const Polynomial *best = nullptr;
  for (const Polynomial &stride : llvm::make_second_range(form.strides))
    if (!best || isLower(leadOf(*best).first, leadOf(stride).first) ||
        (leadOf(*best).first == leadOf(stride).first &&
         stride.terms.size() < best->terms.size()))
      best = &stride;
  std::int64_t content = 0, multiple = 0;
  for (const std::int64_t coefficient : llvm::make_second_range(best->terms)) {
    if (!llvm::isInt<40>(coefficient))
      return std::nullopt;
    content = std::gcd(content, coefficient);
  }
  const Polynomial unit =
      best->dividedBy(leadOf(*best).second < 0 ? -content : content)
          .value_or(1);
  const auto [lead, coefficient] = leadOf(unit);
  for (const Polynomial &stride : llvm::make_second_range(form.strides)) {
    const auto [own, size] = leadOf(stride);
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
        divide(rest, isLast ? 1 : found.strides[upper + 1]);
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
  const auto [lead, coefficient] = leadOf(distance.base);
  const auto [own, length] = leadOf(*row);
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
    const int sign = leadOf(*plane).second < 0 ? -1 : 1;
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
      if (leadOf(own).first == leadOf(*stride).first)
        form.strides[counter] = leadOf(own).second / leadOf(*stride).second;
    distance = distance - form * *stride;
    form.base = divide(distance.base, *stride);
    found.strides.push_back(*stride);
    found.forms.push_back(form);
  }
  found.bytes = distance;
  carry(found);
  while (const auto stride =
             splitsConstants && llvm::isInt<48>(found.bytes.base.constantTerm())
                 ? chooseConstantStride(found.bytes)
                 : std::nullopt) {
    LinearForm form{nearestMultiple(found.bytes.base.constantTerm(), *stride),
                    {}};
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
