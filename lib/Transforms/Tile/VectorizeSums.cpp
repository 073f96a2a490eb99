// Lets a CPU run the sums of inner loops on vectors. Its compiler does that by
// itself once it may reassociate, unless the data is packed or in halves. Then
// each step of a run gets a running value of its own.
//
//   for k: s += f(k)   ==>   for k by 16: { s0 += f(k); ... s15 += f(k + 15) }

#include "Runs.h"
#include "Transformations.h"
#include "tornado/Transforms/Utils/Vectors.h"

using namespace mlir;

namespace tornado {
namespace {

constexpr unsigned runLength = 16;

bool needsLanes(const SharedLoop &spread, const Run &run) {
  return !spread.reductions.empty() && !hasEffect(spread.loop) &&
         !holds<LibmOp, scf::WhileOp>(spread.loop) &&
         scf::ForOp(spread.loop).getOps<scf::ForOp>().empty() &&
         countOperations(spread.loop) <= 128 &&
         llvm::all_of(spread.reductions,
                      [](const Reduction &reduction) {
                        return reduction.kind == Reduction::Kind::Simple;
                      }) &&
         (!run.dividends.empty() ||
          llvm::any_of(run.contiguous, [](const Run::Contiguous &contiguous) {
            return elementOf(contiguous.access).isF16();
          }));
}

/// Does on vectors the arithmetic that unpacks a run's contiguous loads.
void unpackOnVectors(Builder &builder, scf::ForOp loop, const Run &run,
                     RunEmitter::Lanes &lanes) {
  auto gather = [&](Value value) -> Value {
    return builder.make<vector::FromElementsOp>(
        VectorType::get(run.lanes, value.getType()),
        llvm::map_to_vector(lanes, [&](const IRMapping &lane) {
          return lane.lookupOrDefault(value);
        }));
  };
  IRMapping vectors;
  for (const Run::Contiguous &contiguous : run.contiguous)
    vectors.map(contiguous.access->getResult(0),
                gather(contiguous.access->getResult(0)));
  for (Operation &op : *loop.getBody()) {
    auto isVector = [&](Value value) { return vectors.contains(value); };
    if (!isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
             arith::SIToFPOp, arith::UIToFPOp, arith::AddIOp, arith::SubIOp,
             arith::MulIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp,
             arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) ||
        llvm::none_of(op.getOperands(), isVector) ||
        !llvm::all_of(op.getOperands(), [&](Value operand) {
          return isVector(operand) || isInvariant(operand, loop) ||
                 llvm::is_contained(run.shared, operand.getDefiningOp());
        }))
      continue;
    const Value result = op.getResult(0);
    if (result.getType().isInteger(1) || result.getType().isF16())
      continue;
    const auto operands = llvm::map_to_vector(op.getOperands(), [&](Value one) {
      return isVector(one) ? vectors.lookup(one) : gather(one);
    });
    Operation *wide = builder.clone(op);
    wide->setOperands(operands);
    wide->getResult(0).setType(VectorType::get(run.lanes, result.getType()));
    vectors.map(result, wide->getResult(0));
    for (const std::int64_t index : llvm::seq(run.lanes))
      lanes[index].map(
          result, builder.make<vector::ExtractOp>(wide->getResult(0), index)
                      .getResult());
  }
}

void splitIntoLanes(const SharedLoop &spread, const Run &run) {
  scf::ForOp loop = spread.loop;
  Builder builder(loop);
  const IRMapping outside;
  RunEmitter emitter(builder, loop, run, outside, /*forCpu=*/true);
  const unsigned lanes = run.lanes;

  SmallVector<Value> values(loop.getInitArgs());
  auto declare = [&] {
    return llvm::map_to_vector(
        values, [&](Value value) { return Variable(builder, value, "lane"); });
  };
  const SmallVector<Variable> total = declare();
  for (const Reduction &reduction : spread.reductions) {
    Value &value = values[reduction.positions[0]];
    value = builder.constant(identityOf(reduction.op, value.getType()));
  }
  SmallVector<SmallVector<Variable>> states;
  while (states.size() < lanes)
    states.push_back(declare());
  auto keep = [&](const IRMapping &step, ArrayRef<Variable> state) {
    for (auto [next, variable] : llvm::zip(loop.getYieldedValues(), state))
      variable.set(builder, step.lookupOrDefault(next));
  };
  auto runSingly = [&](Value begin, Value end) {
    builder.forRange(begin, end, builder.i32(1), [&](Value step) {
      keep(emitter.runStep(step, total), total);
    });
  };

  const Value count = builder.narrow(countOf(loop)),
              head = emitter.findHead(count);
  const Value tail =
      builder.sub(count, builder.urem(builder.sub(count, head), lanes));
  runSingly(builder.i32(0), head);
  builder.forRange(head, tail, builder.i32(lanes), [&](Value first) {
    RunEmitter::Lanes steps = emitter.start(first);
    unpackOnVectors(builder, loop, run, steps);
    for (auto [lane, state] : llvm::zip(steps, states)) {
      emitter.continueStep(lane, state);
      keep(lane, state);
    }
  });
  runSingly(tail, count);
  for (const Reduction &reduction : spread.reductions) {
    const unsigned position = reduction.positions[0];
    Value result = total[position].get(builder);
    for (const auto &state : states) {
      result =
          builder.apply(reduction.op, result, state[position].get(builder));
      allowReassociation(result);
    }
    loop.getResult(position).replaceAllUsesWith(result);
  }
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
