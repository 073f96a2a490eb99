// A team of work-items runs each iteration. All members run its scalar code,
// they share out its inner loops and combine the results, and the first does
// its other effects. The launch chooses the size of a team.
//
//   s = 0; for k: s += f(k); y[i] = s
//     ==>   for (k = member; k < n; k += size) s += f(k); s = team sum; if
//     (member == 0) y[i] = s

#include "Spread.h"

#include "tornado/Analysis/Elements.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tornado {
namespace {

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
      emitSpread(kernel, team, *spread, mapping);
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

/// The team runs its loop for adjacent iterations, which so share loads, and
/// then each of its first members finishes one. At the nest's edge the last is
/// repeated, which the loop cannot tell.
void emitAdjacent(Kernel &kernel, const Team &team,
                  SmallVector<Value> indices) {
  Builder &builder = kernel.builder;
  const unsigned x = kernel.plan.order[0], lanes = kernel.variant.lanes;
  const Value first = builder.mul(indices[x], lanes), count = kernel.countOf(x);
  const SpreadLoop &spread = kernel.plan.teamwork->loops[0];
  scf::ForOp loop = spread.loop;
  ValueSet needed(llvm::from_range, loop->getOperands());
  getUsedValuesDefinedAbove(loop->getRegions(), needed);
  SmallVector<IRMapping, 0> iterations;
  for (const unsigned lane : llvm::seq(lanes)) {
    indices[x] = builder.min(builder.add(first, lane), builder.add(count, -1));
    IRMapping &mapping = iterations.emplace_back(kernel.bind(indices));
    for (const Value value : needed)
      kernel.evaluate(value, mapping);
  }
  emitSpread(kernel, team, spread, iterations);
  // Every member has read what one of them is about to overwrite.
  const AccessAnalysis &analysis = kernel.plan.tuned;
  const ValueSet shared = backwardSlice(loop.getResults(), analysis.scope);
  if (llvm::any_of(shared, [&](Value value) {
        auto load = value.getDefiningOp<LoadOp>();
        return load && analysis.writes(load.getBuffer());
      }))
    builder.make<BarrierOp>(/*global=*/true);

  indices[x] = builder.add(first, builder.widen(team.member));
  const Value hasOne =
      builder.bitAnd(builder.less(team.member, builder.i32(lanes)),
                     builder.less(indices[x], count));
  builder.ifThen(builder.bitAnd(team.isActive, hasOne), [&] {
    IRMapping own = kernel.bind(indices);
    for (const Value result : loop.getResults()) {
      Value chosen = iterations[0].lookup(result);
      for (const unsigned lane : llvm::seq(1U, lanes))
        chosen = builder.select(builder.equal(team.member, builder.i32(lane)),
                                iterations[lane].lookup(result), chosen);
      own.map(result, chosen);
    }
    for (Operation &op : *kernel.source().getBody())
      if (&op != loop)
        builder.clone(op, own);
  });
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
  const ArrayRef<unsigned> order = kernel.plan.order;
  const unsigned lanes = kernel.variant.lanes;
  const Value across =
      builder.udiv(builder.add(kernel.countOf(order[0]), lanes - 1), lanes);
  const Value total = builder.mul(kernel.countOf(order.drop_front()), across),
              perGroup = builder.widen(teams);
  builder.forRange(
      builder.mul(kernel.grid(GridQuery::GroupId, 0), perGroup), total,
      builder.mul(kernel.grid(GridQuery::GroupCount, 0), perGroup),
      [&](Value first) {
        Value flat =
            builder.add(first, builder.widen(interleaves ? low : high));
        team.isActive = builder.named(builder.less(flat, total), "active");
        flat = builder.min(flat, builder.add(total, -1));
        SmallVector<Value> indices(order.size(), flat);
        if (order.size() > 1) {
          indices[order[0]] = builder.urem(flat, across);
          kernel.decode(builder.udiv(flat, across), order.drop_front(),
                        indices);
        }
        if (lanes > 1)
          emitAdjacent(kernel, team, indices);
        else
          emitIteration(kernel, team, kernel.bind(indices));
      });
}

} // namespace tornado
