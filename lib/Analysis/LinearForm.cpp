#include "tornado/Analysis/LinearForm.h"

#include <numeric>

using namespace mlir;

namespace tornado {

static void addTerm(Polynomial &sum, const Polynomial::Monomial &monomial,
                    std::uint64_t coefficient) {
  std::int64_t &total = sum.terms[monomial];
  total = static_cast<std::int64_t>(total + coefficient);
  if (total == 0)
    sum.terms.erase(monomial);
}

Polynomial::Polynomial(std::int64_t constant) { addTerm(*this, {}, constant); }

Polynomial Polynomial::symbol(unsigned number) {
  Polynomial result;
  addTerm(result, {number}, 1);
  return result;
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  Polynomial sum = *this;
  for (const auto &[monomial, coefficient] : other.terms)
    addTerm(sum, monomial, coefficient);
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial product;
  for (const auto &[left, a] : terms)
    for (const auto &[right, b] : other.terms) {
      Monomial monomial;
      std::merge(left.begin(), left.end(), right.begin(), right.end(),
                 std::back_inserter(monomial));
      addTerm(product, monomial, static_cast<std::uint64_t>(a) * b);
    }
  return product;
}

std::int64_t Polynomial::constantTerm() const {
  const auto found = terms.find({});
  return found == terms.end() ? 0 : found->second;
}

std::optional<std::int64_t> Polynomial::constant() const {
  if (terms.size() == terms.count({}))
    return constantTerm();
  return std::nullopt;
}

std::optional<Polynomial> Polynomial::dividedBy(std::int64_t divisor) const {
  Polynomial quotient = *this;
  for (std::int64_t &coefficient : llvm::make_second_range(quotient.terms)) {
    if (coefficient % divisor)
      return std::nullopt;
    coefficient /= divisor;
  }
  return quotient;
}

Polynomial Polynomial::takeMultiples(const Polynomial &divisor) {
  const auto [highest, coefficient] = divisor.lead();
  Polynomial quotient;
  while (true) {
    const auto term = llvm::find_if(terms, [&](const auto &one) {
      return std::ranges::includes(one.first, highest) &&
             one.second % coefficient == 0;
    });
    if (term == terms.end())
      return quotient;
    Monomial rest;
    std::ranges::set_difference(term->first, highest, std::back_inserter(rest));
    Polynomial part;
    part.terms[rest] = term->second / coefficient;
    quotient = quotient + part;
    *this = *this - part * divisor;
  }
}

std::pair<Polynomial::Monomial, std::int64_t> Polynomial::lead() const {
  return *llvm::max_element(terms, [](const auto &a, const auto &b) {
    return isLower(a.first, b.first);
  });
}

std::int64_t Polynomial::content() const {
  std::int64_t common = 0;
  for (const std::int64_t coefficient : llvm::make_second_range(terms))
    common = std::gcd(common, coefficient);
  return common;
}

Polynomial LinearForm::stride(unsigned counter) const {
  const auto found = strides.find(counter);
  return found == strides.end() ? Polynomial() : found->second;
}

static LinearForm withoutZeros(LinearForm form) {
  std::erase_if(form.strides,
                [](const auto &entry) { return entry.second == 0; });
  return form;
}

LinearForm LinearForm::operator+(const LinearForm &other) const {
  LinearForm sum{base + other.base, strides};
  for (const auto &[counter, added] : other.strides)
    sum.strides[counter] = stride(counter) + added;
  return withoutZeros(std::move(sum));
}

LinearForm LinearForm::operator*(const Polynomial &factor) const {
  LinearForm product{base * factor, {}};
  for (const auto &[counter, step] : strides)
    product.strides[counter] = step * factor;
  return withoutZeros(std::move(product));
}

std::optional<LinearForm> LinearForm::dividedBy(std::int64_t divisor) const {
  LinearForm quotient = *this;
  bool exact = true;
  auto divide = [&](Polynomial &part) {
    const std::optional<Polynomial> divided = part.dividedBy(divisor);
    exact &= divided.has_value();
    part = divided.value_or(0);
  };
  divide(quotient.base);
  llvm::for_each(llvm::make_second_range(quotient.strides), divide);
  return exact ? std::optional(quotient) : std::nullopt;
}

bool LinearForm::isAffine() const {
  return llvm::all_of(strides, [](const auto &entry) {
    return entry.second.constant().has_value();
  });
}

ConstantIntRanges rangeOf(Value value, unsigned depth) {
  ConstantIntRanges range =
      ConstantIntRanges::maxRange(value.getType().getIntOrFloatBitWidth());
  if (auto branch = value.getDefiningOp<scf::IfOp>(); branch && depth) {
    const unsigned number = cast<OpResult>(value).getResultNumber();
    return rangeOf(branch.thenYield().getOperand(number), depth - 1)
        .rangeUnion(rangeOf(branch.elseYield().getOperand(number), depth - 1));
  }
  auto op = value.getDefiningOp<InferIntRangeInterface>();
  if (op && depth &&
      llvm::all_of(op->getOperandTypes(), llvm::IsaPred<IntegerType>))
    op.inferResultRanges(
        llvm::map_to_vector(
            op->getOperands(),
            [&](Value operand) { return rangeOf(operand, depth - 1); }),
        [&](Value, const ConstantIntRanges &found) { range = found; });
  return range;
}

Linearizer::Linearizer(Operation *scope, Mode mode) : mode(mode), scope(scope) {
  scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto nest = dyn_cast<NestOp>(op))
      for (auto [value, count] :
           llvm::zip(nest.getBody()->getArguments(), nest.getCounts()))
        counters.push_back({value, count, op, true});
    auto loop = dyn_cast<scf::ForOp>(op);
    if (loop && countOf(loop))
      counters.push_back({loop.getInductionVar(), loop.getUpperBound(), op,
                          op->hasAttr(parallelAttrName)});
  });
}

std::optional<unsigned> Linearizer::counterNumber(Value value) const {
  for (auto [number, counter] : llvm::enumerate(counters))
    if (counter.value == value)
      return number;
  return std::nullopt;
}

static unsigned bitsOf(Value value) {
  return value.getType().getIntOrFloatBitWidth();
}

bool cannotWrap(Operation *op) {
  auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  return bitsOf(op->getResult(0)) == 64 ||
         (flagged && flagged.hasNoSignedWrap());
}

std::optional<LinearValue> Linearizer::linearize(Value value) {
  if (const auto found = known.find(value); found != known.end())
    return found->second;
  if (!value.getType().isInteger())
    return std::nullopt;
  if (const auto constant = constantOf(value))
    return LinearValue{{*constant, {}}};
  if (const auto number = counterNumber(value))
    return LinearValue{{0, {{*number, 1}}}};

  Operation *op = value.getDefiningOp();
  std::optional<LinearValue> result = op ? decompose(op) : std::nullopt;
  // Looking inside an invariant value pays only where that assumes nothing.
  constexpr std::size_t maxTerms = 32;
  const bool isDoubtful =
      !result || (result->mayWrap &&
                  (mode != Mode::Optimistic || bitsOf(value) < 32 ||
                   llvm::any_of(result->noWraps, [](const NoWrap &part) {
                     return part.bits < 31;
                   })));
  if (isInvariant(value, scope)) {
    if (isDoubtful || result->form.base.terms.size() > maxTerms) {
      result = LinearValue{{Polynomial::symbol(symbols.size()), {}}};
      symbols.push_back(value);
    }
  } else if (isDoubtful && mode == Mode::Opaque) {
    result = makeOpaque(value, result);
  }
  return known[value] = result;
}

/// A form that may wrap says more than a counter with no range.
std::optional<LinearValue>
Linearizer::makeOpaque(Value value, std::optional<LinearValue> form) {
  const ConstantIntRanges range = rangeOf(value);
  const bool isSmall =
      range.smin().isSignedIntN(24) && range.smax().isSignedIntN(24);
  if (form && !isSmall)
    return form;
  Operation *loop = value.getParentRegion()->getParentOp();
  while (loop != scope && !isa<scf::ForOp, scf::WhileOp>(loop))
    loop = loop->getParentOp();
  const unsigned number = counters.size();
  const std::int64_t least = isSmall ? range.smin().getSExtValue() : 0;
  ranges[number] = isSmall ? range.smax().getSExtValue() - least + 1 : 0;
  counters.push_back({nullptr, nullptr, loop, false});
  return LinearValue{{least, {{number, 1}}}};
}

static void require(LinearValue &value, const NoWrap &noWrap) {
  if (!llvm::is_contained(value.noWraps, noWrap))
    value.noWraps.push_back(noWrap);
}

std::optional<LinearValue> Linearizer::decompose(Operation *op) {
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp,
           arith::ShRSIOp, arith::AndIOp, arith::XOrIOp, arith::TruncIOp,
           arith::ExtSIOp, arith::ExtUIOp>(op) ||
      bitsOf(op->getOperand(0)) == 1)
    return std::nullopt;
  std::optional<LinearValue> result = linearize(op->getOperand(0));
  if (!result)
    return std::nullopt;
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op)) {
    result->mayWrap |= isa<arith::ExtUIOp>(op);
    if (!result->form.strides.empty() || result->mayWrap)
      require(*result, {result->form, bitsOf(op->getOperand(0)),
                        isa<arith::ExtSIOp>(op)});
    return result;
  }
  result->mayWrap |= !cannotWrap(op) && !isa<arith::XOrIOp>(op);
  if (isa<arith::TruncIOp>(op))
    return result;

  const std::optional<LinearValue> other = linearize(op->getOperand(1));
  if (!other)
    return std::nullopt;
  result->mayWrap |= other->mayWrap;
  for (const NoWrap &noWrap : other->noWraps)
    require(*result, noWrap);
  LinearForm &form = result->form;
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    form = form + other->form * (isa<arith::AddIOp>(op) ? 1 : -1);
  else if (isa<arith::MulIOp>(op) && other->form.strides.empty())
    form = form * other->form.base;
  else if (isa<arith::MulIOp>(op) && form.strides.empty())
    form = other->form * form.base;
  else if (const auto constant = constantOf(op->getOperand(1)))
    return decomposeBitwise(op, std::move(*result), *constant);
  else
    return std::nullopt;
  return result;
}

/// LLVM spells an extension of a truncation as a mask or a pair of shifts.
std::optional<LinearValue> Linearizer::decomposeBitwise(Operation *op,
                                                        LinearValue value,
                                                        std::int64_t constant) {
  const unsigned bits = bitsOf(op->getResult(0));
  const bool isShift = constant >= 0 && constant < std::min(bits, 63U);
  if (isa<arith::ShLIOp>(op) && isShift) {
    value.form = value.form * (std::int64_t{1} << constant);
    return value;
  }
  if (isa<arith::XOrIOp>(op) && constant == -1) {
    value.form = value.form * -1 + LinearForm{-1, {}};
    return value;
  }
  value.mayWrap = true;
  if (isa<arith::ShRSIOp>(op) && isShift && constant > 0) {
    const auto quotient = value.form.dividedBy(std::int64_t{1} << constant);
    if (!quotient)
      return std::nullopt;
    value.form = *quotient;
    require(value, {value.form, bits - static_cast<unsigned>(constant), true});
    return value;
  }
  unsigned low = 0, length = 0;
  if (!isa<arith::AndIOp>(op) || constant <= 0 ||
      !llvm::isShiftedMask_64(constant, low, length) || low + length < 31 ||
      !value.form.dividedBy(std::int64_t{1} << low))
    return std::nullopt;
  // LLVM takes the high bits off a negative constant under a mask.
  if (const unsigned bits = low + length;
      bits < 63 && value.form.base.constantTerm() >> (bits - 1) == 1)
    value.form = value.form + -(std::int64_t{1} << bits);
  require(value, {value.form, low + length, false});
  return value;
}

Value Linearizer::materialize(Builder &builder,
                              const Polynomial &polynomial) const {
  Value sum = builder.i64(0);
  for (const auto &[monomial, coefficient] : polynomial.terms) {
    Value product = builder.i64(coefficient);
    for (const unsigned symbol : monomial)
      product = builder.mul(
          builder.resize(symbols[symbol], builder.getI64Type(), true), product);
    sum = builder.add(product, sum);
  }
  return sum;
}

} // namespace tornado
