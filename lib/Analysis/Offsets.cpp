#include "tornado/Analysis/Offsets.h"

#include <numeric>

using namespace mlir;

namespace tornado {
namespace {

/// Small enough that products of two stay in range.
constexpr std::int64_t maxMagnitude = std::int64_t{1} << 30;
constexpr unsigned maxDepth = 12;

Congruence congruenceOf(Value value, unsigned depth) {
  auto make = [](std::uint64_t period, std::int64_t phase) {
    return period > maxMagnitude || phase > maxMagnitude ||
                   phase < -maxMagnitude
               ? Congruence()
               : Congruence{period, phase};
  };
  if (const auto constant = constantOf(value))
    return make(0, *constant);
  Operation *op = value.getDefiningOp();
  if (depth < maxDepth && isa_and_nonnull<arith::ExtSIOp>(op))
    return congruenceOf(op->getOperand(0), depth + 1);
  if (depth == maxDepth ||
      !isa_and_nonnull<arith::AddIOp, arith::MulIOp, arith::ShLIOp>(op))
    return {};
  const Congruence a = congruenceOf(op->getOperand(0), depth + 1);
  Congruence b = congruenceOf(op->getOperand(1), depth + 1);
  if (isa<arith::AddIOp>(op))
    return make(std::gcd(a.period, b.period), a.phase + b.phase);
  if (isa<arith::ShLIOp>(op))
    b = b.period == 0 && b.phase >= 0 && b.phase < 30
            ? Congruence{0, std::int64_t{1} << b.phase}
            : Congruence();
  return make(
      std::gcd(a.period * b.period, std::gcd(a.period * std::abs(b.phase),
                                             b.period * std::abs(a.phase))),
      a.phase * b.phase);
}

} // namespace

Congruence congruenceOf(Value offset) { return congruenceOf(offset, 0); }

llvm::hash_code Fingerprints::of(Value value) {
  if (const auto found = known.find(value); found != known.end())
    return found->second;
  const llvm::hash_code code = compute(value);
  return known[value] = code;
}

llvm::hash_code Fingerprints::compute(Value value) {
  if (const auto constant = constantOf(value))
    return llvm::hash_value(*constant);
  Operation *op = value.getDefiningOp();
  if (isInvariant(value, scope) ||
      (!op && value.getParentRegion()->getParentOp() == scope))
    return hash_value(value);
  if (!op || op->getNumRegions())
    return hash_value(value.getType());
  llvm::hash_code code = llvm::hash_combine(op->getName(), value.getType());
  for (const Value operand : op->getOperands())
    code = llvm::hash_combine(code, of(operand));
  return code;
}

SmallVector<unsigned> numberElements(const AccessAnalysis &analysis) {
  Fingerprints fingerprints(analysis.scope);
  SmallVector<unsigned> numbers;
  for (const Access &access : analysis.accesses) {
    const Access *first =
        llvm::find_if(analysis.accesses, [&](const Access &other) {
          return fingerprints.of(access.offset) ==
                     fingerprints.of(other.offset) ||
                 (access.linear && other.linear &&
                  access.linear->form == other.linear->form);
        });
    const std::size_t index = first - analysis.accesses.begin();
    numbers.push_back(first == &access ? index + 1 : numbers[index]);
  }
  return numbers;
}

} // namespace tornado
