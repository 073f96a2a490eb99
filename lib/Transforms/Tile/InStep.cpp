// Moves the loop over a tile's points inside the reduction loops. That keeps
// the order of each point's steps, so it serves any operator. A step that is
// not in the nest is skipped, and never computed with zeros, since 0 * inf is
// NaN.
//
//   forall p: { s = s0(p); for k: s = f(s, p, k); rest(p, s) }
//     ==>   forall p: s[p] = s0(p)
//           for k0: { fill boxes; for k: forall p: s[p] = f(s[p], p, k0 + k) }
//           forall p: rest(p, s[p])

#include "Promotion.h"
#include "Transformations.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tornado {
namespace {

/// Beyond it, a thread's points start one after another.
constexpr unsigned maxInterleavedOperations = 4000;
constexpr int maxUnrolledSteps = 8;

class InStep {
public:
  InStep(Tile &tile, const ReductionLoops &loops)
      : tile(tile), kernel(tile.kernel), builder(tile.builder),
        plan(kernel.plan), loops(loops), inner(loops.inner()),
        domain(tile.nest), promotions(Promotion::findAll(tile, domain)) {
    const bool hasY = plan.layout.tile[1] > 1;
    part = findTileDomain(domain, loops,
                          {static_cast<unsigned>(plan.axes[0]),
                           hasY ? plan.axes[1] : noAxis})
               .value_or(TileDomain());
    // Sliding loads are staged under their own guards.
    if (!plan.depth) {
      if (!promotions.empty())
        window = part;
      part.stepGuard = nullptr;
      part.steps.clear();
    }
    next = part.stepGuard ? ValueRange(part.stepGuard.thenYield().getOperands())
                          : ValueRange(inner.getYieldedValues());
    round.constraints = part.points;
    round.constraints.append(part.steps);
    for (const scf::ForOp loop : llvm::reverse(loops.loops)) {
      round.loops.push_back(loop);
      round.counts.push_back(builder.narrow(countOf(loop)));
    }
    steps.resize(round.loops.size());
    findKept();
  }

  void run() {
    start();
    forOuterLoops(round.loops.size() - 1);
    scf::ForOp outer = loops.outer();
    tile.runPoints(
        [&](const IRMapping &mapping, Position, Value element) {
          Operation *copy = mapping.lookup(outer.getOperation());
          builder.setInsertionPoint(copy);
          copy->replaceAllUsesWith(
              kernel.loadElements(running, outer.getResultTypes(), element));
          copy->erase();
        },
        countOperations(outer));
  }

private:
  bool isGuarded() const { return loops.outer()->getParentOp() != tile.nest; }

  /// What a point loads before the loops stays beside its running values.
  void findKept() {
    ValueSet needed(llvm::from_range, next);
    for (std::size_t index = 0; index < needed.size(); ++index) {
      const Value value = needed[index];
      Operation *op = value.getDefiningOp();
      if (!op || !tile.nest->isAncestor(op) ||
          llvm::any_of(promotions, [&](const Promotion &one) {
            return one.value == value;
          }))
        continue;
      if (!isHarmless(op) && !loops.outer()->isAncestor(op) &&
          (isGuarded() || variesInTile(value))) {
        kept.push_back(value);
        continue;
      }
      mayFault |= !isHarmless(op);
      needed.insert_range(op->getOperands());
      getUsedValuesDefinedAbove(op->getRegions(), needed);
    }
  }

  bool variesInTile(Value value) const {
    const ValueSet slice = backwardSlice(value, tile.nest);
    return llvm::any_of(ArrayRef(plan.axes).take_front(2), [&](int dimension) {
      return slice.contains(tile.nest.getBody()->getArgument(dimension));
    });
  }

  /// On a GPU the points beyond the edge repeat the last, which spares a test.
  void forPoints(Order order,
                 function_ref<void(IRMapping, Position, Value element)> body) {
    kernel.forall(kernel.forCpu ? Order::Looped : order, plan.layout,
                  kernel.forCpu ? tile.limits() : SmallVector<Value, 3>(),
                  [&](Position position, Value element) {
                    body(kernel.forCpu ? tile.at(position)
                                       : tile.nearest(position),
                         position, element);
                  });
  }

  void start() {
    scf::ForOp outer = loops.outer();
    SmallVector<Value> values(outer.getInitArgs()), zeros;
    values.append(kept);
    for (const Value carried : outer.getRegionIterArgs())
      running.push_back(kernel.allocateRegisters(carried.getType(), plan.layout,
                                                 nameOf(carried.getLoc())));
    for (const Value value : kept)
      keptArrays.push_back(
          kernel.allocateRegisters(value.getType(), plan.layout, "kept"));
    unsigned size = 0;
    for (const Value value : backwardSlice(values, tile.nest))
      size += value.getDefiningOp<LibmOp>() ? 32 : 1;
    for (const Value value : values)
      zeros.push_back(builder.zero(value.getType()));
    forPoints(size * plan.layout.elements() <= maxInterleavedOperations
                  ? Order::Interleaved
                  : Order::Looped,
              [&](IRMapping point, Position, Value element) {
                auto compute = [&](IRMapping &mapping) {
                  return llvm::map_to_vector(values, [&](Value value) {
                    return tile.evaluate(value, mapping);
                  });
                };
                kernel.storeElements(
                    size ? tile.underGuardsOf(outer, point, compute, zeros)
                         : compute(point),
                    to_vector(llvm::concat<Value>(running, keptArrays)),
                    element);
              });
    // A point beyond the edge has read what another will overwrite.
    const AccessAnalysis analysis(tile.nest);
    if (!kernel.forCpu &&
        llvm::any_of(backwardSlice(values, tile.nest), [&](Value value) {
          auto load = value.getDefiningOp<LoadOp>();
          return load && analysis.writes(load.getBuffer());
        }))
      builder.make<BarrierOp>(/*global=*/true);
  }

  /// A box is filled just outside the outermost loop that it spans.
  void fillBoxes(int level) {
    for (const Promotion &promotion : promotions)
      if (std::max({promotion.box.steps[0], promotion.box.steps[1], 0}) ==
          level)
        promotion.fill(round);
  }

  void forOuterLoops(unsigned level) {
    if (level == 0)
      return plan.depth ? runRounds() : runWindow();
    fillBoxes(static_cast<int>(level));
    builder.forUnrolled(builder.i32(0), round.counts[level], builder.i32(1), 1,
                        [&](Value step) {
                          steps[level] = step;
                          round.outer.map(round.loops[level].getInductionVar(),
                                          builder.widen(step));
                          forOuterLoops(level - 1);
                        });
  }

  /// Away from the edges of the data, no step needs its guard.
  void runWindow() {
    fillBoxes(0);
    auto runAll = [&] { runSteps(round.counts[0]); };
    if (!window.stepGuard)
      return runAll();
    const auto [begin, end] = tile.findSteps(
        domain, window, inner, countOf(inner), round.outer, /*ofSome=*/false);
    builder.ifThen(
        builder.equal(builder.sub(end, begin), round.counts[0]),
        [&] {
          const llvm::SaveAndRestore unguarded(
              next, ValueRange(window.stepGuard.thenYield().getOperands()));
          runAll();
        },
        runAll);
  }

  std::pair<Value, Value> findRange(bool ofSome) {
    return tile.findSteps(domain, part, inner, countOf(inner), round.outer,
                          ofSome);
  }

  void runRounds() {
    const Value depth = builder.i32(plan.depth);
    const auto [begin, end] = findRange(/*ofSome=*/true);
    const auto [wholeBegin, wholeEnd] = findRange(/*ofSome=*/false);
    auto roundsUpTo = [&, begin = begin](Value step) {
      const Value ahead = builder.max(builder.sub(step, begin), builder.i32(0));
      return builder.add(builder.mul(builder.udiv(ahead, depth), depth), begin);
    };
    // Between these, a round is whole, and so is the one that it fetches.
    const Value steadyBegin =
        wholeBegin == begin || constantOf(wholeBegin) == 0
            ? nullptr
            : roundsUpTo(builder.add(wholeBegin, plan.depth - 1));
    const Value steadyEnd = roundsUpTo(
        builder.min(wholeEnd, builder.add(round.counts[0],
                                          plan.stages > 1 ? -plan.depth : 0)));
    scf::ForOp rounds =
        builder.forRange(begin, end, depth, [&, end = end](Value first) {
          round.first = builder.named(first, "step");
          fillBoxes(0);
          runSteps(builder.make<EdgeOp>(
              depth, builder.min(builder.sub(end, first), depth)));
        });
    rounds->setAttr(unrollAttrName, builder.getI32IntegerAttr(1));
    if (plan.stages > 1)
      pipeline(kernel, rounds);
    if (!kernel.forCpu || part.stepGuard)
      peel(rounds, steadyBegin, steadyEnd);
  }

  void runSteps(Value count) {
    const Value zero = builder.i32(0), one = builder.i32(1);
    auto singly = [&](Value step) { advance(step, 1); };
    if (plan.unroll == 1 && kernel.forCpu)
      return static_cast<void>(builder.forRange(zero, count, one, singly));
    if (plan.unroll == 1)
      return builder.forUnrolled(
          zero, count, one, std::min(plan.depth, maxUnrolledSteps), singly);
    const Value batches = builder.udiv(count, plan.unroll),
                whole = builder.mul(batches, plan.unroll);
    builder.forUnrolled(zero, batches, one, kernel.forCpu ? 1 : 2,
                        [&](Value batch) {
                          advance(builder.mul(batch, plan.unroll), plan.unroll);
                        });
    if (kernel.forCpu)
      builder.forUnrolled(whole, count, one, 1, singly);
    else
      builder.ifThen(builder.less(whole, count),
                     [&] { advance(whole, plan.unroll - 1, count); });
  }

  SmallVector<Value> computeStep(IRMapping &mapping, Position position) {
    SmallVector<Value> staged;
    for (const Promotion &promotion : promotions) {
      staged.push_back(promotion.read(position, steps));
      mapping.map(promotion.value, staged.back());
    }
    SmallVector<Value> values = llvm::map_to_vector(
        next, [&](Value value) { return tile.evaluate(value, mapping); });
    // A guarded load has been copied with its branch.
    for (auto [promotion, own] : llvm::zip(promotions, staged))
      if (Value copy = mapping.lookup(promotion.value); copy != own)
        copy.replaceAllUsesWith(own);
    return values;
  }

  SmallVector<Value> takeStep(IRMapping mapping, Position position,
                              const SmallVector<Value> &values) {
    mapping.map(inner.getRegionIterArgs(), values);
    auto compute = [&](IRMapping &inside) {
      if (!part.stepGuard)
        return computeStep(inside, position);
      const Value isTaken = builder.make<EdgeOp>(
          builder.boolean(true),
          tile.evaluate(part.stepGuard.getCondition(), inside));
      if (mayFault)
        return builder.ifElse(
            isTaken, [&] { return computeStep(inside, position); }, values);
      SmallVector<Value> taken = computeStep(inside, position);
      for (auto [own, old] : llvm::zip(taken, values))
        own = builder.select(isTaken, own, old);
      return taken;
    };
    return mayFault
               ? tile.underGuardsOf(loops.outer(), mapping, compute, values)
               : compute(mapping);
  }

  /// Runs so many steps at each point. Those from `end` on, if that is given,
  /// repeat the last and are dropped: all then keep their places in a vector.
  void advance(Value first, int count, Value end = nullptr) {
    forPoints(Order::Interleaved, [&](IRMapping point, Position position,
                                      Value element) {
      extend(point, round.outer);
      point.map(kept, kernel.loadElements(
                          keptArrays, ValueRange(kept).getTypes(), element));
      SmallVector<Value> values =
          kernel.loadElements(running, inner.getResultTypes(), element);
      for (const int step : llvm::seq(count)) {
        steps[0] = builder.add(first, step);
        const bool mayBeBeyond = end && step > 0;
        const Value own = mayBeBeyond
                              ? builder.min(steps[0], builder.add(end, -1))
                              : steps[0];
        point.map(
            inner.getInductionVar(),
            builder.widen(round.first ? builder.add(round.first, own) : own));
        const SmallVector<Value> taken = takeStep(point, position, values);
        for (auto [value, changed] : llvm::zip(values, taken))
          value = mayBeBeyond ? builder.select(builder.less(steps[0], end),
                                               changed, value)
                              : changed;
      }
      kernel.storeElements(values, running, element);
    });
  }

  Tile &tile;
  Kernel &kernel;
  Builder &builder;
  const Plan &plan;
  const ReductionLoops &loops;
  scf::ForOp inner;
  Domain domain;
  const std::vector<Promotion> promotions;
  TileDomain part, window;
  Round round;
  /// What a step makes of the running values.
  ValueRange next;
  /// Whether a step does something that a point outside the nest must not.
  bool mayFault = false;
  SmallVector<Value> running, kept, keptArrays, steps;
};

} // namespace

void runInStep(Tile &tile) {
  if (const auto loops = findReductionLoops(AccessAnalysis(tile.nest)))
    InStep(tile, *loops).run();
  else
    tile.nest.emitOpError("has no reduction loop to run in step");
}

} // namespace tornado
