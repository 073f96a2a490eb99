#include "tornado/Analysis/Scans.h"

#include "tornado/Analysis/LinearForm.h"
#include "tornado/Analysis/Races.h"

using namespace mlir;

namespace tornado {

/// The values through which a carried one passes. None if it reads another.
static ValueSet chainOf(scf::ForOp loop, unsigned position,
                        const ValueSet &sources) {
  const Value carried = loop.getRegionIterArg(position);
  if (!sources.contains(carried) || carried.getType().isF16() ||
      llvm::any_of(loop.getRegionIterArgs(), [&](Value other) {
        return other != carried && sources.contains(other);
      }))
    return {};
  ValueSet chain = ForwardSlice(carried, loop).values;
  chain.remove_if([&](Value value) { return !sources.contains(value); });
  return chain;
}

namespace {

/// How the loads among some values stand to their iteration's earlier stores.
struct EarlierStores {
  EarlierStores(const ValueSet &values, Operation *loop) {
    for (const Value value : values)
      if (auto load = value.getDefiningOp<LoadOp>())
        loop->walk([&](StoreOp store) {
          const bool readsRoot = load.getBuffer().getDefiningOp<RootOp>();
          if ((readsRoot && store.getBuffer().getDefiningOp<AllocaOp>()) ||
              !mayPrecede(store, load, loop))
            return;
          exist = true;
          maySee |= store.getBuffer() == load.getBuffer() || !readsRoot ||
                    !store.getBuffer().getDefiningOp<RootOp>();
        });
  }

  bool exist = false, maySee = false;
};

class RecurrenceMatcher {
public:
  RecurrenceMatcher(scf::ForOp loop, Recurrence &found)
      : loop(loop), found(found) {}

  std::optional<Operator> run() {
    const bool isInteger = found.chain.front().getType().isInteger();
    const Operator sum = isInteger ? Operator::Add : Operator::AddFloat;
    if (!llvm::all_of(llvm::drop_begin(found.chain), [&](Value value) {
          return value.getType().isInteger() == isInteger &&
                 accepts(value, sum);
        }))
      return std::nullopt;
    if (mask && kind == sum && !setModulus(mask, /*isMask=*/true))
      return std::nullopt;
    if (mask && kind != sum && !setKind(Operator::And))
      return std::nullopt;
    return found.modulus && kind != sum ? std::nullopt
                                        : std::optional(kind.value_or(sum));
  }

private:
  bool isChained(Value value) const { return found.chain.contains(value); }

  bool setKind(Operator applied) {
    return std::exchange(kind, applied).value_or(applied) == applied;
  }

  bool setModulus(Value modulus, bool isMask = false) {
    const Value known = std::exchange(found.modulus, modulus);
    found.isMask = isMask;
    return isInvariant(modulus, loop) &&
           (!known || known == modulus ||
            (constantOf(known) && constantOf(known) == constantOf(modulus)));
  }

  /// That of `if (s >= m) s -= m`.
  bool isWrapTest(arith::CmpIOp test) {
    using enum arith::CmpIPredicate;
    const bool isAbove = llvm::is_contained({sgt, ugt}, test.getPredicate());
    const std::optional<std::int64_t> bound = constantOf(test.getRhs());
    auto takesModulus = [&](Value value) {
      Operation *op = value.getDefiningOp();
      if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) ||
          op->getOperand(0) != test.getLhs())
        return false;
      const Value taken = op->getOperand(1);
      if (isa<arith::AddIOp>(op))
        return bound && constantOf(taken) == -*bound - isAbove;
      const std::optional<Choice> choice = asChoice(taken);
      return choice ? choice->condition == test.getResult()
                    : taken == test.getRhs();
    };
    return (isAbove ||
            llvm::is_contained({slt, ult, sge, uge}, test.getPredicate())) &&
           llvm::any_of(found.chain, takesModulus) &&
           setModulus(test.getRhs(), isAbove);
  }

  bool accepts(Value value, Operator sum) {
    Operation *op = value.getDefiningOp();
    if (const std::optional<Choice> choice = asChoice(value))
      return !isChained(choice->condition) ||
             choice->condition.getDefiningOp<arith::CmpIOp>();
    if (!mergedFrom(value).empty())
      return !isChained(
          controlOf(op ? op : value.getParentRegion()->getParentOp()));
    if (isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
                        arith::ExtFOp, arith::TruncFOp>(op))
      return true;
    if (isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::AddFOp,
                        arith::SubFOp, arith::NegFOp>(op))
      return setKind(sum);
    if (!op || op->getNumOperands() != 2 ||
        (isChained(op->getOperand(0)) && isChained(op->getOperand(1))))
      return false;
    if (isa<arith::MulIOp, arith::MulFOp>(op))
      return setKind(sum);
    const Value second = op->getOperand(1);
    if (isa<arith::ShLIOp, arith::DivFOp>(op))
      return !isChained(second) && setKind(sum);
    if (isa<arith::RemSIOp, arith::RemUIOp>(op))
      return setModulus(second);
    if (auto test = dyn_cast<arith::CmpIOp>(op))
      return isWrapTest(test);
    if (isa<arith::AndIOp>(op) &&
        llvm::isMask_64(constantOf(second).value_or(0)))
      return static_cast<bool>(mask = second);
    const std::optional<Operator> applied = operatorOf(op);
    return applied && setKind(*applied);
  }

  scf::ForOp loop;
  Recurrence &found;
  std::optional<Operator> kind;
  Value mask;
};

} // namespace

/// The device has its element whether or not its iteration gets that far.
static bool isPlainLoad(Operation *op, Operation *loop) {
  auto load = dyn_cast<LoadOp>(op);
  if (!load || op->getParentOp() != loop ||
      !load.getBuffer().getDefiningOp<RootOp>())
    return false;
  const std::optional<LinearValue> linear =
      Linearizer(loop).linearize(load.getOffset());
  return linear && !linear->mayWrap;
}

bool canComputeAhead(const ValueSet &values, Operation *loop) {
  const Races races(loop);
  return !EarlierStores(values, loop).maySee &&
         llvm::none_of(values, [&](Value value) {
           Operation *op = value.getDefiningOp();
           if (!op || op->getNumRegions() || isHarmless(op) ||
               isa<RunningOp>(op))
             return false;
           return hasOwnEffect(op) ||
                  (races.decide(value) && isa<LoadOp>(op)) || races.steer(op) ||
                  loop->walk([&](TrapOp trap) {
                        return mayPrecede(trap, op, loop) &&
                                       (trap.getEnding() <= Ending::Thrown ||
                                        !isPlainLoad(op, loop))
                                   ? WalkResult::interrupt()
                                   : WalkResult::advance();
                      })
                      .wasInterrupted();
         });
}

std::optional<Recurrence> matchRecurrence(scf::ForOp loop, unsigned position) {
  const ValueSet sources =
      backwardSlice(loop.getYieldedValues()[position], loop);
  Recurrence found{position, Operator::Add, chainOf(loop, position, sources)};
  const std::optional<Operator> kind =
      found.chain.empty() ? std::nullopt : RecurrenceMatcher(loop, found).run();
  if (!kind || !canComputeAhead(sources, loop))
    return std::nullopt;
  found.kind = *kind;
  return found;
}

std::optional<Scan> matchScan(scf::ForOp loop, unsigned position) {
  const Value carried = loop.getRegionIterArg(position);
  const ValueSet sources =
      backwardSlice(loop.getYieldedValues()[position], loop);
  ValueSet chain = chainOf(loop, position, sources);
  if (chain.empty())
    return std::nullopt;
  const auto kind =
      chainOperator(carried, chain, carried.getType().getIntOrFloatBitWidth(),
                    [&](OpOperand &use) {
                      SmallVector<Value> next(mergedInto(use));
                      if (next.empty())
                        llvm::append_range(next, use.getOwner()->getResults());
                      return llvm::none_of(next, [&](Value value) {
                        return chain.contains(value);
                      });
                    });
  if (!kind)
    return std::nullopt;
  // The share is worked out before any of the iteration's stores.
  const EarlierStores stores(sources, loop);
  return stores.maySee ? std::nullopt
                       : std::optional(Scan{position, *kind, std::move(chain),
                                            stores.exist});
}

} // namespace tornado
