// Rewrites of a nest around its one reduction loop.

#include "Steps.h"
#include "Transformations.h"

#include "tornado/Analysis/Reuse.h"
#include "tornado/Transforms/Utils/Accumulators.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Evaluate.h"

using namespace mlir;

namespace tornado {

/// Loads in flight for each thread.
static constexpr int unrolledSteps = 8;

/// Runs `count` steps of a loop, which lie `stride` apart.
static scf::ForOp runSteps(Builder &builder, scf::ForOp loop,
                           const IRMapping &mapping, Value first, Value stride,
                           Value count, ValueRange start) {
  return makeLoop(
      builder, loop, count, start, [&](Value turn, ValueRange running) {
        return cloneStep(builder, loop, mapping,
                         builder.add(first, builder.mul(turn, stride)),
                         running);
      });
}

/// All parts have one count, so that a tile can run them in step.
static scf::ForOp sumPadded(Builder &builder, scf::ForOp loop,
                            const IRMapping &mapping, Value part, Value length,
                            ValueRange start) {
  return makeLoop(
      builder, loop, length, start, [&](Value turn, ValueRange running) {
        const Value step = builder.add(builder.mul(part, length), turn);
        return builder.ifElse(
            builder.less(step, countOf(loop)),
            [&] { return cloneStep(builder, loop, mapping, step, running); },
            running);
      });
}

static scf::ForOp sumPart(Builder &builder, scf::ForOp loop,
                          const IRMapping &mapping, Value part, const Cut &cut,
                          ValueRange start) {
  if (cut.isPadded)
    return sumPadded(builder, loop, mapping, part, cut.length, start);
  const Value one = builder.i64(1);
  scf::ForOp own =
      cut.length
          ? runSteps(builder, loop, mapping, builder.mul(part, cut.length), one,
                     cut.length, start)
          : runSteps(
                builder, loop, mapping, part, cut.parts,
                builder.ceilDiv(builder.sub(countOf(loop), part), cut.parts),
                start);
  if (loop.getOps<scf::ForOp>().empty())
    own->setAttr(unrollAttrName, builder.getI32IntegerAttr(unrolledSteps));
  return own;
}

//   nest i: { for k: s += f(i, k); use(s) }
//     ==>   nest i, p: sums[i][p] = the sum of f over part p
//           nest i: { for p: s += sums[i][p]; use(s) }
NestOp splitReduction(NestOp nest, const Cut &cut) {
  scf::ForOp loop = loopOf(nest);
  Builder host = Builder::hostOf(nest), builder(nest);
  SmallVector<unsigned> others;
  const SmallVector<Reduction> reductions = sortCarried(loop, others);
  SmallVector<Value> counts(nest.getCounts()), sums;
  counts.push_back(cut.parts);
  Value total = host.i64(1);
  for (const Value count : counts)
    total = host.mul(total, count);
  for (const Type type : loop.getResultTypes())
    sums.push_back(host.named(
        host.make<TemporaryOp>(host.mul(total, byteWidth(type)), "sums"),
        "sums"));
  auto offsetOf = [&](ValueRange counters, Value part, Type type) {
    const Value flat = numberOf(builder, nest, counters);
    return builder.mul(builder.add(builder.mul(flat, cut.parts), part),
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
        SmallVector<Value> start =
            startOfPart(builder, reductions, loop.getInitArgs());
        for (Value &value : start)
          value = evaluate(builder, value, mapping, nest);
        for (auto [result, array] : llvm::zip(
                 sumPart(builder, loop, mapping, part, cut, start).getResults(),
                 sums))
          builder.store(result, array,
                        offsetOf(counters.drop_back(), part, result.getType()));
      });

  builder.setInsertionPoint(loop);
  scf::ForOp whole = makeLoop(
      builder, loop, cut.parts, loop.getInitArgs(),
      [&](Value part, ValueRange running) {
        SmallVector<Value> found;
        for (auto [type, array] : llvm::zip(loop.getResultTypes(), sums))
          found.push_back(builder.load(
              type, array,
              offsetOf(nest.getBody()->getArguments(), part, type)));
        return appendPart(builder, reductions, running, found);
      });
  if (cut.length && !cut.isPadded) {
    const Value done = host.mul(cut.parts, cut.length);
    whole = runSteps(builder, loop, {}, done, host.i64(1),
                     host.sub(countOf(loop), done), whole.getResults());
  }
  loop.replaceAllUsesWith(whole);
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
          const bool isOwn =
              backwardSlice(Value(result), nest).contains(counter);
          for (const unsigned other : llvm::seq(1U, isOwn ? factor : 1))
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
