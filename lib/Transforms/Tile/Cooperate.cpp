// A team of threads runs each iteration. All members run its scalar code, they
// share out its inner loops and combine the results, and the first does its
// other effects. The launch chooses the size of a team.
//
//   s = 0; for k: s += f(k); y[i] = s
//     ==>   for k = member by size: s += f(k); s = team sum; if (first) y[i] =
//     s
//
// Where a shared loop lies in a serial one, all members go through that. Where
// it lies in a parallel one, the team divides into smaller teams.

#include "Transformations.h"

#include "tornado/Analysis/Reuse.h"
#include "tornado/Dialect/Elements.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace tornado {
namespace {

class Iteration {
public:
  Iteration(Kernel &kernel, NestOp nest, ArrayRef<SharedLoop> loops,
            const Team &team, ValueRange indices)
      : kernel(kernel), builder(kernel.builder), team(team), core(coreOf(nest)),
        loops(loops) {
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
      Operation *before = &*std::prev(builder.getInsertionPoint());
      runShared(op);
      if (&op == loops.back().loop)
        markLastPass(*before);
      if (op.isAncestor(loops.back().loop))
        return runRest(std::next(op.getIterator()));
    }
  }

  /// Call it after `run`. The team has that number in its group.
  void moveToGroupMemory(const TeamArrays &arrays, Value number) {
    if (arrays.places.empty())
      return;
    const Value memory = kernel.allocateShared(
        arrays.groupBytes(kernel.plan.deep == 2), "arrays");
    for (auto [array, offset] : arrays.places) {
      Operation *copy = mapping.lookup(array.getOperation());
      for (Operation *access : llvm::to_vector(copy->getUsers())) {
        Builder at(access);
        // It tells only the alignment, which all places have.
        if (isa<AddressOp>(access)) {
          access->getResult(0).replaceAllUsesWith(at.i64(0));
          access->erase();
          continue;
        }
        const Value start =
            at.add(at.mul(at.widen(number), arrays.bytes), offset);
        setPlace(access, memory, at.add(start, offsetOf(access)));
      }
      copy->erase();
    }
  }

private:
  /// Orders the members' accesses of an array that the iteration writes.
  void order(Block::iterator begin, Block::iterator end) {
    DenseSet<Array> reads, writes;
    for (Operation &op : llvm::make_range(begin, end))
      op.walk([&](Operation *access) {
        if (isa<LoadOp, StoreOp, AtomicOp>(access))
          (isa<LoadOp>(access) ? reads : writes)
              .insert(arrayOf(bufferOf(access)));
      });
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

  /// Rows that are done with would push those of other teams out of the cache
  /// between their passes. The last pass is all that follows `before`.
  void markLastPass(Operation &before) {
    DenseSet<Value> earlier, finished;
    for (const SharedLoop &shared : loops.drop_back())
      for (Operation *access : shared.contiguous)
        earlier.insert(bufferOf(access));
    bool rereads = false;
    for (Operation *access : loops.back().contiguous) {
      const bool isAgain = earlier.contains(bufferOf(access));
      rereads |= isAgain;
      if (isAgain || isa<StoreOp>(access))
        finished.insert(mapping.lookupOrDefault(bufferOf(access)));
    }
    for (Operation *op = before.getNextNode(); op && rereads;
         op = op->getNextNode())
      for (Operation *access : accessesIn(op))
        if (finished.contains(bufferOf(access)) &&
            byteWidth(elementOf(access)) == vectorBytes)
          mark(access, lastUseAttrName);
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
    } else if (const SharedLoop *inner =
                   llvm::find_if(loops,
                                 [&](const SharedLoop &one) {
                                   return op.isAncestor(one.loop);
                                 });
               inner != loops.end()) {
      runAround(op, *inner);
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

  void runBlock(Block &block) {
    for (Operation &op : block.without_terminator()) {
      order(op.getIterator(), std::next(op.getIterator()));
      runShared(op);
    }
  }

  /// All of its accesses count as pending already, as they are when a step
  /// follows another, and so they do afterwards, since it may take no step.
  void runAround(Operation &op, const SharedLoop &inner) {
    const SaveAndRestore outerTeam(team);
    const SaveAndRestore pendingReads(read), pendingWrites(written);
    if (auto branch = dyn_cast<scf::IfOp>(op))
      runMasked(branch);
    else if (&op == inner.rows)
      runRows(inner);
    else
      runSteps(op);
  }

  /// PoCL miscompiles barriers under a branch in a loop, so both sides run.
  void runMasked(scf::IfOp branch) {
    const Value isActive = team.isActive,
                holds = mapping.lookupOrDefault(branch.getCondition());
    for (Region &side : branch->getRegions()) {
      team.isActive = builder.bitAnd(
          side.getRegionNumber() ? builder.bitNot(holds) : holds, isActive);
      if (!side.empty())
        runBlock(side.front());
    }
    for (const OpResult result : branch.getResults()) {
      auto of = [&](scf::YieldOp side) {
        return mapping.lookupOrDefault(
            side.getOperand(result.getResultNumber()));
      };
      mapping.map(result, builder.select(holds, of(branch.thenYield()),
                                         of(branch.elseYield())));
    }
  }

  void runSteps(Operation &loop) {
    Operation *copy = builder.insert(loop.cloneWithoutRegions(mapping));
    copy->setDiscardableAttrs(ArrayRef<NamedAttribute>());
    const OpBuilder::InsertionGuard guard(builder);
    for (auto [region, own] :
         llvm::zip(loop.getRegions(), copy->getRegions())) {
      const SaveAndRestore pendingReads(read), pendingWrites(written);
      Block &block = region.front();
      Block *made = builder.createBlock(&own);
      for (const BlockArgument argument : block.getArguments())
        mapping.map(argument,
                    made->addArgument(argument.getType(), argument.getLoc()));
      runBlock(block);
      builder.clone(*block.getTerminator(), mapping);
    }
    if (isa<scf::ForOp>(copy))
      copy->setAttr(unrollAttrName, builder.getI32IntegerAttr(1));
  }

  /// A row gets about a member for each four of its steps.
  Value levelsFor(scf::ForOp loop) {
    const Value count = countOf(loop);
    if (!isInvariant(count, loop->getParentOfType<NestOp>()))
      return builder.i32(llvm::Log2_32(usualRowTeam));
    Value levels = builder.i32(2);
    for (int level = 3; 1 << level <= kernel.plan.groupSize; ++level)
      levels = builder.select(builder.less(builder.i64(2 << level), count),
                              builder.i32(level), levels);
    return levels;
  }

  void runRows(const SharedLoop &inner) {
    scf::ForOp rows = inner.rows;
    const Team whole = team;
    const Value levels = builder.min(
        levelsFor(inner.loop), builder.sub(whole.lastLevel, whole.firstLevel));
    team.size = builder.fold<arith::ShLIOp>(builder.i32(1), levels);
    team.member = builder.bitAnd(whole.member, builder.add(team.size, -1));
    team.lastLevel = builder.add(whole.firstLevel, levels);
    auto inRows = [&](Value members) {
      return builder.widen(builder.fold<arith::ShRUIOp>(members, levels));
    };
    const Value count = mapping.lookupOrDefault(countOf(rows)),
                own = inRows(whole.member);
    read.clear();
    written.clear();
    builder.forUnrolled(
        builder.i64(0), count, inRows(whole.size), 1, [&](Value first) {
          const Value row = builder.add(first, own);
          team.isActive =
              builder.bitAnd(builder.less(row, count), whole.isActive);
          mapping.map(rows.getInductionVar(),
                      builder.min(row, builder.add(count, -1)));
          runBlock(*rows.getBody());
        });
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
  const ArrayRef<SharedLoop> loops;
  IRMapping mapping;
  DenseSet<Array> read, written;
};

void makeTalliesAtomic(NestOp nest, AllocaOp array) {
  for (Operation *load :
       llvm::filter_to_vector(array->getUsers(), [](Operation *user) {
         return user->hasAttr(talliesAttrName);
       })) {
    Linearizer linearizer(nest);
    const std::optional<Update> update =
        matchUpdate(cast<LoadOp>(load), linearizer, nest);
    if (!update || !hasNativeAtomic(*update))
      return static_cast<void>(load->emitOpError("starts no update"));
    Builder builder(update->steps.back());
    builder.make<AtomicOp>(update->kind.value_or(Operator::Add),
                           operandOf(builder, *update), array, offsetOf(load));
    for (Operation *step : llvm::reverse(update->steps))
      step->erase();
    load->erase();
  }
}

} // namespace

void cooperate(Kernel &kernel, NestOp nest, Value wideLevels, Value used) {
  if (kernel.plan.vectorLoops && !kernel.plan.deep)
    sumBytesByWords(nest);
  const SmallVector<SharedLoop, 2> loops =
      kernel.plan.deep ? findDeepLoops(nest, kernel.plan.deep == 2)
                       : findSharedLoops(nest);
  if (loops.empty())
    return static_cast<void>(
        nest.emitOpError("has no loop that threads can share"));
  const TeamArrays arrays(nest, kernel.plan.deep ? ArrayRef(loops)
                                                 : ArrayRef<SharedLoop>());
  for (const AllocaOp array : llvm::make_first_range(arrays.places))
    makeTalliesAtomic(nest, array);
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
          Iteration iteration(kernel, nest, loops, team, indices);
          iteration.run(*nest.getBody());
          iteration.moveToGroupMemory(arrays, interleaves ? low : high);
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
