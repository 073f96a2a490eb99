// Makes the iterations of an annotated loop independent of each other. Each one
// starts a carried value from the identity, runs the user's own code, and
// contributes what it ends with.
//
//   s = s0; for i: s = s + f(i)
//     ==>   for i: contribute 0 + f(i); s = s0 + result

#include "Carried.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Accumulators.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_INFERREDUCTIONS
#include "tornado/Transforms/Passes.h.inc"

namespace {

OpOperand &yielded(scf::ForOp loop, unsigned position) {
  return loop.getBody()->getTerminator()->getOpOperand(position);
}

bool isPassedOn(scf::ForOp loop, unsigned position) {
  return yielded(loop, position).get() == loop.getRegionIterArg(position);
}

void forwardPassedOn(scf::ForOp loop) {
  for (auto [position, carried] : llvm::enumerate(loop.getRegionIterArgs()))
    if (isPassedOn(loop, position)) {
      loop.getResult(position).replaceAllUsesWith(loop.getInitArgs()[position]);
      carried.replaceAllUsesExcept(loop.getInitArgs()[position],
                                   loop.getBody()->getTerminator());
    }
}

/// A variable that is read after an inner loop or a branch assigned it looks
/// carried. If every iteration takes the same path, it is either always
/// assigned or never, and can start each iteration from its first value.
void privatizeUniformlyAssigned(scf::ForOp loop, scf::ForOp outermost) {
  for (auto [position, carried] : llvm::enumerate(loop.getRegionIterArgs())) {
    const Value next = yielded(loop, position).get();
    const ValueSet closure = mergeClosure(carried, loop);
    const bool isUniform = llvm::all_of(closure, [&](Value value) {
      if (value != next && isRead(value, loop, position))
        return false;
      Operation *owner = value.getDefiningOp();
      const std::optional<Choice> choice = asChoice(value);
      return !owner ||
             isInvariant(choice ? choice->condition : controlOf(owner),
                         outermost);
    });
    if (isUniform && closure.contains(next) && isRead(next, loop, position))
      carried.replaceAllUsesWith(loop.getInitArgs()[position]);
  }
}

/// LLVM turns `if (c) flag = true` into `flag |= c`, which hides the companion
/// of a maximum.
void restoreFlagAssignments(scf::ForOp loop) {
  for (const Value carried : loop.getRegionIterArgs())
    for (bool again = carried.getType().isInteger(1);
         std::exchange(again, false);)
      for (const Value value : mergeClosure(carried, loop))
        for (OpOperand &use : llvm::make_early_inc_range(value.getUses())) {
          auto either = dyn_cast<arith::OrIOp>(use.getOwner());
          if (!either || either.use_empty())
            continue;
          Builder builder(either);
          either.replaceAllUsesWith(
              builder
                  .make<arith::SelectOp>(
                      either->getOperand(1 - use.getOperandNumber()),
                      builder.boolean(true), value)
                  .getResult());
          either->setOperands({builder.boolean(true), builder.boolean(true)});
          again = true;
        }
}

/// The operand through which a flag is true only if an ordering test passes, as
/// that of `x < best` in `b && x < best`.
OpOperand *findComparison(OpOperand &flag) {
  Operation *op = flag.get().getDefiningOp();
  if (isa_and_nonnull<arith::CmpIOp, arith::CmpFOp>(op))
    return preferenceOf({flag.get(), true}, op->getOperand(0)) ? &flag
                                                               : nullptr;
  auto both = dyn_cast_or_null<arith::SelectOp>(op);
  return both && constantOf(both.getFalseValue()) == 0
             ? findComparison(both.getTrueValueMutable())
             : nullptr;
}

/// LLVM copies a test into both sides of a guard such as `a || b`.
///
///   a ? x < best : b && x < best   ==>   (a ? true : b) && x < best
void factorComparisons(scf::IfOp branch) {
  for (OpResult result : branch.getResults()) {
    if (!result.getType().isInteger(1))
      continue;
    const unsigned index = result.getResultNumber();
    OpOperand *sides[] = {&branch.thenYield()->getOpOperand(index),
                          &branch.elseYield()->getOpOperand(index)};
    OpOperand *first = findComparison(*sides[0]),
              *second = findComparison(*sides[1]);
    if (!first || !second)
      continue;
    Operation *test = first->get().getDefiningOp();
    if (!OperationEquivalence::isEquivalentTo(
            test, second->get().getDefiningOp(),
            OperationEquivalence::exactValueMatch, nullptr,
            OperationEquivalence::IgnoreLocations))
      continue;
    for (OpOperand *side : sides) {
      Builder builder(side->getOwner());
      // Other users of the flag still need the test.
      OpOperand *flag = side;
      while (auto both = flag->get().getDefiningOp<arith::SelectOp>()) {
        auto copy = cast<arith::SelectOp>(builder.clone(*both));
        flag->set(copy);
        flag = &copy.getTrueValueMutable();
        builder.setInsertionPoint(copy);
      }
      flag->set(builder.boolean(true));
    }
    Builder after(branch);
    after.setInsertionPointAfter(branch);
    auto both =
        after.make<arith::AndIOp>(result, after.clone(*test)->getResult(0));
    result.replaceAllUsesExcept(both, both);
  }
}

/// LLVM's copies of blocks can lead one value through both sides of a branch,
/// after which it would seem to depend on the condition.
void bypassBranch(scf::IfOp branch) {
  DenseMap<std::pair<Value, Value>, Value> firsts;
  for (OpResult result : branch.getResults()) {
    const Value a = branch.thenYield()->getOperand(result.getResultNumber()),
                b = branch.elseYield()->getOperand(result.getResultNumber());
    const Value first =
        a == b ? a : firsts.insert({{a, b}, result}).first->second;
    if (first != result)
      result.replaceAllUsesWith(first);
  }
}

bool takesNan(scf::ForOp loop, const Reduction &reduction) {
  return reduction.kind == Reduction::Kind::Best &&
         reduction.preference.isUnsigned &&
         !loop.getResult(reduction.positions.front()).getType().isInteger();
}

/// Those of a loop and of the loops around it, from the outermost.
SmallVector<Value> countersOf(scf::ForOp loop) {
  SmallVector<Value> counters;
  for (; loop; loop = loop->getParentOfType<scf::ForOp>())
    counters.insert(counters.begin(), loop.getInductionVar());
  return counters;
}

class ReductionRewriter {
public:
  explicit ReductionRewriter(scf::ForOp outermost)
      : outermost(outermost), before(outermost), after(outermost) {
    after.setInsertionPointAfter(outermost);
  }

  LogicalResult run() {
    SmallVector<Ends> ends;
    for (auto [initial, final] :
         llvm::zip(outermost.getInitArgs(), outermost.getResults()))
      ends.push_back({initial, final});
    return rewrite(outermost, ends);
  }

private:
  LogicalResult rewrite(scf::ForOp loop, ArrayRef<Ends> ends) {
    privatizeUniformlyAssigned(loop, outermost);
    restoreFlagAssignments(loop);
    if (loop == outermost)
      forwardInvariants(loop);
    SmallVector<Ends> innerEnds;
    if (scf::ForOp inner = delegate(loop, ends, innerEnds))
      return rewrite(inner, innerEnds);

    while (freeOne(loop, ends)) {
    }
    const FailureOr<SmallVector<Reduction>> reductions = findReductions(loop);
    if (failed(reductions))
      return failure();
    for (const Reduction &reduction :
         reductions.value_or(SmallVector<Reduction>()))
      accumulate(loop, reduction, ends);
    return success();
  }

  /// Rids the loop of one value that is no plain reduction, if it can.
  bool freeOne(scf::ForOp loop, ArrayRef<Ends> ends) {
    SmallVector<unsigned> others;
    sortCarried(loop, others);
    for (const unsigned position : others) {
      if (const std::optional<BestByOrder> order = matchOrder(loop, position))
        return accumulateBest(loop, *order, ends, before, after), true;
      if (const std::optional<Recurrence> recurrence =
              matchRecurrence(loop, position);
          recurrence && loop == outermost)
        return introduceRunning(loop, *recurrence), true;
    }
    return false;
  }

  /// The nest has an iteration, so a value that all of them assign is known.
  static void forwardInvariants(scf::ForOp loop) {
    for (auto [position, carried] : llvm::enumerate(loop.getRegionIterArgs()))
      if (Value next = yielded(loop, position).get();
          carried.use_empty() && next.getParentRegion() != &loop.getRegion()) {
        loop.getResult(position).replaceAllUsesWith(next);
        yielded(loop, position).set(carried);
      }
  }

  /// If a loop only hands its values to an annotated loop inside it, they are
  /// that loop's reductions, and the two can become one nest.
  static scf::ForOp delegate(scf::ForOp loop, ArrayRef<Ends> ends,
                             SmallVector<Ends> &innerEnds) {
    scf::ForOp inner;
    SmallVector<unsigned> positions;
    for (auto [position, carried] : llvm::enumerate(loop.getRegionIterArgs())) {
      if (isPassedOn(loop, position))
        continue;
      const Value next = yielded(loop, position).get();
      auto source = next.getDefiningOp<scf::ForOp>();
      if (!source || !source->hasAttr(parallelAttrName) ||
          source->getParentOp() != loop || (inner && inner != source) ||
          !next.hasOneUse() || !carried.hasOneUse())
        return nullptr;
      const unsigned index = cast<OpResult>(next).getResultNumber();
      if (source.getInitArgs()[index] != carried)
        return nullptr;
      inner = source;
      innerEnds.resize(inner.getNumResults());
      innerEnds[index] = ends[position];
      positions.push_back(position);
    }
    if (!inner || positions.size() != inner.getNumResults())
      return nullptr;
    for (const unsigned position : positions)
      yielded(loop, position).set(loop.getRegionIterArg(position));
    return inner;
  }

  bool assignsOneValue(scf::ForOp loop, unsigned position) {
    const Value carried = loop.getRegionIterArg(position);
    const ValueSet closure = mergeClosure(carried, loop);
    ValueSet assigned;
    assigned.insert(yielded(loop, position).get());
    for (const Value value : llvm::drop_begin(closure))
      assigned.insert_range(mergedFrom(value));
    assigned.set_subtract(closure);
    assigned.remove_if(isUndefined);
    return assigned.size() == 1 && isInvariant(assigned.front(), outermost);
  }

  /// Whether an integer flag matters only in being zero or not, and does not
  /// decide whether it is assigned. It may then start from any value.
  static bool isOnlyTested(scf::ForOp loop, unsigned position) {
    const Value carried = loop.getRegionIterArg(position);
    const ForwardSlice slice(carried, loop);
    return !carried.getType().isInteger(1) &&
           llvm::all_of(mergeClosure(carried, loop), [&](Value value) {
             const std::optional<Choice> choice = asChoice(value);
             return !(choice && slice.values.contains(choice->condition)) &&
                    llvm::all_of(value.getUses(), [&](OpOperand &use) {
                      auto test = dyn_cast<arith::CmpIOp>(use.getOwner());
                      return !mergedInto(use).empty() ||
                             (test &&
                              test.getPredicate() <= arith::CmpIPredicate::ne &&
                              constantOf(test.getRhs()) == 0);
                    });
           });
  }

  /// A flag as 0 or 1, in its own type.
  static Value truthOf(Builder &builder, Value flag) {
    return builder.resize(builder.compare(arith::CmpIPredicate::ne, flag,
                                          builder.integer(flag.getType(), 0)),
                          flag.getType(), false);
  }

  /// Returns whether any iteration assigned the value.
  Value accumulateAssigned(scf::ForOp loop, unsigned position) {
    AccumulatorOp any = buildOperatorAccumulator(
        before, "assigned", Operator::Or, before.getBoolAttr(false));
    Builder(loop.getBody()->getTerminator())
        .make<ContributeOp>(any, buildAssignedFlag(loop, position));
    return after.make<ResultOp>(after.getI1Type(), any).getResult(0);
  }

  AccumulatorOp declare(scf::ForOp loop, const Reduction &reduction,
                        const Ends &ends) {
    const unsigned first = reduction.positions.front();
    const Type type = loop.getResult(first).getType();
    const StringRef name = nameOf(loop.getRegionIterArg(first).getLoc());
    switch (reduction.kind) {
    case Reduction::Kind::Simple:
      return buildOperatorAccumulator(before, name, reduction.op,
                                      identityOf(reduction.op, type));
    case Reduction::Kind::Logical:
      if (!isOnlyTested(loop, first))
        before.make<RequireOp>(
            before.compare(arith::CmpIPredicate::ule, ends.initial,
                           before.integer(type, 1)),
            ("the flag '" + name + "' starts as neither 0 nor 1").str());
      return buildOperatorAccumulator(
          before, name, reduction.op,
          before.getIntegerAttr(type, APInt(type.getIntOrFloatBitWidth(),
                                            reduction.op == Operator::And)));
    case Reduction::Kind::Best: {
      const auto types =
          llvm::map_to_vector(reduction.positions, [&](unsigned position) {
            return loop.getResult(position).getType();
          });
      return takesNan(loop, reduction)
                 ? buildNanTakingAccumulator(before, name, reduction.preference,
                                             types)
                 : buildBestAccumulator(before, name, reduction.preference,
                                        types, countersOf(loop).size());
    }
    case Reduction::Kind::Last:
      return buildLastAccumulator(before, name, type,
                                  !assignsOneValue(loop, first));
    case Reduction::Kind::ComplexProduct:
      return buildComplexProductAccumulator(before, name, type);
    }
    llvm_unreachable("covered switch");
  }

  void accumulate(scf::ForOp loop, const Reduction &reduction,
                  ArrayRef<Ends> ends) {
    const ArrayRef<unsigned> positions = reduction.positions;
    AccumulatorOp accumulator =
        declare(loop, reduction, ends[positions.front()]);
    Builder bottom(loop.getBody()->getTerminator());
    auto flag = [&](unsigned position, bool onlyNan) {
      return buildAssignedFlag(loop, position, onlyNan);
    };

    const Value assigned = reduction.kind == Reduction::Kind::Logical &&
                                   isOnlyTested(loop, positions.front())
                               ? accumulateAssigned(loop, positions.front())
                               : nullptr;
    SmallVector<Value> share, initial;
    if (takesNan(loop, reduction)) {
      share = {flag(positions.back(), false), flag(positions.front(), true)};
      initial = {after.boolean(true), after.boolean(false)};
    } else if (reduction.kind == Reduction::Kind::Best) {
      const Value isAssigned = flag(positions.back(), false);
      for (const Value counter : countersOf(loop)) {
        share.push_back(bottom.select(isAssigned, counter, bottom.i64(-1)));
        initial.push_back(after.i64(-1));
      }
    } else if (reduction.kind == Reduction::Kind::Last) {
      share = {flag(positions.back(), false)};
      initial = {after.boolean(true)};
    }
    SmallVector<Value> identity = accumulator.buildIdentity(before);
    // A flag that is settled before the loop keeps every iteration from
    // reading.
    if (markSpeculativeLoads(loop, positions.front()) &&
        reduction.kind == Reduction::Kind::Logical &&
        reduction.op != Operator::Xor)
      identity.back() = truthOf(before, ends[positions.front()].initial);
    for (auto [position, start] :
         llvm::zip(positions, ArrayRef(identity).take_back(positions.size()))) {
      Value carried = loop.getRegionIterArg(position);
      carried.replaceAllUsesWith(start);
      share.push_back(yielded(loop, position).get());
      yielded(loop, position).set(carried);
      initial.push_back(ends[position].initial);
    }
    bottom.make<ContributeOp>(accumulator, share);

    if (reduction.kind == Reduction::Kind::Simple &&
        foldIntoMemory(accumulator, reduction.op, ends[positions.front()]))
      return;
    const Value first = initial.back();
    if (assigned)
      initial.back() = truthOf(after, first);
    SmallVector<Value> state = buildFinalState(after, accumulator, initial);
    if (assigned)
      state.back() = after.select(assigned, state.back(), first);
    for (auto [position, value] :
         llvm::zip(positions, ArrayRef(state).take_back(positions.size())))
      Value(ends[position].final).replaceAllUsesWith(value);
  }

  /// Reads the variable again just before storing it, so that two reductions
  /// whose targets turn out to be one variable both count.
  static bool foldIntoMemory(AccumulatorOp accumulator, Operator kind,
                             Ends ends) {
    auto load = ends.initial.getDefiningOp<HostLoadOp>();
    auto store = ends.final.hasOneUse()
                     ? dyn_cast<HostStoreOp>(*ends.final.user_begin())
                     : nullptr;
    if (!load || !store || load.getAddress() != store.getAddress() ||
        !load->hasOneUse())
      return false;
    Builder builder(store);
    auto reload = cast<HostLoadOp>(builder.clone(*load));
    reload.setUpdate(kind);
    store.setUpdate(kind);
    store.getValueMutable().assign(
        buildFinalState(builder, accumulator, reload.getResult()).front());
    return true;
  }

  scf::ForOp outermost;
  Builder before;
  Builder after;
};

struct InferReductions : impl::InferReductionsBase<InferReductions> {
  void runOnOperation() override {
    for (auto outermost :
         llvm::to_vector(getOperation().getOps<scf::ForOp>())) {
      outermost.walk(forwardPassedOn);
      outermost.walk(bypassBranch);
      outermost.walk(factorComparisons);
      bool isValid = true;
      // Annotated loops that will run in order still promise independence.
      outermost.getBody()->walk([&](scf::ForOp inner) {
        if (!inner->hasAttr(parallelAttrName))
          return;
        privatizeUniformlyAssigned(inner, inner);
        restoreFlagAssignments(inner);
        SmallVector<unsigned> others;
        sortCarried(inner, others);
        llvm::erase_if(others, [&](unsigned position) {
          return matchOrder(inner, position).has_value();
        });
        if (others.empty())
          return;
        // One with a running value runs in order.
        if (llvm::all_of(others, [&](unsigned position) {
              return matchRecurrence(inner, position).has_value();
            }))
          inner->removeAttr(parallelAttrName);
        else
          isValid = isValid && succeeded(findReductions(inner));
      });
      if (!isValid || failed(ReductionRewriter(outermost).run()))
        return signalPassFailure();
    }
  }
};

} // namespace
} // namespace tornado
