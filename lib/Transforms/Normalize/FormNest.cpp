// Joins an annotated loop with the annotated loops directly inside it. Code
// between two of them is repeated in every inner iteration, so it must be cheap
// and unaffected by them; the launch checks that for writes under other names.
//
//   for i: { p = f(i); for j: body }   ==>   nest (i, j): { p = f(i); body }

#include "tornado/Analysis/Accesses.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Loops.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_FORMNEST
#include "tornado/Transforms/Passes.h.inc"

namespace {

bool carriesNothing(scf::ForOp loop) {
  return loop->use_empty() &&
         llvm::equal(loop.getYieldedValues(), loop.getRegionIterArgs());
}

bool mayBeWritten(Value buffer, NestOp nest) {
  return nest
      ->walk([&](StoreOp store) {
        const bool same = store.getBuffer() == buffer ||
                          (store.getBuffer().getDefiningOp<RowOp>() &&
                           buffer.getDefiningOp<RowOp>());
        return same ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool isRepeatable(Operation &op, NestOp nest) {
  return !op.walk([&](Operation *part) {
              auto load = dyn_cast<LoadOp>(part);
              const bool blocks =
                  (hasOwnEffect(part) && !isa<TrapOp>(part)) ||
                  isa<scf::ForOp, scf::WhileOp>(part) ||
                  (load && mayBeWritten(load.getBuffer(), nest));
              return blocks ? WalkResult::interrupt() : WalkResult::advance();
            }).wasInterrupted();
}

scf::ForOp findJoinable(NestOp nest) {
  Block &body = *nest.getBody();
  const auto first = llvm::find_if(
      body, [&](Operation &op) { return !isRepeatable(op, nest); });
  auto loop = first == body.end() ? nullptr : dyn_cast<scf::ForOp>(*first);
  if (!loop || !loop->hasAttr(parallelAttrName) || !carriesNothing(loop) ||
      !std::all_of(std::next(first), body.end(),
                   [](Operation &op) { return wouldOpBeTriviallyDead(&op); }))
    return nullptr;
  return loop;
}

/// The loads before a loop that is being joined will run in each iteration of
/// it.
void isolateLoadsBefore(scf::ForOp loop) {
  for (Operation &op :
       llvm::make_range(loop->getBlock()->begin(), loop->getIterator()))
    op.walk([](LoadOp load) { mark(load, isolatedAttrName); });
}

Value addDimension(NestOp nest, Value count, Location location) {
  nest.getCountsMutable().append(count);
  return nest.getBody()->addArgument(count.getType(), location);
}

/// The larger of a varying count's values in the first and last iterations.
/// Null if the host cannot compute it.
Value estimateWidth(NestOp nest, Value count) {
  SmallVector<Operation *> steps;
  for (const Value value : backwardSlice(count, nest))
    if (Operation *op = value.getDefiningOp())
      steps.push_back(op);
  if (!llvm::all_of(steps, isHarmless))
    return nullptr;
  llvm::sort(steps,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  Builder host(nest);
  Value width = host.i64(1);
  for (const bool last : {false, true}) {
    IRMapping mapping;
    for (auto [counter, limit] :
         llvm::zip(nest.getBody()->getArguments(), nest.getCounts()))
      mapping.map(counter, last ? host.sub(limit, host.i64(1)) : host.i64(0));
    for (Operation *step : steps) {
      for (const Value operand : step->getOperands())
        if (constantOf(operand))
          host.clone(*operand.getDefiningOp(), mapping);
      host.clone(*step, mapping);
    }
    width = host.apply(Operator::MaxSigned, width, mapping.lookup(count));
  }
  return width;
}

/// A triangular loop gets a dimension as wide as its usual longest row. The
/// stride over that width keeps it right for any longer one.
bool joinVarying(NestOp nest, scf::ForOp loop) {
  const Value count = loop.getUpperBound();
  const Value width =
      hasOrderedEffects(nest) ? nullptr : estimateWidth(nest, count);
  if (!width)
    return false;
  isolateLoadsBefore(loop);
  const Value lane = addDimension(nest, width, loop.getLoc());
  Builder builder(loop);
  const Value rounds = builder.udiv(
      builder.add(count, builder.sub(builder.sub(width, builder.i64(1)), lane)),
      width);
  auto guard = builder.make<scf::IfOp>(
      builder.make<arith::CmpIOp>(Builder::Predicate::slt, lane, count), false);
  builder.setInsertionPointToStart(guard.thenBlock());
  mark(builder.forRange(builder.i64(0), rounds, builder.i64(1),
                        [&](Value round) {
                          inlineBody(
                              builder, loop,
                              builder.add(lane, builder.mul(round, width)));
                        }),
       raggedAttrName);
  return true;
}

struct FormNest : impl::FormNestBase<FormNest> {
  void runOnOperation() override {
    for (auto outermost :
         llvm::to_vector(getOperation().getOps<scf::ForOp>())) {
      if (!carriesNothing(outermost)) {
        outermost.emitOpError("carries values; infer its reductions first");
        return signalPassFailure();
      }
      Builder builder(outermost);
      auto nest = builder.make<NestOp>(ValueRange());
      builder.createBlock(&nest.getRegion());
      for (scf::ForOp loop = outermost; loop; loop = findJoinable(nest)) {
        for (auto [carried, initial] :
             llvm::zip(loop.getRegionIterArgs(), loop.getInitArgs()))
          carried.replaceAllUsesWith(initial);
        if (nest->isAncestor(
                loop.getUpperBound().getParentRegion()->getParentOp())) {
          joinVarying(nest, loop);
          break;
        }
        if (loop != outermost) {
          isolateLoadsBefore(loop);
          builder.setInsertionPoint(loop);
        }
        inlineBody(builder, loop,
                   addDimension(nest, loop.getUpperBound(), loop.getLoc()));
      }
    }
  }
};

} // namespace
} // namespace tornado
