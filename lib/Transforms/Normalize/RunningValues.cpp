// Works out a running value for each iteration. The steps of a chunk compose to
// one step, and so do those of a block of chunks. That gives each chunk its
// start, from which it runs the user's own recurrence. If every chunk then ends
// where the next one starts, integers are exactly the sequential loop's.

#include "Stages.h"
#include "tornado/Transforms/Utils/Evaluate.h"

using namespace mlir;

namespace tornado {
namespace {

constexpr std::int64_t leastChunk = 16, mostChunks = 1 << 17,
                       chunksPerBlock = 256;

/// The operands of a `tornado.running`: keeps, factor and term.
using Step = std::array<Value, 3>;

class Runner {
public:
  Runner(Stages &stages, RunningOp running)
      : stages(stages), builder(stages.builder), host(stages.host),
        running(running), type(running.getType()),
        count(stages.loop.getUpperBound()),
        length(host.max(host.ceilDiv(count, mostChunks), host.i64(leastChunk))),
        chunks(host.ceilDiv(count, length)), perBlock(host.i64(chunksPerBlock)),
        blocks(host.ceilDiv(chunks, perBlock)) {}

  void run() {
    const Steps ofChunks =
        composeParts(chunks, length, count, [&](Value iteration) {
          const IRMapping mapping = at(iteration);
          return reduced({evaluate(running.getKeeps(), mapping),
                          evaluate(running.getFactor(), mapping),
                          evaluate(running.getTerm(), mapping)});
        });
    const Steps ofBlocks =
        composeParts(blocks, perBlock, chunks,
                     [&](Value chunk) { return get(ofChunks, chunk); });
    const Column values = runChunks(findStarts(ofChunks, ofBlocks));
    Builder own(running);
    advance().erase();
    running.replaceAllUsesWith(values.get(own, stages.loop.getInductionVar()));
    running.erase();
  }

private:
  using Steps = std::array<Column, 3>;

  AdvanceOp advance() {
    return *llvm::find_if(stages.loop.getOps<AdvanceOp>(), [&](AdvanceOp one) {
      return one.getValue() == running.getResult();
    });
  }

  IRMapping at(Value iteration) {
    IRMapping mapping;
    mapping.map(stages.loop.getInductionVar(), iteration);
    return mapping;
  }

  Value evaluate(Value value, IRMapping mapping) {
    return evaluateWithoutEffects(builder, value, mapping, stages.loop);
  }

  Value one() {
    return builder.constant(identityOf(
        type.isInteger() ? Operator::Mul : Operator::MulFloat, type));
  }

  /// With a modulus, steps have 64 bits, so that their products fit.
  Type stepType() { return running.getModulus() ? builder.getI64Type() : type; }

  Value reduced(Value value) {
    return running.getModulus()
               ? builder.urem(
                     builder.resize(value, builder.getI64Type(), false),
                     builder.max(running.getModulus(), builder.i64(1)))
               : value;
  }

  Step reduced(Step step) {
    if (running.getModulus())
      step = {builder.resize(step[0], builder.getI64Type(), false),
              reduced(step[1]), reduced(step[2])};
    return step;
  }

  Value keeps(const Step &step) {
    const Value bits = builder.toBits(step[0]);
    return builder.compare(Builder::Predicate::ne, bits,
                           builder.zero(bits.getType()));
  }

  Value scale(const Step &step, Value value) {
    if (running.getKind() != Operator::Add &&
        running.getKind() != Operator::AddFloat)
      return value;
    return reduced(builder.apply(
        type.isInteger() ? Operator::Mul : Operator::MulFloat, step[1], value));
  }

  Value take(const Step &step, Value value) {
    return builder.select(
        keeps(step),
        reduced(builder.apply(running.getKind(), scale(step, value), step[2])),
        step[2]);
  }

  Step get(const Steps &steps, Value index) {
    return {steps[0].get(builder, index), steps[1].get(builder, index),
            steps[2].get(builder, index)};
  }

  Steps composeParts(Value parts, Value each, Value total,
                     function_ref<Step(Value)> stepAt) {
    const Steps composed{stages.allocate(stepType(), parts, "keeps"),
                         stages.allocate(stepType(), parts, "factors"),
                         stages.allocate(stepType(), parts, "terms")};
    stages.add(parts, [&](Value part) {
      const Step none =
          reduced({one(), one(),
                   builder.constant(identityOf(running.getKind(), type))});
      const std::array all{Variable(builder, none[0], "keeps"),
                           Variable(builder, none[1], "factor"),
                           Variable(builder, none[2], "term")};
      stages.forPart(part, each, total, [&](Value index) {
        const Step next = stepAt(index);
        all[0].set(builder,
                   builder.select(keeps(next), all[0].get(builder), next[0]));
        all[1].set(builder, scale(next, all[1].get(builder)));
        all[2].set(builder, take(next, all[2].get(builder)));
      });
      for (auto [column, variable] : llvm::zip(composed, all))
        column.set(builder, part, variable.get(builder));
    });
    return composed;
  }

  Column findStarts(const Steps &ofChunks, const Steps &ofBlocks) {
    const Column starts = stages.allocate(type, chunks, "starts");
    stages.add(blocks, [&](Value block) {
      const Variable state(builder, reduced(running.getInitial()), "state");
      auto pass = [&](const Steps &steps, Value index) {
        state.set(builder, take(get(steps, index), state.get(builder)));
      };
      builder.forRange(builder.i64(0), block, builder.i64(1),
                       [&](Value earlier) { pass(ofBlocks, earlier); });
      stages.forPart(block, perBlock, chunks, [&](Value chunk) {
        const Value start = state.get(builder);
        starts.set(builder, chunk,
                   builder.select(builder.equal(chunk, builder.i64(0)),
                                  running.getInitial(),
                                  start.getType() == type
                                      ? start
                                      : builder.resize(start, type, false)));
        pass(ofChunks, chunk);
      });
    });
    return starts;
  }

  /// Floats may round otherwise, but not overflow otherwise.
  Value agree(Value a, Value b) {
    if (type.isInteger())
      return builder.equal(a, b);
    auto test = [&](arith::CmpFPredicate predicate, Value x, Value y) -> Value {
      return builder.make<arith::CmpFOp>(predicate, x, y);
    };
    auto isNan = [&](Value x) { return test(arith::CmpFPredicate::UNO, x, x); };
    const Value gap = builder.make<arith::SubFOp>(a, b);
    const Value areFinite =
        builder.bitNot(isNan(builder.make<arith::SubFOp>(gap, gap)));
    const Value areEqual = test(arith::CmpFPredicate::OEQ, a, b),
                first = isNan(a);
    return builder.bitOr(builder.bitAnd(first, isNan(b)),
                         builder.bitOr(areFinite, areEqual));
  }

  Column runChunks(const Column &starts) {
    const Column values = stages.allocate(type, count, "running");
    stages.add(chunks, [&](Value chunk) {
      const Variable state(builder, starts.get(builder, chunk), "state");
      stages.forPart(chunk, length, count, [&](Value iteration) {
        IRMapping mapping = at(iteration);
        mapping.map(running.getResult(), state.get(builder));
        values.set(builder, iteration, mapping.lookup(running.getResult()));
        state.set(builder, evaluate(advance().getNext(), mapping));
      });
      const Value next = builder.add(chunk, 1);
      builder.ifThen(builder.less(next, chunks), [&] {
        const Value end = state.get(builder);
        stages.declineUnless(builder, agree(end, starts.get(builder, next)));
      });
    });
    return values;
  }

  Stages &stages;
  Builder &builder, &host;
  RunningOp running;
  const Type type;
  const Value count, length, chunks, perBlock, blocks;
};

} // namespace

void computeRunningValues(Stages &stages) {
  for (const RunningOp running :
       llvm::to_vector(stages.loop.getOps<RunningOp>()))
    Runner(stages, running).run();
}

} // namespace tornado
