// Splits a reduction over the threads of a team.

#include "Runs.h"
#include "Transformations.h"

#include "tornado/Transforms/Utils/Accumulators.h"

using namespace mlir;

namespace tornado {
namespace {

class LoopSharer {
public:
  LoopSharer(Kernel &kernel, const Team &team, const SharedLoop &shared,
             IRMapping &mapping)
      : plan(kernel.plan), builder(kernel.builder), team(team), shared(shared),
        loop(shared.loop), mapping(mapping),
        isUniform(isInvariant(countOf(loop), loop->getParentOfType<NestOp>())),
        run(chooseRun()), runs(builder, loop, run, mapping, /*forCpu=*/false),
        state(start(builder.equal(team.member, builder.i32(0)))) {}

  void emit() {
    builder.ifThen(team.isActive, [&] {
      Value count = mapping.lookupOrDefault(countOf(loop));
      if (isUniform)
        count = builder.narrow(count);
      if (run.lanes > 1)
        emitInRuns(count);
      else
        emitSingly(builder.integer(count.getType(), 0), count, plan.unroll);
    });
    if (state.empty())
      return;
    SmallVector<Type> types =
        llvm::map_to_vector(state, [](Variable one) { return one.type; });
    types.push_back(builder.getI1Type());
    auto butterfly = builder.make<ButterflyOp>(
        team.firstLevel, team.lastLevel,
        llvm::map_to_vector(state, [](Variable one) { return one.buffer; }));
    builder.fill(butterfly.getRegion(), types,
                 [&](ValueRange other) { combine(state, other); });
    for (auto [result, variable] : llvm::zip(loop.getResults(), state))
      mapping.map(result, variable.get(builder));
  }

private:
  /// Only the first share starts from the loop's own sums. After the running
  /// values, each best key has the step that found it.
  SmallVector<Variable> start(Value isFirst) {
    SmallVector<Value> first =
        llvm::map_to_vector(loop.getInitArgs(), [&](Value value) {
          return mapping.lookupOrDefault(value);
        });
    for (const Reduction &reduction : shared.reductions) {
      Value &value = first[reduction.positions[0]];
      if (reduction.kind == Reduction::Kind::Simple)
        value = builder.select(
            isFirst, value,
            builder.constant(identityOf(reduction.op, value.getType())));
      else
        first.push_back(isUniform ? builder.i32(-1) : builder.i64(-1));
    }
    SmallVector<Variable> variables;
    for (auto [index, value] : llvm::enumerate(first))
      variables.emplace_back(builder, value,
                             index < loop.getNumResults()
                                 ? nameOf(loop.getRegionIterArg(index).getLoc())
                                 : "found");
    return variables;
  }

  void combine(ArrayRef<Variable> into, ValueRange other) {
    unsigned found = loop.getNumResults();
    for (const Reduction &reduction : shared.reductions) {
      const unsigned key = reduction.positions[0];
      const Value own = into[key].get(builder);
      if (reduction.kind == Reduction::Kind::Simple) {
        into[key].set(builder, builder.apply(reduction.op, own, other[key]));
        continue;
      }
      const Value wins = builder.bitOr(
          beats(builder, reduction.preference, other[key], own),
          builder.bitAnd(builder.bitNot(beats(builder, reduction.preference,
                                              own, other[key])),
                         builder.less(other[found], into[found].get(builder))));
      SmallVector<unsigned> taken(reduction.positions.begin(),
                                  reduction.positions.end());
      taken.push_back(found++);
      for (const unsigned index : taken)
        into[index].set(builder, builder.select(wins, other[index],
                                                into[index].get(builder)));
    }
  }

  /// Takes the running values from a step that has just run.
  void keep(Value step, const IRMapping &own) {
    unsigned found = loop.getNumResults();
    for (const Reduction &reduction : shared.reductions)
      if (const unsigned key = reduction.positions[0];
          reduction.kind == Reduction::Kind::Best) {
        const Value isBetter =
            beats(builder, reduction.preference,
                  own.lookupOrDefault(loop.getYieldedValues()[key]),
                  own.lookup(loop.getRegionIterArg(key)));
        state[found].set(
            builder, builder.select(isBetter, step, state[found].get(builder)));
        ++found;
      }
    for (auto [next, variable] : llvm::zip(loop.getYieldedValues(), state))
      variable.set(builder, own.lookupOrDefault(next));
  }

  /// Runs the member's share of [begin, end). While it lasts, it takes as many
  /// at once as each of `batches` says, so that their loads are in flight
  /// together. With `staysInStep`, it takes a batch whenever the first member
  /// does, so the batch's last may lie beyond the end.
  void forShare(Value begin, Value end, ArrayRef<int> batches, bool staysInStep,
                function_ref<void(ArrayRef<Value>)> body) {
    const Type type = end.getType();
    const Value size = builder.resize(team.size, type, true),
                member = builder.resize(team.member, type, true);
    Value first = builder.add(begin, member);
    const Value reach = staysInStep ? builder.add(end, member) : end;
    for (const int times : batches) {
      const Variable next(builder, first, "next");
      builder.forUnrolled(
          first, builder.sub(reach, builder.mul(size, times - 1)),
          builder.mul(size, times), 1, [&](Value index) {
            body(llvm::map_to_vector(llvm::seq(times), [&](int copy) {
              return builder.add(index, builder.mul(size, copy));
            }));
            next.set(builder, builder.add(index, builder.mul(size, times)));
          });
      first = next.get(builder);
    }
    builder.forUnrolled(first, end, size, 1, [&](Value index) { body(index); });
  }

  void emitSingly(Value begin, Value end, int times) {
    forShare(begin, end, ArrayRef(times).take_front(isSmall() && times > 1),
             /*staysInStep=*/false, [&](ArrayRef<Value> steps) {
               for (const Value step : steps)
                 keep(step, runs.runStep(step, state));
             });
  }

  bool isSmall() const {
    return !holds<LibmOp, scf::WhileOp>(loop) && countOperations(loop) < 40 &&
           scf::ForOp(loop).getOps<scf::ForOp>().empty();
  }

  /// Rows of varying length are mostly too short for vectors.
  Run chooseRun() const {
    if (!isUniform || !plan.vectorLoops ||
        std::cmp_greater(countOperations(loop),
                         128 * plan.jam[0] * plan.jam[1]))
      return {};
    // The steps of a packed block share more than their loads.
    Run longest = findRun(shared, 16);
    if (longest.dividends.empty())
      longest = findRun(shared, 8);
    unsigned lanes = 1;
    for (const Run::Contiguous &contiguous : longest.contiguous)
      lanes = std::max(lanes,
                       vectorBytes / byteWidth(elementOf(contiguous.access)));
    if (lanes == 1)
      return {};
    return lanes < longest.lanes ? findRun(shared, lanes) : longest;
  }

  /// Single steps take what lies before the first run and after the last.
  void emitInRuns(Value count) {
    const Value head = runs.findHead(count);
    const Value whole = builder.udiv(builder.sub(count, head), run.lanes);
    SmallVector<int> batches;
    if (plan.unroll > 2 && isSmall())
      batches.push_back(plan.unroll);
    if (plan.unroll > 1)
      batches.push_back(2);
    forShare(builder.i32(0), whole, batches, /*staysInStep=*/true,
             [&](ArrayRef<Value> numbers) { emitRuns(head, numbers, whole); });
    emitSingly(builder.add(head, builder.mul(whole, run.lanes)), count, 1);
    emitHead(head);
  }

  /// It comes last, so that no member waits for memory twice. A best key is
  /// found afresh and then combined, since earlier steps win ties.
  void emitHead(Value head) {
    if (state.size() == loop.getNumResults())
      return emitSingly(builder.i32(0), head, plan.unroll);
    builder.ifThen(builder.less(team.member, head), [&] {
      SmallVector<Variable> rest =
          std::exchange(state, start(/*isFirst=*/builder.boolean(false)));
      emitSingly(builder.i32(0), head, plan.unroll);
      combine(rest, llvm::map_to_vector(state, [&](Variable variable) {
                return variable.get(builder);
              }));
      state = std::move(rest);
    });
  }

  /// All loads go first, so that they wait for memory at once. A batch's last
  /// run may not exist, and then loads what its first does.
  void emitRuns(Value head, ArrayRef<Value> numbers, Value whole) {
    const Value hasLast = builder.less(numbers.back(), whole);
    SmallVector<Value> firsts(numbers);
    if (numbers.size() > 1)
      firsts.back() = builder.select(hasLast, numbers.back(), numbers.front());
    SmallVector<RunEmitter::Lanes, 0> started;
    for (Value &first : firsts) {
      first = builder.add(head, builder.mul(first, run.lanes));
      started.push_back(runs.start(first));
    }
    auto finish = [&](std::size_t batch) {
      for (auto [index, lane] : llvm::enumerate(started[batch])) {
        runs.continueStep(lane, state);
        keep(builder.add(firsts[batch], static_cast<std::int64_t>(index)),
             lane);
      }
      runs.store(started[batch]);
    };
    llvm::for_each(llvm::seq(firsts.size() - 1), finish);
    if (numbers.size() > 1)
      builder.ifThen(hasLast, [&] { finish(firsts.size() - 1); });
    else
      finish(0);
  }

  const Plan &plan;
  Builder &builder;
  const Team &team;
  const SharedLoop &shared;
  scf::ForOp loop;
  IRMapping &mapping;
  /// Every iteration of the nest has the same count, which fits in 32 bits.
  const bool isUniform;
  const Run run;
  RunEmitter runs;
  SmallVector<Variable> state;
};

} // namespace

void shareLoop(Kernel &kernel, const Team &team, const SharedLoop &shared,
               IRMapping &mapping) {
  LoopSharer(kernel, team, shared, mapping).emit();
}

} // namespace tornado
