#include "tornado/Analysis/Runs.h"

using namespace mlir;

namespace tornado {
namespace {

/// How a value differs between the steps of a run.
struct Variation {
  static constexpr std::uint64_t anyBits = -1;

  std::optional<std::int64_t> stride;
  std::uint64_t bits = anyBits;

  static Variation none() { return {0, 0}; }
  static Variation inBits(std::uint64_t bits) {
    return bits ? Variation{std::nullopt, bits} : none();
  }
  bool isNone() const { return bits == 0; }
};

/// It stays in the cache, in whatever order it is read.
bool isInSmallTable(LoadOp load) {
  return rangeOf(load.getOffset()).umax().ult(4096);
}

class RunFinder {
public:
  RunFinder(const SharedLoop &spread, unsigned lanes, scf::ForOp outer)
      : spread(spread), loop(spread.loop), outer(outer), linearizer(loop),
        run{lanes} {
    loop.walk(
        [&](StoreOp store) { changed.insert(arrayOf(store.getBuffer())); });
  }

  /// Empty if it would divide and still leave a load scattered.
  std::optional<Run> find(bool mayDivide) && {
    addsDividends = mayDivide;
    bool isScattered = false;
    for (Operation &op : loop.getBody()->without_terminator()) {
      auto load = dyn_cast<LoadOp>(op);
      if (llvm::is_contained(spread.contiguous, &op)) {
        run.contiguous.push_back({&op, pieceOf(&op)});
      } else if (load && isConstant(load.getBuffer())) {
        const Variation offset = variationOf(load.getOffset());
        if (offset.stride == byteWidth(load.getType()))
          run.contiguous.push_back({&op, pieceOf(&op)});
        isScattered |= !offset.stride && !isInSmallTable(load);
      }
    }
    if (isScattered && !run.dividends.empty())
      return std::nullopt;
    // Only addresses are worth a condition on where runs start.
    addsDividends = false;
    for (Operation &op : loop.getBody()->without_terminator())
      if (op.getNumResults() && variationOf(op.getResult(0)).isNone())
        run.shared.push_back(&op);
    return std::move(run);
  }

private:
  bool isConstant(Value buffer) const {
    return isInvariant(buffer, loop) && !changed.contains(arrayOf(buffer));
  }

  /// Its low bits number the steps.
  Variation aligned() const { return {1, run.lanes - 1}; }
  bool isAligned(Variation variation) const {
    return variation.stride == 1 && variation.bits == run.lanes - 1;
  }

  std::optional<std::int64_t> strideOf(const LinearValue &linear) const {
    if (llvm::any_of(linear.form.strides,
                     [](const auto &term) { return term.first != 0; }))
      return std::nullopt;
    return linear.form.stride(0).constant();
  }

  /// A dividend may wrap around, since it can do so only between runs.
  bool isDividend(Value value, bool mustBeNatural) {
    const auto linear = linearizer.linearize(value);
    if (!linear || strideOf(*linear) != 1 ||
        (linear->mayWrap &&
         (mustBeNatural ||
          llvm::any_of(linear->noWraps, [&](const NoWrap &part) {
            return !part.form.strides.empty() && part.form != linear->form;
          }))))
      return false;
    if (llvm::any_of(run.dividends, [&](const Run::Dividend &known) {
          // A narrower copy has the same low bits, but perhaps another sign.
          return mustBeNatural
                     ? known.value == value && known.mustBeNatural
                     : linearizer.linearize(known.value)->form == linear->form;
        }))
      return true;
    if (addsDividends)
      run.dividends.push_back({value, mustBeNatural});
    return addsDividends;
  }

  Variation variationOf(Value value) {
    if (isInvariant(value, loop))
      return Variation::none();
    if (const auto found = known.find(value); found != known.end())
      return found->second;
    const Variation variation = derive(value);
    return known[value] = variation;
  }

  bool isSameInAllSteps(scf::IfOp branch) {
    if (hasEffect(branch) || !variationOf(branch.getCondition()).isNone())
      return false;
    return llvm::all_of(branch->getRegions(), [&](Region &region) {
      return llvm::all_of(region.getOps(), [&](Operation &op) {
        return llvm::all_of(
            isa<scf::YieldOp>(op) ? ValueRange(op.getOperands())
                                  : ValueRange(op.getResults()),
            [&](Value value) { return variationOf(value).isNone(); });
      });
    });
  }

  Variation derive(Value value) {
    if (const auto linear = linearizer.linearize(value);
        linear && !linear->mayWrap && strideOf(*linear).value_or(0))
      return {strideOf(*linear)};
    Operation *op = value.getDefiningOp();
    if (auto branch = dyn_cast_or_null<scf::IfOp>(op))
      return isSameInAllSteps(branch) ? Variation::none() : Variation{};
    if (!op || op->getNumRegions() || hasOwnEffect(op))
      return {};
    if (auto load = dyn_cast<LoadOp>(op); load && !isConstant(load.getBuffer()))
      return {};
    if (llvm::all_of(op->getOperands(), [&](Value operand) {
          return variationOf(operand).isNone();
        }))
      return Variation::none();
    if (!value.getType().isInteger() || byteWidth(value.getType()) > 8 ||
        value.getType().isInteger(1))
      return {};
    const Variation first = variationOf(op->getOperand(0));
    if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op))
      return first.bits != Variation::anyBits || isa<arith::ExtSIOp>(op)
                 ? first
                 : Variation{};
    if (isa<arith::AddIOp>(op)) {
      const Variation second = variationOf(op->getOperand(1));
      return first.stride && second.stride && cannotWrap(op)
                 ? Variation{*first.stride + *second.stride}
                 : Variation{};
    }
    const auto constant = op->getNumOperands() == 2
                              ? constantOf(op->getOperand(1))
                              : std::nullopt;
    return constant ? withConstant(op, first, *constant) : Variation{};
  }

  Variation withConstant(Operation *op, Variation first,
                         std::int64_t constant) {
    const bool isSmall = constant >= 0 && constant < 32;
    if (isa<arith::MulIOp, arith::ShLIOp>(op))
      return first.stride && isSmall && cannotWrap(op) &&
                     std::abs(*first.stride) < 1 << 16
                 ? Variation{*first.stride *
                             (isa<arith::MulIOp>(op)
                                  ? constant
                                  : std::int64_t{1} << constant)}
                 : Variation{};
    // A signed quotient is rounded towards zero, which would split a run.
    const bool isSigned = isa<arith::DivSIOp, arith::RemSIOp>(op);
    const bool isShift = isa<arith::ShRUIOp, arith::ShRSIOp>(op);
    if (!isSigned && !isShift &&
        !isa<arith::DivUIOp, arith::RemUIOp, arith::AndIOp>(op))
      return {};
    if (isDividend(op->getOperand(0), isSigned))
      first = aligned();
    else if (first.bits == Variation::anyBits ||
             (isSigned && !op->getOperand(0).getDefiningOp<arith::RemSIOp>()))
      return {};
    if (isShift)
      return Variation::inBits(isSmall ? first.bits >> constant : 0);
    if (isa<arith::AndIOp>(op))
      return (first.bits & constant) == first.bits
                 ? first
                 : Variation::inBits(first.bits & constant);
    if (!isAligned(first) || constant <= 0 || constant % run.lanes)
      return {};
    return isa<arith::RemUIOp, arith::RemSIOp>(op) ? first : Variation::none();
  }

  /// How many low bits of a value are the same at the start of every run.
  unsigned steadyBits(Value value, unsigned depth = 0) {
    constexpr unsigned all = 64, deepest = 16;
    if (const auto constant = constantOf(value); constant && outer)
      return llvm::countr_zero<std::uint64_t>(*constant);
    if (isInvariant(value, outer ? outer : loop))
      return all;
    if (value == loop.getInductionVar())
      return llvm::Log2_32(run.lanes);
    Operation *op = value.getDefiningOp();
    if (!op || depth == deepest)
      return 0;
    auto of = [&](unsigned operand) {
      return steadyBits(op->getOperand(operand), depth + 1);
    };
    if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op))
      return std::min(of(0), 8U);
    const auto constant = op->getNumOperands() == 2
                              ? constantOf(op->getOperand(1))
                              : std::nullopt;
    const unsigned zeros =
        llvm::countr_zero<std::uint64_t>(constant.value_or(1));
    if (constant && isa<arith::MulIOp, arith::ShLIOp>(op))
      return of(0) + (isa<arith::MulIOp>(op) ? zeros : *constant % all);
    if (constant && isa<arith::AndIOp>(op))
      return std::max(of(0), zeros);
    if (constant && isa<arith::RemUIOp, arith::RemSIOp>(op))
      return std::min(of(0), zeros);
    if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
      return std::min(of(0), of(1));
    return 0;
  }

  unsigned pieceOf(Operation *access) {
    const unsigned width = byteWidth(elementOf(access));
    const unsigned bytes =
        !outer && llvm::is_contained(spread.contiguous, access)
            ? run.lanes * width
            : 1U << std::min(steadyBits(offsetOf(access)), 8U);
    return std::clamp(bytes / width, 1U, run.lanes);
  }

  const SharedLoop &spread;
  scf::ForOp loop, outer;
  Linearizer linearizer;
  Run run;
  bool addsDividends = false;
  DenseSet<Array> changed;
  DenseMap<Value, Variation> known;
};

} // namespace

Run findRun(const SharedLoop &spread, unsigned lanes, scf::ForOp outer) {
  for (unsigned length = lanes; length > 1; length /= 2)
    if (auto run = RunFinder(spread, length, outer).find(/*mayDivide=*/true))
      return std::move(*run);
  return *RunFinder(spread, lanes, outer).find(/*mayDivide=*/false);
}

} // namespace tornado
