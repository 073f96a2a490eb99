// A team of work-items runs each iteration. All members run its scalar code,
// they share out its inner loops and combine the results, and the first does
// its other effects. The launch chooses the size of a team.
//
//   s = 0; for k: s += f(k); y[i] = s
//     ==>   for (k = member; k < n; k += size) s += f(k); s = team sum; if
//     (member == 0) y[i] = s

#include "Accumulators.h"
#include "Forwarding.h"
#include "Kernel.h"

using namespace mlir;

namespace tornado {
namespace {

/// Loads in flight for each member, when the loop's body is small.
constexpr unsigned unrolling = 4;

struct Team {
  /// These are i32 values. The members' numbers differ in these bits of theirs.
  Value member, size, firstLevel, lastLevel;
  /// Whether its iteration is in the nest.
  Value isActive;
};

class SpreadEmitter {
public:
  SpreadEmitter(Kernel &kernel, const Team &team, const SpreadLoop &spread,
                IRMapping &mapping)
      : kernel(kernel), builder(kernel.builder), team(team), spread(spread),
        loop(spread.loop), mapping(mapping),
        isUniform(isInvariant(loop.getUpperBound(), kernel.source())) {}

  void emit() {
    start();
    builder.ifThen(team.isActive, [&] {
      Value count = mapping.lookup(loop.getUpperBound());
      if (isUniform)
        count = builder.narrow(count);
      const Value zero = builder.integer(count.getType(), 0);
      if (const unsigned lanes = chooseLanes(); lanes > 1)
        emitWithVectors(count, lanes);
      else
        emitSingly(zero, count, unrolling);
    });
    if (!state.empty())
      butterfly(kernel, team.firstLevel, team.lastLevel, state,
                [&](ValueRange other, Value) { combine(other); });
    for (auto [result, variable] : llvm::zip(loop.getResults(), state))
      mapping.map(result, variable.get(builder));
  }

private:
  /// After the running values, each best key has the step that found it.
  void start() {
    SmallVector<Value> first = llvm::map_to_vector(
        loop.getInitArgs(), [&](Value value) { return mapping.lookup(value); });
    for (const Reduction &reduction : spread.reductions) {
      Value &value = first[reduction.positions[0]];
      if (reduction.kind == Reduction::Kind::Simple)
        value = builder.select(
            builder.equal(team.member, builder.i32(0)), value,
            builder.constant(identityOf(reduction.op, value.getType())));
      else
        first.push_back(isUniform ? builder.i32(-1) : builder.i64(-1));
    }
    for (auto [index, value] : llvm::enumerate(first))
      state.emplace_back(builder, value,
                         index < loop.getNumResults()
                             ? nameOf(loop.getRegionIterArg(index).getLoc())
                             : "found");
  }

  void combine(ValueRange other) {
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

  /// Runs one step. What `own` maps already is not computed again, and the
  /// stores in `held` are left out.
  void emitStep(Value step, IRMapping &own, ArrayRef<Operation *> held) {
    own.map(loop.getInductionVar(), builder.widen(step));
    for (auto [carried, variable] : llvm::zip(loop.getRegionIterArgs(), state))
      own.map(carried, variable.get(builder));
    for (Operation &op : loop.getBody()->without_terminator())
      if (!llvm::is_contained(held, &op))
        builder.clone(op, own);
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

  /// Runs the member's share of [begin, end), `times` at once while it lasts,
  /// so that their loads are in flight together.
  void forShare(Value begin, Value end, unsigned times,
                function_ref<void(ArrayRef<Value>)> body) {
    const Type type = end.getType();
    const Value size = builder.resize(team.size, type, true);
    Value first = builder.add(begin, builder.resize(team.member, type, true));
    if (times > 1) {
      const Variable next(builder, first, "next");
      builder.forUnrolled(
          first, builder.sub(end, builder.mul(size, times - 1)),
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
    forShare(begin, end, isSmall() ? times : 1, [&](ArrayRef<Value> steps) {
      for (const Value step : steps) {
        IRMapping own = mapping;
        emitStep(step, own, {});
      }
    });
  }

  bool isSmall() const {
    return !holds<LibmOp, scf::WhileOp>(loop) && countOperations(loop) < 40;
  }

  /// Rows of varying length are mostly too short for vectors.
  unsigned chooseLanes() const {
    if (!isUniform || kernel.plan.teamwork->interleaves ||
        countOperations(loop) > 128)
      return 1;
    unsigned lanes = 1;
    for (Operation *access : spread.contiguous)
      lanes = std::max(
          lanes, std::min(vectorBytes / byteWidth(elementOf(access)), 8U));
    return lanes;
  }

  Value offsetAt(Operation *access, Value step) {
    IRMapping own = mapping;
    own.map(loop.getInductionVar(), builder.i64(0));
    return builder.add(
        evaluate(builder, offsetOf(access), own, loop),
        builder.mul(builder.widen(step), byteWidth(elementOf(access))));
  }

  /// Single steps lead up to where the narrowest access is aligned. If the
  /// others are not aligned there, they take the whole loop.
  void emitWithVectors(Value count, unsigned lanes) {
    auto widthOf = [](Operation *access) {
      return byteWidth(elementOf(access));
    };
    auto addressAt = [&](Operation *access, Value step) {
      return builder.add(
          builder.make<AddressOp>(mapping.lookup(bufferOf(access))),
          offsetAt(access, step));
    };
    Operation *lead =
        *llvm::min_element(spread.contiguous, [&](Operation *a, Operation *b) {
          return widthOf(a) < widthOf(b);
        });
    const Value excess = builder.narrow(builder.urem(
        builder.udiv(addressAt(lead, builder.i32(0)), widthOf(lead)), lanes));
    Value head = builder.min(
        builder.urem(builder.sub(builder.i32(lanes), excess), lanes),
        builder.add(count, -1));
    Value misfit = builder.i64(0);
    for (Operation *access : spread.contiguous)
      misfit = builder.bitOr(
          builder.urem(addressAt(access, head),
                       std::min(lanes * widthOf(access), vectorBytes)),
          misfit);
    head = builder.named(
        builder.select(builder.equal(misfit, builder.i64(0)), head, count),
        "head");
    const Value runs = builder.udiv(builder.sub(count, head), lanes);
    emitSingly(builder.i32(0), head, unrolling);
    forShare(builder.i32(0), runs, isSmall() ? unrolling : 2,
             [&](ArrayRef<Value> numbers) {
               emitRuns(llvm::map_to_vector(numbers,
                                            [&](Value number) {
                                              return builder.add(
                                                  head,
                                                  builder.mul(number, lanes));
                                            }),
                        lanes);
             });
    emitSingly(builder.add(head, builder.mul(runs, lanes)), count, 1);
  }

  void emitRuns(ArrayRef<Value> firsts, unsigned lanes) {
    SmallVector<SmallVector<IRMapping, 0>> runs(
        firsts.size(), SmallVector<IRMapping, 0>(lanes, mapping));
    for (auto [first, run] : llvm::zip(firsts, runs))
      for (Operation *access : spread.contiguous)
        if (auto load = dyn_cast<LoadOp>(access))
          for (auto [lane, element] :
               llvm::zip(run, loadRun(builder, load.getType(),
                                      mapping.lookup(load.getBuffer()),
                                      offsetAt(load, first), lanes)))
            lane.map(load.getResult(), element);
    for (auto [first, run] : llvm::zip(firsts, runs)) {
      for (auto [index, lane] : llvm::enumerate(run))
        emitStep(builder.add(first, index), lane, spread.contiguous);
      for (Operation *access : spread.contiguous)
        if (auto store = dyn_cast<StoreOp>(access))
          storeRun(builder,
                   llvm::map_to_vector(run,
                                       [&](const IRMapping &lane) {
                                         return lane.lookup(store.getValue());
                                       }),
                   mapping.lookup(store.getBuffer()), offsetAt(store, first));
    }
  }

  Kernel &kernel;
  Builder &builder;
  const Team &team;
  const SpreadLoop &spread;
  scf::ForOp loop;
  IRMapping &mapping;
  /// Every iteration of the nest has the same count, which fits in 32 bits.
  const bool isUniform;
  SmallVector<Variable> state;
};

/// Orders the members' accesses of an array that the iteration writes.
class Fences {
public:
  explicit Fences(Builder &builder) : builder(builder) {}

  void precede(Operation &op) {
    DenseSet<Value> reads, writes;
    op.walk([&](Operation *part) {
      if (isa<LoadOp, StoreOp>(part))
        (isa<LoadOp>(part) ? reads : writes).insert(bufferOf(part));
    });
    if (llvm::any_of(writes,
                     [&](Value buffer) {
                       return read.contains(buffer) || written.contains(buffer);
                     }) ||
        llvm::any_of(reads,
                     [&](Value buffer) { return written.contains(buffer); })) {
      builder.make<BarrierOp>(/*global=*/true);
      read.clear();
      written.clear();
    }
    read.insert_range(reads);
    written.insert_range(writes);
  }

private:
  Builder &builder;
  DenseSet<Value> read, written;
};

/// A team with no iteration must still reach the barriers, so it skips only the
/// operations that could do harm.
void emitIteration(Kernel &kernel, const Team &team, IRMapping mapping) {
  Builder &builder = kernel.builder;
  Fences fences(builder);
  for (Operation &op : *kernel.source().getBody()) {
    fences.precede(op);
    const auto &loops = kernel.plan.teamwork->loops;
    if (const auto *spread = llvm::find_if(
            loops, [&](const SpreadLoop &one) { return one.loop == &op; });
        spread != loops.end()) {
      SpreadEmitter(kernel, team, *spread, mapping).emit();
    } else if (isHarmless(&op)) {
      builder.clone(op, mapping);
    } else if (hasEffect(&op)) {
      builder.ifThen(builder.bitAnd(team.isActive,
                                    builder.equal(team.member, builder.i32(0))),
                     [&] { builder.clone(op, mapping); });
    } else {
      auto branch =
          builder.make<scf::IfOp>(op.getResultTypes(), team.isActive, true);
      Builder inside = builder;
      inside.setInsertionPointToStart(branch.thenBlock());
      inside.make<scf::YieldOp>(inside.clone(op, mapping)->getResults());
      inside.setInsertionPointToStart(branch.elseBlock());
      inside.make<scf::YieldOp>(
          llvm::map_to_vector(op.getResultTypes(), [&](Type type) {
            return inside.constant(inside.getZeroAttr(type));
          }));
      mapping.map(op.getResults(), branch.getResults());
    }
  }
}

} // namespace

void emitTeams(Kernel &kernel) {
  Builder &builder = kernel.builder;
  const Value levels = builder.narrow(kernel.parameter(abi::Parameter::Chunk)),
              one = builder.i32(1);
  const Value spare =
      builder.sub(builder.i32(llvm::Log2_32(gpuGroupSize)), levels);
  const Value size = builder.fold<arith::ShLIOp>(one, levels),
              teams = builder.fold<arith::ShLIOp>(one, spare);
  const bool interleaves = kernel.plan.teamwork->interleaves;
  const Value low = builder.bitAnd(
      kernel.item(), builder.sub(interleaves ? teams : size, one));
  const Value high =
      builder.fold<arith::ShRUIOp>(kernel.item(), interleaves ? spare : levels);
  Team team{builder.named(interleaves ? high : low, "member"),
            builder.named(size, "members"),
            interleaves ? spare : builder.i32(0),
            interleaves ? builder.add(spare, levels) : levels};
  const Value total = kernel.countOf(kernel.plan.order),
              perGroup = builder.widen(teams);
  builder.forRange(
      builder.mul(kernel.grid(GridQuery::GroupId, 0), perGroup), total,
      builder.mul(kernel.grid(GridQuery::GroupCount, 0), perGroup),
      [&](Value first) {
        const Value flat =
            builder.add(first, builder.widen(interleaves ? low : high));
        team.isActive = builder.named(builder.less(flat, total), "active");
        SmallVector<Value> indices(kernel.plan.order.size());
        kernel.decode(builder.min(flat, builder.add(total, -1)),
                      kernel.plan.order, indices);
        emitIteration(kernel, team, kernel.bind(indices));
      });
}

} // namespace tornado
