// Lets a CPU run inner loops on vectors. Its compiler does that by itself once
// it may reassociate, unless there is packed data, a maths function or a
// maximum of floats. Then each step of a run gets a running value of its own.
//
//   for k: s += f(k)   ==>   for k by 16: { s0 += f(k); ... s15 += f(k + 15) }

#include "Runs.h"
#include "Transformations.h"
#include "tornado/Transforms/Utils/Accumulators.h"
#include "tornado/Transforms/Utils/Vectors.h"

using namespace mlir;

namespace tornado {
namespace {

constexpr unsigned runLength = 16;

bool isBest(const Reduction &reduction) {
  return reduction.kind == Reduction::Kind::Best;
}

bool isWideFloat(Value value) {
  return value.getType().isF32() || value.getType().isF64();
}

bool needsLanes(const SharedLoop &spread, const Run &run) {
  scf::ForOp loop = spread.loop;
  const bool hasBest = llvm::any_of(spread.reductions, isBest);
  const bool mayStore =
      !hasBest &&
      loop->getParentOfType<ScheduleOp>()->hasAttr(disjointAttrName);
  if ((hasEffect(loop) && !mayStore) || countOperations(loop) > 128 ||
      llvm::any_of(*loop.getBody(),
                   [](Operation &op) {
                     return holds<scf::ForOp, scf::WhileOp, TrapOp, AllocaOp,
                                  ContributeOp>(&op) ||
                            llvm::any_of(
                                accessesIn(&op), [](Operation *access) {
                                  return access->hasAttr(updateAttrName);
                                });
                   }) ||
      llvm::any_of(spread.reductions, [&](const Reduction &reduction) {
        return isBest(reduction) &&
               (reduction.positions.size() > 1 ||
                loop.getResult(reduction.positions[0]).getType().isInteger());
      }))
    return false;
  // OpenCL has no vectors of truth values.
  if (llvm::any_of(loop.getResultTypes(),
                   [](Type type) { return type.isInteger(1); }))
    return false;
  const bool isPacked =
      !run.dividends.empty() ||
      llvm::any_of(run.contiguous, [](const Run::Contiguous &contiguous) {
        return elementOf(contiguous.access).isF16();
      });
  return hasBest ||
         llvm::any_of(
             loop.getYieldedValues(),
             [](Value next) {
               return isa_and_nonnull<arith::MaxNumFOp, arith::MinNumFOp>(
                   next.getDefiningOp());
             }) ||
         llvm::any_of(loop.getOps<LibmOp>(), hasVectorForm) ||
         (isPacked && !spread.reductions.empty() && !hasEffect(loop));
}

bool gainsOnVectors(Operation &op, const Run &run, const VectorLanes &vectors) {
  auto isVector = [&](Value value) { return vectors.isVector(value); };
  if (op.getNumResults() != 1 || llvm::is_contained(run.shared, &op) ||
      op.hasAttr(roundedAttrName) || op.getResult(0).getType().isF16())
    return false;
  if (isa<arith::SelectOp>(op))
    return isVector(op.getOperand(0)) &&
           op.getOperand(0).getDefiningOp<arith::CmpFOp>();
  if (auto libm = dyn_cast<LibmOp>(op))
    return hasVectorForm(libm) ||
           (libm.getFunction() == "fabs" && isVector(op.getOperand(0)));
  if (llvm::none_of(op.getOperands(), isVector))
    return false;
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return isWideFloat(compare.getLhs()) &&
           llvm::all_of(op.getUsers(), [](Operation *user) {
             return isa<arith::SelectOp>(user) &&
                    isWideFloat(user->getResult(0));
           });
  if (op.getResult(0).getType().isInteger(1))
    return false;
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             arith::NegFOp, arith::MaxNumFOp, arith::MinNumFOp>(op) ||
         (isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
              arith::SIToFPOp, arith::UIToFPOp, arith::AddIOp, arith::SubIOp,
              arith::MulIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp,
              arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) &&
          llvm::all_of(op.getOperands(), [&](Value operand) {
            return isVector(operand) ||
                   isInvariant(operand, op.getParentOp()) ||
                   llvm::is_contained(run.shared, operand.getDefiningOp());
          }));
}

/// Does each operation of a loop for a whole run, on vectors where it can.
void runBody(Builder &builder, scf::ForOp loop, const Run &run,
             RunEmitter::Lanes &lanes, VectorLanes &vectors) {
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (isa<LoadOp>(op) && run.isContiguous(&op))
      vectors.gather(op.getResult(0));
    else if (gainsOnVectors(op, run, vectors))
      vectors.run(op);
    else
      for (IRMapping &lane : lanes)
        if (op.getNumResults() == 0 || !lane.contains(op.getResult(0)))
          builder.clone(op, lane);
  }
}

Value combine(Builder &builder, const Reduction &reduction, Value total,
              Value lane) {
  if (!isBest(reduction)) {
    const Value sum = builder.apply(reduction.op, total, lane);
    allowReassociation(sum);
    return sum;
  }
  return builder.select(
      beats(builder, {.greater = reduction.preference.greater}, lane, total),
      lane, total);
}

void splitIntoLanes(const SharedLoop &spread, const Run &run) {
  scf::ForOp loop = spread.loop;
  Builder builder(loop);
  const IRMapping outside;
  RunEmitter emitter(builder, loop, run, outside, /*forCpu=*/true);
  const unsigned lanes = run.lanes;

  SmallVector<Value> values(loop.getInitArgs());
  const SmallVector<Variable> total = llvm::map_to_vector(
      values, [&](Value value) { return Variable(builder, value, "total"); });
  for (const Reduction &reduction : spread.reductions) {
    Value &value = values[reduction.positions[0]];
    if (!isBest(reduction))
      value = builder.constant(identityOf(reduction.op, value.getType()));
  }
  const auto states = llvm::map_to_vector(values, [&](Value value) {
    return Variable(builder,
                    builder.make<vector::FromElementsOp>(
                        VectorType::get(lanes, value.getType()),
                        SmallVector<Value>(lanes, value)),
                    "lanes");
  });
  auto runSingly = [&](Value begin, Value end) {
    builder.forRange(begin, end, builder.i32(1), [&](Value step) {
      const IRMapping done = emitter.runStep(step, total);
      for (auto [next, variable] : llvm::zip(loop.getYieldedValues(), total))
        variable.set(builder, done.lookupOrDefault(next));
    });
  };

  const Value count = builder.narrow(countOf(loop)),
              head = emitter.findHead(count);
  const Value tail =
      builder.sub(count, builder.urem(builder.sub(count, head), lanes));
  runSingly(builder.i32(0), head);
  builder.forRange(head, tail, builder.i32(lanes), [&](Value first) {
    RunEmitter::Lanes steps = emitter.start(first);
    VectorLanes vectors(builder, steps);
    for (auto [carried, state] : llvm::zip(loop.getRegionIterArgs(), states))
      vectors.spread(carried, state.get(builder));
    runBody(builder, loop, run, steps, vectors);
    for (auto [next, state] : llvm::zip(loop.getYieldedValues(), states))
      state.set(builder, vectors.vectorOf(next));
  });
  runSingly(tail, count);
  Value isTie = builder.boolean(false);
  for (const Reduction &reduction : spread.reductions) {
    const unsigned position = reduction.positions[0];
    Value result = total[position].get(builder);
    const Value state = states[position].get(builder);
    for (const std::int64_t lane : llvm::seq(lanes))
      result = combine(builder, reduction, result,
                       builder.make<vector::ExtractOp>(state, lane));
    total[position].set(builder, result);
    if (isBest(reduction))
      isTie = builder.bitOr(
          builder.make<arith::CmpFOp>(arith::CmpFPredicate::OEQ, result,
                                      builder.zero(result.getType())),
          isTie);
  }
  // Only the order tells which of two zeros is the best.
  if (llvm::any_of(spread.reductions, isBest))
    builder.ifThen(isTie, [&] {
      for (auto [variable, initial] : llvm::zip(total, loop.getInitArgs()))
        variable.set(builder, initial);
      runSingly(builder.i32(0), count);
    });
  for (auto [result, variable] : llvm::zip(loop.getResults(), total))
    result.replaceAllUsesWith(variable.get(builder));
  loop.erase();
}

} // namespace

void vectorizeSums(NestOp nest) {
  nest.walk([&](scf::ForOp loop) {
    const std::optional<SharedLoop> shared = findSharedLoop(loop);
    if (!shared || shared->isScan)
      return;
    if (const Run run = findRun(*shared, runLength);
        isInvariant(countOf(loop), nest) && needsLanes(*shared, run))
      return splitIntoLanes(*shared, run);
    for (const Reduction &reduction : shared->reductions)
      if (reduction.kind == Reduction::Kind::Simple)
        for (const Value value :
             ForwardSlice(loop.getRegionIterArg(reduction.positions[0]), loop)
                 .values)
          allowReassociation(value);
  });
}

} // namespace tornado
