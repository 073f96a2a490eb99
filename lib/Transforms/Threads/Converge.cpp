// A device needs a whole work-group at each barrier. A task's threads may have
// returned early, taken another branch or stopped at a trap. So where threads
// may disagree, all of them follow the control flow around a meeting, and those
// that are not *active* skip the rest.
//
//   if (c) { a; barrier; b }        ==>   if (c) a; barrier; if (c) b
//   while (c) { a; barrier }        ==>   while (any(c)) { if (c) a; barrier }

#include "Group.h"
#include "tornado/Analysis/Flow.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Cleanup.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_CONVERGE
#include "tornado/Transforms/Passes.h.inc"

namespace {

bool meets(Operation *op) { return holds<BarrierOp, LaneOp, BallotOp>(op); }

/// Whether all threads of a group that reach a value have the same. Memory that
/// they share gives them all the same, unless they race.
bool isUniform(Value value, KernelOp kernel) {
  return llvm::none_of(backwardSlice(value, kernel), [](Value part) {
    Operation *op = part.getDefiningOp();
    auto grid = dyn_cast_or_null<GridOp>(op);
    return grid ? grid.getQuery() == GridQuery::LocalId
                : isa_and_nonnull<AllocaOp, AtomicOp, CompareExchangeOp, LaneOp,
                                  BallotOp>(op);
  });
}

class Converger {
public:
  explicit Converger(KernelOp kernel) : kernel(kernel) {}

  void run() {
    kernel.walk([&](Operation *op) {
      if (isa<AllocaOp, arith::ConstantOp>(op))
        op->moveBefore(&kernel.getBody()->front());
    });
    kernel.walk([&](Operation *op) {
      if (isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op) && meets(op) &&
          isUniform(controlOf(op), kernel))
        uniform.insert(op);
    });
    if (holds<TrapOp>(kernel)) {
      const Variable flag = variable(IntegerType::get(kernel.getContext(), 1));
      kernel.walk([&](TrapOp trap) {
        Builder builder(trap);
        flag.set(builder, builder.boolean(true));
      });
      hasTrapped = flag;
    }
    converge(*kernel.getBody(), nullptr);
    replaceExchanges();
  }

private:
  Variable variable(Type type) {
    Builder top = Builder::atStartOf(kernel);
    const Variable made(top, top.zero(type), "kept");
    prologue.insert(top.getInsertionPoint()->getPrevNode());
    return made;
  }

  Value both(Builder &builder, Value active, Value condition) {
    return active ? builder.bitAnd(active, condition) : condition;
  }

  /// Null if every thread is.
  Value runs(Builder &builder, Value active) {
    return hasTrapped
               ? both(builder, active, builder.bitNot(hasTrapped->get(builder)))
               : active;
  }

  /// Has only active threads run some adjacent operations.
  void guard(ArrayRef<Operation *> run, Value active) {
    if (run.empty() || (!active && !hasTrapped))
      return;
    Builder builder(run.front());
    Operation *last = run.back()->getNextNode();
    Block *inner = nullptr;
    builder.ifThen(runs(builder, active), [&] {
      inner = builder.createBlock(&builder.make<ScopeOp>().getRegion());
    });
    Block *outer = run.front()->getBlock();
    for (Operation *op : run)
      op->moveBefore(inner, inner->end());
    builder.setInsertionPoint(outer, last ? last->getIterator() : outer->end());
    Builder end = builder;
    end.setInsertionPointToEnd(inner);
    for (Operation *op : run)
      for (Value result : op->getResults()) {
        auto isOutside = [&](OpOperand &use) {
          return !inner->findAncestorOpInBlock(*use.getOwner());
        };
        if (llvm::none_of(result.getUses(), isOutside))
          continue;
        const Variable kept = variable(result.getType());
        result.replaceUsesWithIf(kept.get(builder), isOutside);
        kept.set(end, result);
      }
  }

  void converge(Block &block, Value active) {
    SmallVector<Operation *> run;
    for (Operation *op : to_vector(llvm::make_pointer_range(block))) {
      if (op->hasTrait<OpTrait::IsTerminator>() || isPrologue(op))
        continue;
      if (!meets(op)) {
        run.push_back(op);
        continue;
      }
      guard(std::exchange(run, {}), active);
      convergeAround(op, active);
    }
    guard(run, active);
  }

  bool isPrologue(Operation *op) const {
    return prologue.contains(op) || (op->getParentOp() == kernel &&
                                     isa<AllocaOp, arith::ConstantOp>(op));
  }

  void convergeAround(Operation *op, Value active) {
    Builder builder(op);
    if (auto ballot = dyn_cast<BallotOp>(op))
      ballot.getVoteMutable().assign(
          both(builder, runs(builder, active), ballot.getVote()));
    if (op->getNumRegions() == 0)
      return;
    // A thread that has skipped some code lacks its values.
    if (isInvariant(controlOf(op), kernel) || constantOf(controlOf(op)) ||
        (!active && !hasTrapped && uniform.contains(op))) {
      for (Region &region : op->getRegions())
        if (!region.empty())
          converge(region.front(), active);
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      flatten(branch, active);
    } else {
      repeatForAll(op, active);
    }
  }

  /// Puts a block at the builder's place, and gives its terminator's operands.
  static SmallVector<Value> splice(Builder &builder, Block &block,
                                   ValueRange arguments) {
    for (auto [own, given] : llvm::zip(block.getArguments(), arguments))
      own.replaceAllUsesWith(given);
    SmallVector<Value> results(block.getTerminator()->getOperands());
    block.getTerminator()->erase();
    builder.getInsertionBlock()->getOperations().splice(
        builder.getInsertionPoint(), block.getOperations());
    return results;
  }

  void flatten(scf::IfOp branch, Value active) {
    Builder builder(branch);
    const Value condition = branch.getCondition();
    std::array<SmallVector<Value>, 2> results;
    for (auto [side, region] : llvm::enumerate(branch->getRegions())) {
      if (region.empty())
        continue;
      converge(
          region.front(),
          both(builder, active, side ? builder.bitNot(condition) : condition));
      results[side] = splice(builder, region.front(), {});
    }
    for (auto [result, a, b] :
         llvm::zip(branch.getResults(), results[0], results[1]))
      result.replaceAllUsesWith(builder.select(condition, a, b));
    branch.erase();
  }

  /// A thread's variables keep what they had when its own loop ended.
  void repeatForAll(Operation *loop, Value active) {
    Builder builder(loop);
    auto counted = dyn_cast<scf::ForOp>(loop);
    Block &body = loop->getRegion(0).front();
    const bool isForLanes = !holds<BarrierOp>(loop);
    SmallVector<Value> initial(cast<LoopLikeOpInterface>(loop).getInits());
    if (counted)
      initial.insert(initial.begin(), counted.getLowerBound());
    SmallVector<Variable> state;
    for (const Type type : counted ? TypeRange(body.getArgumentTypes())
                                   : TypeRange(loop->getResultTypes()))
      state.push_back(variable(type));
    for (auto [own, value] : llvm::zip(state, initial))
      own.set(builder, value);
    auto isBelow = [&](Value counter) {
      return builder.less(counter, counted.getUpperBound());
    };
    const Variable goesOn = variable(builder.getI1Type());
    goesOn.set(builder,
               both(builder, active,
                    counted ? isBelow(initial[0]) : builder.boolean(true)));

    builder.repeat([&] {
      const Value isIn = goesOn.get(builder);
      const auto old = llvm::map_to_vector(
          state, [&](const Variable &own) { return own.get(builder); });
      converge(body, isIn);
      SmallVector<Value> next = splice(builder, body, old);
      Value again;
      if (counted) {
        next.insert(next.begin(), builder.add(old[0], counted.getStep()));
        again = isBelow(next[0]);
      } else {
        again = *next.begin();
        next.erase(next.begin());
      }
      for (auto [own, before, after] : llvm::zip(state, old, next))
        own.set(builder, builder.select(isIn, after, before));
      again = runs(builder, builder.bitAnd(isIn, again));
      goesOn.set(builder, again);
      // It stands for the vote until the user's own have been replaced.
      auto vote = builder.make<BallotOp>(again);
      loopVotes[vote] = isForLanes;
      return builder.compare(arith::CmpIPredicate::ne, vote, builder.i32(0));
    });
    for (auto [result, own] : llvm::zip(
             loop->getResults(), llvm::drop_begin(state, counted ? 1 : 0)))
      result.replaceAllUsesWith(own.get(builder));
    loop->erase();
  }

  void replaceExchanges() {
    SmallVector<Operation *> exchanges;
    kernel.walk([&](Operation *op) {
      if (isa<LaneOp, BallotOp>(op))
        exchanges.push_back(op);
    });
    Group group(kernel);
    for (Operation *op : exchanges) {
      Builder builder(op);
      const Value own = op->getOperand(0);
      Value result;
      if (isa<LaneOp>(op))
        result = group.lane(builder, own, op->getOperand(1));
      else if (loopVotes.contains(op))
        result = builder.resize(group.any(builder, own, loopVotes[op]),
                                builder.getI32Type(), false);
      else
        result = group.ballot(builder, own);
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  }

  KernelOp kernel;
  /// The branches and loops on which the threads agree if all are active.
  DenseSet<Operation *> uniform;
  /// Whether each is only for shuffles and votes.
  DenseMap<Operation *, bool> loopVotes;
  /// There is none in a kernel with no traps.
  std::optional<Variable> hasTrapped;
  /// The stores that clear this pass's variables.
  DenseSet<Operation *> prologue;
};

struct Converge : impl::ConvergeBase<Converge> {
  void runOnOperation() override {
    SmallVector<KernelOp> kernels;
    getOperation().walk([&](KernelOp kernel) { kernels.push_back(kernel); });
    for (const KernelOp kernel : kernels) {
      simplify(kernel);
      Converger(kernel).run();
    }
  }
};

} // namespace
} // namespace tornado
