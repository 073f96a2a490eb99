// A work-group takes a sweep a few steps at a time. It stages each operand in
// local memory, and every work-item runs those steps for a block of iterations
// in registers. The next steps are fetched meanwhile, into a second buffer.
//
//   for k0: { fetch(k0 + depth); for k < depth: s[i][j] = f(s[i][j], A[k][i],
//   B[k][j]); stage }

#include "Tile.h"

using namespace mlir;

namespace tornado {
namespace {

using Side = Contraction::Side;

/// Work-items along each side of a tile with two sides.
constexpr unsigned itemsAcross = 16;
/// A work-item's lanes come in runs of this many, for vector loads.
constexpr unsigned run = 4;

class ContractionEmitter {
public:
  ContractionEmitter(Kernel &kernel, Tile &tile)
      : kernel(kernel), builder(kernel.builder), tile(tile),
        variant(kernel.variant), operands(kernel.plan.contraction->operands),
        loop(kernel.plan.sweep->inner()), hasSides(variant.axes.y != abi::none),
        lanesX(hasSides ? variant.lanes / itemsAcross : 1),
        lanesY(hasSides ? variant.rows / itemsAcross : 1), item(kernel.item()) {
    // A warp covers 8 by 4 work-items, so each of its loads is one transaction.
    column =
        builder.add(builder.urem(item, 8),
                    builder.mul(builder.urem(builder.udiv(item, 32), 2), 8));
    row = builder.add(builder.urem(builder.udiv(item, 8), 4),
                      builder.mul(builder.udiv(item, 64), 4));
    for (const Contraction::Operand &operand : operands)
      buffers.push_back(kernel.allocateLocal(
          std::uint64_t{2} * variant.depth * pitchOf(operand) *
              byteWidth(operand.value.getType()),
          "staged"));
    IRMapping mapping = kernel.mapping;
    count = builder.narrow(kernel.evaluate(loop.getUpperBound(), mapping));
  }

  void emit() {
    auto place = [&](Value lane) -> Tile::Position {
      if (!hasSides)
        return {item, builder.i32(0)};
      return {positionOf(column, builder.urem(lane, lanesX)),
              positionOf(row, builder.udiv(lane, lanesX))};
    };
    SweepState state(kernel, tile, lanesX * lanesY, place);
    state.forOuterLoops(/*except=*/1, [&] { emitSweep(state); });
    state.finish();
  }

private:
  Value positionOf(Value owner, Value lane) {
    return builder.add(
        builder.add(builder.mul(owner, run),
                    builder.mul(builder.udiv(lane, run), run * itemsAcross)),
        builder.urem(lane, run));
  }

  unsigned sizeOf(const Contraction::Operand &operand) const {
    if (operand.side == Side::Neither)
      return 1;
    return operand.side == Side::X ? variant.lanes : variant.rows;
  }

  /// The padding spreads a column over the banks, and keeps runs aligned.
  unsigned pitchOf(const Contraction::Operand &operand) const {
    return operand.side == Side::Neither ? 1 : sizeOf(operand) + run;
  }

  Value offsetOf(const Contraction::Operand &operand, Value half, Value step,
                 Value position) {
    auto bytes = [&](Value index, unsigned stride) {
      return builder.mul(builder.widen(index),
                         stride * byteWidth(operand.value.getType()));
    };
    // The step goes last, so that unrolling leaves a constant to add.
    return builder.add(
        builder.add(bytes(half, variant.depth * pitchOf(operand)),
                    bytes(position, 1)),
        bytes(step, pitchOf(operand)));
  }

  /// Calls `action` with the step and the position of each element that this
  /// work-item moves. Adjacent work-items move adjacent data.
  void forShare(function_ref<void(unsigned, Value, Value)> action) {
    for (auto [index, operand] : llvm::enumerate(operands)) {
      const unsigned size = sizeOf(operand),
                     minor = operand.runsAlongSweep || size == 1 ? variant.depth
                                                                 : size;
      for (unsigned first = 0; first < size * variant.depth;
           first += gpuGroupSize) {
        const Value fast = builder.urem(item, minor),
                    slow =
                        builder.add(builder.udiv(item, minor), first / minor);
        if (size == 1)
          action(index, fast, builder.i32(0));
        else
          operand.runsAlongSweep ? action(index, fast, slow)
                                 : action(index, slow, fast);
      }
    }
  }

  /// Steps beyond the last repeat it, if there may be any.
  SmallVector<Value> fetch(SweepState &state, Value first, bool mayOverrun) {
    SmallVector<Value> values;
    forShare([&](unsigned index, Value step, Value position) {
      const Value zero = builder.i32(0);
      IRMapping mapping =
          tile.nearest({operands[index].side == Side::X ? position : zero,
                        operands[index].side == Side::Y ? position : zero});
      step = builder.add(first, step);
      state.withOuter(mapping).map(
          loop.getInductionVar(),
          builder.widen(mayOverrun ? builder.min(step, builder.add(count, -1))
                                   : step));
      values.push_back(kernel.evaluate(operands[index].value, mapping));
    });
    return values;
  }

  void stage(ArrayRef<Value> values, Value half) {
    forShare([&](unsigned index, Value step, Value position) {
      const Value value = values.consume_front();
      auto store = [&] {
        builder.store(value, buffers[index],
                      offsetOf(operands[index], half, step, position));
      };
      if (sizeOf(operands[index]) * variant.depth < gpuGroupSize)
        builder.ifThen(builder.less(item, builder.i32(variant.depth)), store);
      else
        store();
    });
    builder.make<BarrierOp>();
  }

  void compute(SweepState &state, Value first, Value half, Value steps,
               unsigned unrolling) {
    builder.forUnrolled(
        builder.i32(0), steps, builder.i32(1), unrolling, [&](Value step) {
          SmallVector<SmallVector<Value>> fragments(operands.size());
          for (auto [operand, buffer, fragment] :
               llvm::zip(operands, buffers, fragments)) {
            const Type type = operand.value.getType();
            if (operand.side == Side::Neither)
              fragment.push_back(builder.load(
                  type, buffer, offsetOf(operand, half, step, builder.i32(0))));
            while (fragment.size() * itemsAcross < sizeOf(operand))
              fragment.append(loadRun(
                  builder, type, buffer,
                  builder.add(
                      offsetOf(
                          operand, half, step,
                          builder.mul(operand.side == Side::X ? column : row,
                                      run)),
                      fragment.size() * itemsAcross * byteWidth(type)),
                  run));
          }
          state.advance(1, [&](unsigned, unsigned lane, IRMapping &mapping) {
            mapping.map(loop.getInductionVar(),
                        builder.widen(builder.add(first, step)));
            for (auto [operand, fragment] : llvm::zip(operands, fragments))
              mapping.map(
                  operand.value,
                  fragment[(operand.side == Side::Y ? lane / lanesX : lane) %
                           fragment.size()]);
          });
        });
  }

  void emitSweep(SweepState &state) {
    const unsigned depth = variant.depth;
    auto emitRounds = [&](Value begin, Value end, bool areLast) {
      builder.forUnrolled(begin, end, builder.i32(depth), 1, [&](Value first) {
        const Value half =
            builder.urem(builder.udiv(builder.named(first, "step"), depth), 2);
        const SmallVector<Value> next =
            fetch(state, builder.add(first, depth), areLast);
        if (areLast)
          compute(state, first, half,
                  builder.min(builder.sub(count, first), builder.i32(depth)),
                  1);
        else
          compute(state, first, half, builder.i32(depth), hasSides ? depth : 8);
        stage(next, builder.sub(builder.i32(1), half));
      });
    };
    // Up to here, both a round and the one that it fetches are whole.
    const Value steady = builder.max(
        builder.mul(builder.add(builder.udiv(count, depth), -1), depth),
        builder.i32(0));
    stage(fetch(state, builder.i32(0), /*mayOverrun=*/true), builder.i32(0));
    emitRounds(builder.i32(0), steady, /*areLast=*/false);
    emitRounds(steady, count, /*areLast=*/true);
  }

  Kernel &kernel;
  Builder &builder;
  Tile &tile;
  const VariantPlan &variant;
  ArrayRef<Contraction::Operand> operands;
  scf::ForOp loop;
  const bool hasSides;
  const unsigned lanesX, lanesY;
  Value item, column, row, count;
  SmallVector<Value> buffers;
};

} // namespace

void emitContraction(Kernel &kernel) {
  Tile::forEach(kernel,
                [&](Tile &tile) { ContractionEmitter(kernel, tile).emit(); });
}

} // namespace tornado
