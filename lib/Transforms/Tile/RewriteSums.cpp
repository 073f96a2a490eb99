// Rewrites of a nest around its one reduction loop.

#include "Transformations.h"

#include "tornado/Analysis/Reuse.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Evaluate.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tornado {

/// Loads in flight for each thread.
static constexpr int unrolledSteps = 8;

static scf::ForOp loopOf(NestOp nest) {
  return *nest.getOps<scf::ForOp>().begin();
}

/// Maps all that a loop's body takes from the rest of the nest.
static void evaluateCaptures(Builder &builder, scf::ForOp loop,
                             IRMapping &mapping) {
  ValueSet needed;
  getUsedValuesDefinedAbove(loop->getRegions(), needed);
  for (const Value value : needed)
    evaluate(builder, value, mapping, loop->getParentOp());
}

static SmallVector<Value> cloneStep(Builder &builder, scf::ForOp loop,
                                    IRMapping mapping, Value step,
                                    ValueRange running) {
  mapping.map(loop.getInductionVar(), step);
  mapping.map(loop.getRegionIterArgs(), running);
  for (Operation &op : loop.getBody()->without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(loop.getYieldedValues(), [&](Value next) {
    return mapping.lookupOrDefault(next);
  });
}

/// A loop like `like`, from zero.
static scf::ForOp
makeLoop(Builder &builder, scf::ForOp like, Value count, ValueRange initial,
         function_ref<SmallVector<Value>(Value, ValueRange)> step) {
  const Value zero = builder.i64(0);
  auto loop = builder.make<scf::ForOp>(zero, count, builder.i64(1), initial);
  loop->setDiscardableAttrs(like->getDiscardableAttrDictionary());
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  builder.make<scf::YieldOp>(
      step(loop.getInductionVar(), loop.getRegionIterArgs()));
  return loop;
}

// Adjacent parts take adjacent steps, so the threads' loads adjoin whichever of
// the two is contiguous.
//
//   nest i: { for k: s += f(i, k); use(s) }
//     ==>   nest i, p: { t = 0; for k = p by parts: t += f(i, k); sums[i][p] =
//     t }
//           nest i: { for p: s += sums[i][p]; use(s) }
NestOp splitReduction(NestOp nest, Value parts) {
  scf::ForOp loop = loopOf(nest);
  Builder host = Builder::hostOf(nest), builder(nest);
  SmallVector<unsigned> others;
  SmallVector<Operator> kinds(loop.getNumResults());
  for (const Reduction &reduction : sortCarried(loop, others))
    kinds[reduction.positions[0]] = reduction.op;
  SmallVector<Value> counts(nest.getCounts()), sums;
  counts.push_back(parts);
  Value total = host.i64(1);
  for (const Value count : counts)
    total = host.mul(total, count);
  for (const Type type : loop.getResultTypes())
    sums.push_back(host.named(
        host.make<TemporaryOp>(host.mul(total, byteWidth(type)), "sums"),
        "sums"));
  auto offsetOf = [&](ValueRange counters, Value part, Type type) {
    Value flat = builder.i64(0);
    for (auto [counter, count] : llvm::zip(counters, nest.getCounts()))
      flat = builder.add(builder.mul(flat, count), counter);
    return builder.mul(builder.add(builder.mul(flat, parts), part),
                       byteWidth(type));
  };

  auto first = builder.make<NestOp>(counts);
  builder.fill(
      first.getRegion(), ValueRange(counts).getTypes(),
      [&](ValueRange counters) {
        const Value part = counters.back();
        IRMapping mapping;
        mapping.map(nest.getBody()->getArguments(), counters.drop_back());
        evaluateCaptures(builder, loop, mapping);
        SmallVector<Value> identities;
        for (auto [kind, type] : llvm::zip(kinds, loop.getResultTypes()))
          identities.push_back(builder.constant(identityOf(kind, type)));
        scf::ForOp own = makeLoop(
            builder, loop,
            builder.ceilDiv(builder.sub(countOf(loop), part), parts),
            identities, [&](Value turn, ValueRange running) {
              return cloneStep(builder, loop, mapping,
                               builder.add(part, builder.mul(turn, parts)),
                               running);
            });
        if (loop.getOps<scf::ForOp>().empty())
          own->setAttr(unrollAttrName,
                       builder.getI32IntegerAttr(unrolledSteps));
        for (auto [result, array] : llvm::zip(own.getResults(), sums))
          builder.store(result, array,
                        offsetOf(counters.drop_back(), part, result.getType()));
      });

  builder.setInsertionPoint(loop);
  loop.replaceAllUsesWith(makeLoop(
      builder, loop, parts, loop.getInitArgs(),
      [&](Value part, ValueRange running) {
        SmallVector<Value> next;
        for (auto [value, kind, array] : llvm::zip(running, kinds, sums)) {
          const Value offset =
              offsetOf(nest.getBody()->getArguments(), part, value.getType());
          next.push_back(builder.apply(
              kind, value, builder.load(value.getType(), array, offset)));
        }
        return next;
      }));
  loop.erase();
  simplify(nest);
  return first;
}

// At the nest's edge the last iteration is repeated, which the loop cannot
// tell. The rest of the iterations becomes a loop, which threads may share.
//
//   nest i: { for k: s += f(i, k); use(i, s) }
//     ==>   nest i: { for k: { s0 += f(2i, k); s1 += f(2i + 1, k) }
//                     for r < 2: use(2i + r, r ? s1 : s0) }
void unrollAndJam(NestOp nest, unsigned x, unsigned factor) {
  scf::ForOp loop = loopOf(nest);
  Block &body = *nest.getBody();
  const auto old = llvm::map_to_vector(body, [](Operation &op) { return &op; });
  Builder host = Builder::hostOf(nest), builder(loop);
  builder.setInsertionPointToEnd(&body);
  const Value count = nest.getCounts()[x], counter = body.getArgument(x);
  nest->setOperand(x, host.ceilDiv(count, factor));
  const Value first = builder.mul(counter, factor);

  SmallVector<IRMapping, 0> rows(factor);
  SmallVector<Value> initial;
  for (auto [row, mapping] : llvm::enumerate(rows)) {
    mapping.map(counter,
                builder.min(builder.add(first, static_cast<std::int64_t>(row)),
                            builder.add(count, -1)));
    evaluateCaptures(builder, loop, mapping);
    for (const Value value : loop.getInitArgs())
      initial.push_back(evaluate(builder, value, mapping, nest));
  }
  const unsigned width = loop.getNumResults();
  scf::ForOp jammed =
      makeLoop(builder, loop, countOf(loop), initial,
               [&](Value step, ValueRange running) {
                 SmallVector<Value> next;
                 for (const IRMapping &mapping : rows)
                   next.append(cloneStep(builder, loop, mapping, step,
                                         running.slice(next.size(), width)));
                 return next;
               });

  const Value left =
      builder.min(builder.sub(count, first), builder.i64(factor));
  scf::ForOp rest =
      builder.forRange(builder.i64(0), left, builder.i64(1), [&](Value row) {
        IRMapping mapping;
        mapping.map(counter, builder.add(first, row));
        for (const OpResult result : loop.getResults()) {
          Value chosen = jammed.getResult(result.getResultNumber());
          for (const unsigned other : llvm::seq(1U, factor))
            chosen = builder.select(
                builder.equal(row, builder.i64(other)),
                jammed.getResult(other * width + result.getResultNumber()),
                chosen);
          mapping.map(result, chosen);
        }
        for (Operation *op : old)
          if (op != loop)
            builder.clone(*op, mapping);
      });
  mark(rest, independentAttrName);
  for (Operation *op : llvm::reverse(old))
    op->erase();
  tidy(nest);
}

} // namespace tornado
