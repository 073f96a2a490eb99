#include "Spread.h"

#include "Accumulators.h"
#include "Runs.h"

using namespace mlir;

namespace tornado {
namespace {

/// Loads in flight for each member, when the loop's body is small.
constexpr unsigned unrolling = 4;

class SpreadEmitter {
public:
  SpreadEmitter(Kernel &kernel, const Team &team, const SpreadLoop &spread,
                MutableArrayRef<IRMapping> iterations)
      : kernel(kernel), builder(kernel.builder), team(team), spread(spread),
        loop(spread.loop),
        isUniform(isInvariant(loop.getUpperBound(), kernel.source())),
        run(chooseRun()) {
    for (IRMapping &mapping : iterations)
      rows.push_back(
          {mapping,
           {kernel, loop, run, mapping},
           start(mapping, builder.equal(team.member, builder.i32(0)))});
  }

  void emit() {
    builder.ifThen(team.isActive, [&] {
      Value count = rows[0].mapping.lookup(loop.getUpperBound());
      if (isUniform)
        count = builder.narrow(count);
      if (run.lanes > 1)
        emitInRuns(count);
      else
        emitSingly(builder.integer(count.getType(), 0), count, unrolling);
    });
    SmallVector<Variable> all;
    for (const Row &row : rows)
      all.append(row.state);
    if (!all.empty())
      butterfly(kernel, team.firstLevel, team.lastLevel, all,
                [&](ValueRange other, Value) {
                  for (auto [index, row] : llvm::enumerate(rows))
                    combine(row.state,
                            other.drop_front(index * row.state.size()));
                });
    for (const Row &row : rows)
      for (auto [result, variable] : llvm::zip(loop.getResults(), row.state))
        row.mapping.map(result, variable.get(builder));
  }

private:
  /// One iteration of the nest.
  struct Row {
    IRMapping &mapping;
    RunEmitter runs;
    /// After the running values, each best key has the step that found it.
    SmallVector<Variable> state;
  };

  /// Only the first share starts from the loop's own sums.
  SmallVector<Variable> start(const IRMapping &mapping, Value isFirst) {
    SmallVector<Value> first = llvm::map_to_vector(
        loop.getInitArgs(), [&](Value value) { return mapping.lookup(value); });
    for (const Reduction &reduction : spread.reductions) {
      Value &value = first[reduction.positions[0]];
      if (reduction.kind == Reduction::Kind::Simple)
        value = builder.select(
            isFirst, value,
            builder.constant(identityOf(reduction.op, value.getType())));
      else
        first.push_back(isUniform ? builder.i32(-1) : builder.i64(-1));
    }
    SmallVector<Variable> state;
    for (auto [index, value] : llvm::enumerate(first))
      state.emplace_back(builder, value,
                         index < loop.getNumResults()
                             ? nameOf(loop.getRegionIterArg(index).getLoc())
                             : "found");
    return state;
  }

  void combine(ArrayRef<Variable> state, ValueRange other) {
    unsigned found = loop.getNumResults();
    for (const Reduction &reduction : spread.reductions) {
      const unsigned key = reduction.positions[0];
      const Value own = state[key].get(builder);
      if (reduction.kind == Reduction::Kind::Simple) {
        state[key].set(builder, builder.apply(reduction.op, own, other[key]));
        continue;
      }
      const Value wins = builder.bitOr(
          beats(builder, reduction.preference, other[key], own),
          builder.bitAnd(
              builder.bitNot(
                  beats(builder, reduction.preference, own, other[key])),
              builder.less(other[found], state[found].get(builder))));
      SmallVector<unsigned> taken(reduction.positions.begin(),
                                  reduction.positions.end());
      taken.push_back(found++);
      for (const unsigned index : taken)
        state[index].set(builder, builder.select(wins, other[index],
                                                 state[index].get(builder)));
    }
  }

  /// Takes the running values from a step that has just run.
  void keep(ArrayRef<Variable> state, Value step, const IRMapping &own) {
    unsigned found = loop.getNumResults();
    for (const Reduction &reduction : spread.reductions)
      if (const unsigned key = reduction.positions[0];
          reduction.kind == Reduction::Kind::Best) {
        const Value isBetter = beats(builder, reduction.preference,
                                     own.lookup(loop.getYieldedValues()[key]),
                                     own.lookup(loop.getRegionIterArg(key)));
        state[found].set(
            builder, builder.select(isBetter, step, state[found].get(builder)));
        ++found;
      }
    for (auto [next, variable] : llvm::zip(loop.getYieldedValues(), state))
      variable.set(builder, own.lookup(next));
  }

  /// Runs the member's share of [begin, end). While it lasts, it takes as many
  /// at once as each of `batches` says, so that their loads are in flight
  /// together. With `staysInStep`, it takes a batch whenever the first member
  /// does, so the batch's last may lie beyond the end.
  void forShare(Value begin, Value end, ArrayRef<unsigned> batches,
                bool staysInStep, function_ref<void(ArrayRef<Value>)> body) {
    const Type type = end.getType();
    const Value size = builder.resize(team.size, type, true);
    Value first = builder.add(begin, builder.resize(team.member, type, true));
    const Value reach =
        staysInStep ? builder.add(end, builder.resize(team.member, type, true))
                    : end;
    for (const unsigned times : batches) {
      const Variable next(builder, first, "next");
      builder.forUnrolled(
          first, builder.sub(reach, builder.mul(size, times - 1)),
          builder.mul(size, times), 1, [&](Value index) {
            body(llvm::map_to_vector(llvm::seq(times), [&](unsigned copy) {
              return builder.add(index, builder.mul(size, copy));
            }));
            next.set(builder, builder.add(index, builder.mul(size, times)));
          });
      first = next.get(builder);
    }
    builder.forUnrolled(first, end, size, 1, [&](Value index) { body(index); });
  }

  void emitSingly(Value begin, Value end, unsigned times) {
    times /= rows.size();
    forShare(begin, end, ArrayRef(times).take_front(isSmall() && times > 1),
             /*staysInStep=*/false, [&](ArrayRef<Value> steps) {
               for (const Value step : steps)
                 for (Row &row : rows)
                   keep(row.state, step, row.runs.runStep(step, row.state));
             });
  }

  bool isSmall() const {
    return !holds<LibmOp, scf::WhileOp>(loop) && countOperations(loop) < 40;
  }

  /// Rows of varying length are mostly too short for vectors.
  Run chooseRun() const {
    if (!isUniform || kernel.plan.teamwork->interleaves ||
        countOperations(loop) > 128)
      return {};
    const Run longest = findRun(spread, 8);
    unsigned lanes = 1;
    for (const Run::Contiguous &contiguous : longest.contiguous)
      lanes = std::max(lanes,
                       vectorBytes / byteWidth(elementOf(contiguous.access)));
    if (lanes == 1)
      return {};
    return lanes < longest.lanes ? findRun(spread, lanes) : longest;
  }

  /// Single steps take what lies before the first run and after the last.
  void emitInRuns(Value count) {
    Value head = rows[0].runs.findHead(count);
    for (Row &row : llvm::drop_begin(rows))
      head = builder.select(builder.equal(row.runs.findHead(count), head), head,
                            count);
    const Value whole = builder.udiv(builder.sub(count, head), run.lanes);
    SmallVector<unsigned> batches;
    if (rows.size() == 1 && isSmall())
      batches.push_back(unrolling);
    if (rows.size() == 1)
      batches.push_back(2);
    forShare(builder.i32(0), whole, batches, /*staysInStep=*/true,
             [&](ArrayRef<Value> numbers) { emitRuns(head, numbers, whole); });
    emitSingly(builder.add(head, builder.mul(whole, run.lanes)), count, 1);
    emitHead(head);
  }

  /// It comes last, so that no member waits for memory twice. A best key is
  /// found afresh and then combined, since earlier steps win ties.
  void emitHead(Value head) {
    if (rows[0].state.size() == loop.getNumResults())
      return emitSingly(builder.i32(0), head, unrolling);
    builder.ifThen(builder.less(team.member, head), [&] {
      SmallVector<SmallVector<Variable>> rest;
      for (Row &row : rows)
        rest.push_back(std::exchange(
            row.state, start(row.mapping, /*isFirst=*/builder.boolean(false))));
      emitSingly(builder.i32(0), head, unrolling);
      for (auto [row, state] : llvm::zip(rows, rest)) {
        combine(state, llvm::map_to_vector(row.state, [&](Variable variable) {
                  return variable.get(builder);
                }));
        row.state = std::move(state);
      }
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
      for (Row &row : rows)
        started.push_back(row.runs.start(first));
    }
    RunEmitter::Lanes *lanes = started.begin();
    auto finish = [&](Value first) {
      for (Row &row : rows) {
        for (auto [index, lane] : llvm::enumerate(*lanes)) {
          row.runs.continueStep(lane, row.state);
          keep(row.state, builder.add(first, index), lane);
        }
        row.runs.store(*lanes++);
      }
    };
    llvm::for_each(ArrayRef(firsts).drop_back(), finish);
    if (numbers.size() > 1)
      builder.ifThen(hasLast, [&] { finish(firsts.back()); });
    else
      finish(firsts.back());
  }

  Kernel &kernel;
  Builder &builder;
  const Team &team;
  const SpreadLoop &spread;
  scf::ForOp loop;
  /// Every iteration of the nest has the same count, which fits in 32 bits.
  const bool isUniform;
  const Run run;
  SmallVector<Row, 0> rows;
};

} // namespace

void emitSpread(Kernel &kernel, const Team &team, const SpreadLoop &spread,
                MutableArrayRef<IRMapping> iterations) {
  SpreadEmitter(kernel, team, spread, iterations).emit();
}

} // namespace tornado
