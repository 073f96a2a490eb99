// A team of threads runs each iteration. All members run its scalar code, they
// share out its inner loops and combine the results, and the first does its
// other effects. The launch chooses the size of a team.
//
//   s = 0; for k: s += f(k); y[i] = s
//     ==>   for k = member by size: s += f(k); s = team sum; if (first) y[i] =
//     s

#include "Transformations.h"

#include "tornado/Analysis/Reuse.h"
#include "tornado/Dialect/Elements.h"

using namespace mlir;

namespace tornado {
namespace {

class Iteration {
public:
  Iteration(Kernel &kernel, NestOp nest, const Team &team, ValueRange indices)
      : kernel(kernel), builder(kernel.builder), team(team), core(coreOf(nest)),
        loops(findSharedLoops(nest)) {
    mapping.map(nest.getBody()->getArguments(), indices);
  }

  /// A team outside a triangle is inactive, as one beyond the nest's end is.
  void run(Block &block) {
    for (Operation &op : block) {
      if (auto branch = dyn_cast<scf::IfOp>(op);
          branch && op.isAncestor(core.getParentOp())) {
        team.isActive = builder.bitAnd(
            mapping.lookupOrDefault(branch.getCondition()), team.isActive);
        return run(*branch.thenBlock());
      }
      order(op.getIterator(), std::next(op.getIterator()));
      runShared(op);
      if (&op == loops.back().loop)
        return runRest(std::next(op.getIterator()));
    }
  }

private:
  /// Orders the members' accesses of an array that the iteration writes.
  void order(Block::iterator begin, Block::iterator end) {
    DenseSet<Array> reads, writes;
    for (Operation &op : llvm::make_range(begin, end))
      for (Operation *access : accessesIn(&op))
        (isa<LoadOp>(access) ? reads : writes)
            .insert(arrayOf(bufferOf(access)));
    auto isWritten = [&](Array array) { return written.contains(array); };
    if (llvm::any_of(writes,
                     [&](Array array) {
                       return read.contains(array) || isWritten(array);
                     }) ||
        llvm::any_of(reads, isWritten)) {
      builder.make<BarrierOp>(/*global=*/true);
      read.clear();
      written.clear();
    }
    read.insert_range(reads);
    written.insert_range(writes);
  }

  void inFirstMember(function_ref<void()> body) {
    builder.ifThen(builder.bitAnd(team.isActive,
                                  builder.equal(team.member, builder.i32(0))),
                   body);
  }

  /// A team with no iteration must still reach the barriers, so it skips only
  /// the operations that could do harm.
  void runShared(Operation &op) {
    if (const SharedLoop *shared = llvm::find_if(
            loops, [&](const SharedLoop &one) { return one.loop == &op; });
        shared != loops.end()) {
      (shared->isScan ? shareScans : shareLoop)(kernel, team, *shared, mapping);
    } else if (isHarmless(&op) || isa<AllocaOp>(op)) {
      builder.clone(op, mapping);
    } else if (hasEffect(&op)) {
      inFirstMember([&] { builder.clone(op, mapping); });
    } else {
      const auto zeros = llvm::map_to_vector(
          op.getResultTypes(), [&](Type type) { return builder.zero(type); });
      mapping.map(op.getResults(),
                  builder.ifElse(
                      team.isActive,
                      [&] {
                        return SmallVector<Value>(
                            builder.clone(op, mapping)->getResults());
                      },
                      zeros));
    }
  }

  void runRest(Block::iterator begin) {
    const auto end =
        isa<NestOp>(core.getParentOp()) ? core.end() : std::prev(core.end());
    if (begin == end)
      return;
    order(begin, end);
    inFirstMember([&] {
      const OpBuilder::InsertionGuard guard(builder);
      if (holds<TrapOp>(core.getParentOp()))
        builder.createBlock(&builder.make<ScopeOp>().getRegion());
      for (Operation &op : llvm::make_range(begin, end))
        builder.clone(op, mapping);
    });
  }

  Kernel &kernel;
  Builder &builder;
  Team team;
  Block &core;
  const SmallVector<SharedLoop, 2> loops;
  IRMapping mapping;
  DenseSet<Array> read, written;
};

} // namespace

void cooperate(Kernel &kernel, NestOp nest, Value wideLevels, Value used) {
  if (findSharedLoops(nest).empty())
    return static_cast<void>(
        nest.emitOpError("has no loop that threads can share"));
  if (kernel.plan.vectorLoops)
    sumBytesByWords(nest);
  Builder &builder = kernel.builder, &host = kernel.host;
  const int group = kernel.plan.groupSize;
  const bool interleaves = kernel.plan.cooperation == 2;
  const Value levels = host.named(host.narrow(wideLevels), "levels");
  const Value total = countOf(host, nest, kernel.plan.axes);
  const Value tiles =
      host.ceilDiv(host.fold<arith::ShLIOp>(total, wideLevels), group);
  kernel.forTiles(tiles, nullptr, [&](ValueRange tile) {
    kernel.forall(
        Order::Interleaved, {{group, 1}, {group, 1}}, {},
        [&](Position place, Value) {
          const Value one = builder.i32(1),
                      spare = builder.sub(builder.i32(llvm::Log2_32(group)),
                                          levels);
          const Value size = builder.fold<arith::ShLIOp>(one, levels),
                      teams = builder.fold<arith::ShLIOp>(one, spare);
          const Value low = builder.bitAnd(
              place[0], builder.sub(interleaves ? teams : size, one));
          const Value high = builder.fold<arith::ShRUIOp>(
              place[0], interleaves ? spare : levels);
          const Value flat =
              builder.add(builder.mul(tile[0], builder.widen(teams)),
                          builder.widen(interleaves ? low : high));
          const Team team{builder.named(interleaves ? high : low, "member"),
                          builder.named(size, "members"),
                          interleaves ? spare : builder.i32(0),
                          interleaves ? builder.add(spare, levels) : levels,
                          builder.named(builder.less(flat, total), "active")};
          SmallVector<Value> indices(kernel.plan.axes.size());
          decode(builder, nest, builder.min(flat, builder.add(total, -1)),
                 kernel.plan.axes, indices);
          Iteration(kernel, nest, team, indices).run(*nest.getBody());
        });
  });
  if (!used)
    return;
  auto loop = cast<TilesOp>(builder.getInsertionBlock()->back());
  Builder before(loop);
  loop->setOperand(
      0, before.ceilDiv(before.fold<arith::ShLIOp>(used, wideLevels), group));
}

} // namespace tornado
