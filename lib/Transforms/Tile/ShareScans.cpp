// Splits the running totals of an inner loop over the threads of a team. In
// each round a member sums a run of steps, learns what comes before that, and
// then runs the user's own code from there.

#include "Runs.h"
#include "Transformations.h"

#include "tornado/Transforms/Utils/Evaluate.h"

using namespace mlir;

namespace tornado {
namespace {

constexpr unsigned runLength = 8;

class ScanSharer {
public:
  ScanSharer(Kernel &kernel, const Team &team, const SharedLoop &shared,
             IRMapping &mapping)
      : builder(kernel.builder), team(team), shared(shared), loop(shared.loop),
        mapping(mapping), run(findRun(shared, runLength)),
        runs(builder, loop, run, mapping, /*forCpu=*/false),
        count(builder.narrow(mapping.lookupOrDefault(countOf(loop)))),
        hasVectors(kernel.plan.vectorLoops && !run.contiguous.empty() &&
                   countOperations(loop) <= 128) {}

  void emit() {
    const SmallVector<Variable> carries =
        declare("carry", [&](unsigned position) {
          return mapping.lookupOrDefault(loop.getInitArgs()[position]);
        });
    // Runs start where vectors may, so the first may begin before the loop.
    const Value zero = builder.i32(0), lanes = builder.i32(run.lanes);
    const Value head = builder.ifElse(
        hasVectors ? team.isActive : builder.boolean(false),
        [&] {
          return SmallVector<Value>{hasVectors ? runs.findHead(count) : count};
        },
        count)[0];
    isAligned = builder.less(head, count);
    const Value early = builder.select(
        isAligned, builder.urem(builder.sub(lanes, head), lanes), zero);
    const Value own = builder.sub(builder.mul(team.member, lanes), early);
    builder.forUnrolled(
        zero, builder.add(count, hasVectors ? run.lanes - 1 : 0),
        builder.mul(team.size, lanes), 1,
        [&](Value first) { runRound(builder.add(first, own), carries); });
    for (auto [result, carry] : llvm::zip(loop.getResults(), carries))
      mapping.map(result, carry.get(builder));
  }

private:
  SmallVector<Variable> declare(StringRef name,
                                function_ref<Value(unsigned)> initial) {
    SmallVector<Variable> variables;
    for (const unsigned position : llvm::seq(loop.getNumResults()))
      variables.emplace_back(builder, initial(position), name);
    return variables;
  }

  Value combine(std::size_t position, Value earlier, Value later) {
    return builder.apply(shared.reductions[position].op, earlier, later);
  }

  void forRun(Value first, function_ref<void(RunEmitter::Lanes &)> whole,
              function_ref<void(Value)> singly) {
    const Value zero = builder.i32(0), end = builder.add(first, run.lanes);
    auto partly = [&] {
      builder.forUnrolled(builder.max(first, zero), builder.min(end, count),
                          builder.i32(1), 1, singly);
    };
    builder.ifThen(team.isActive, [&] {
      if (!hasVectors)
        return partly();
      using Test = Builder::Predicate;
      const Value fromStart = builder.compare(Test::sge, first, zero);
      const Value isWhole =
          builder.bitAnd(fromStart, builder.compare(Test::sle, end, count));
      builder.ifThen(
          builder.bitAnd(isWhole, isAligned),
          [&] {
            RunEmitter::Lanes lanes = runs.start(first);
            whole(lanes);
          },
          partly);
    });
  }

  void addShare(IRMapping step, ArrayRef<Variable> totals) {
    for (auto [carried, total] : llvm::zip(loop.getRegionIterArgs(), totals))
      step.map(carried, total.get(builder));
    for (auto [next, total] : llvm::zip(loop.getYieldedValues(), totals)) {
      IRMapping own = step;
      total.set(builder, evaluateWithoutEffects(builder, next, own, loop));
    }
  }

  void runRound(Value first, ArrayRef<Variable> carries) {
    auto identity = [&](unsigned position) {
      return builder.constant(identityOf(shared.reductions[position].op,
                                         loop.getResult(position).getType()));
    };
    const SmallVector<Variable> totals = declare("total", identity),
                                running = declare("before", identity);
    forRun(
        first,
        [&](RunEmitter::Lanes &lanes) {
          for (const IRMapping &lane : lanes)
            addShare(lane, totals);
        },
        [&](Value step) {
          IRMapping own = mapping;
          own.map(loop.getInductionVar(), builder.widen(step));
          addShare(own, totals);
        });
    exchange(totals, running);
    for (auto [position, carry] : llvm::enumerate(carries)) {
      const Value old = carry.get(builder);
      running[position].set(
          builder, combine(position, old, running[position].get(builder)));
      carry.set(builder, combine(position, old, totals[position].get(builder)));
    }
    auto keep = [&](const IRMapping &step) {
      for (auto [next, variable] : llvm::zip(loop.getYieldedValues(), running))
        variable.set(builder, step.lookupOrDefault(next));
    };
    forRun(
        first,
        [&](RunEmitter::Lanes &lanes) {
          for (IRMapping &lane : lanes) {
            runs.continueStep(lane, running);
            keep(lane);
          }
          runs.store(lanes);
        },
        [&](Value step) { keep(runs.runStep(step, running)); });
  }

  /// Leaves the team's totals, and those of the earlier members.
  void exchange(ArrayRef<Variable> totals, ArrayRef<Variable> before) {
    SmallVector<Type> types(loop.getResultTypes());
    types.push_back(builder.getI1Type());
    auto butterfly = builder.make<ButterflyOp>(
        team.firstLevel, team.lastLevel,
        llvm::map_to_vector(totals,
                            [](Variable total) { return total.buffer; }));
    builder.fill(butterfly.getRegion(), types, [&](ValueRange others) {
      for (auto [position, total, prefix] : llvm::enumerate(totals, before)) {
        const Value own = prefix.get(builder);
        prefix.set(builder, builder.select(
                                others.back(),
                                combine(position, others[position], own), own));
        total.set(builder,
                  combine(position, total.get(builder), others[position]));
      }
    });
  }

  Builder &builder;
  const Team &team;
  const SharedLoop &shared;
  scf::ForOp loop;
  IRMapping &mapping;
  const Run run;
  RunEmitter runs;
  Value count, isAligned;
  const bool hasVectors;
};

} // namespace

void shareScans(Kernel &kernel, const Team &team, const SharedLoop &shared,
                IRMapping &mapping) {
  ScanSharer(kernel, team, shared, mapping).emit();
}

} // namespace tornado
