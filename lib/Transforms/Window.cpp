// A work-group stages the inputs of a tile, with their halo, in local memory.
// The user's own index arithmetic and guards run once for each element there,
// so the sweep has no border. A work-item takes four steps for four adjacent
// iterations at once, which need only seven elements between them.

#include "Tile.h"

using namespace mlir;

namespace tornado {
namespace {

constexpr unsigned run = 4;

class WindowEmitter {
public:
  WindowEmitter(Kernel &kernel, Tile &tile)
      : kernel(kernel), builder(kernel.builder), tile(tile),
        variant(kernel.variant), window(*kernel.plan.window),
        loops(kernel.plan.sweep->loops), columns(variant.lanes / run),
        rows(gpuGroupSize / columns),
        pitch(variant.lanes + variant.depth + run) {
    column = builder.urem(kernel.item(), columns);
    row = builder.udiv(kernel.item(), columns);
    for (const Window::Input &input : window.inputs)
      buffers.push_back(kernel.allocateLocal(
          std::uint64_t{pitch} *
              (variant.rows + (window.directionY ? variant.depth : 0)) *
              byteWidth(input.value.getType()),
          "staged"));
    IRMapping mapping = kernel.mapping;
    auto countOf = [&](scf::ForOp loop) {
      return builder.narrow(kernel.evaluate(loop.getUpperBound(), mapping));
    };
    span = {countOf(loops.back()),
            window.directionY ? countOf(loops.end()[-2]) : builder.i32(1)};
  }

  void emit() {
    auto place = [&](Value lane) -> Tile::Position {
      return {builder.add(builder.mul(column, run), builder.urem(lane, run)),
              builder.add(row, builder.mul(builder.udiv(lane, run), rows))};
    };
    SweepState state(kernel, tile, run * variant.rows / rows, place);
    state.forOuterLoops(window.directionY ? 2 : 1, [&] {
      stage(state);
      state.forOuterLoops(1, [&] { slide(state); });
      builder.make<BarrierOp>();
    });
    state.finish();
  }

private:
  Value offsetOf(const Window::Input &input, Value x, Value y) {
    return builder.mul(builder.widen(builder.add(builder.mul(y, pitch), x)),
                       byteWidth(input.value.getType()));
  }

  /// An iteration and a step, both in range, that read what belongs at a place
  /// along one axis. Against the direction of the steps, a tile is mirrored.
  std::pair<Value, Value> readerOf(Value place, int direction, unsigned size,
                                   Value extent, Value steps) {
    const Value last = builder.add(extent, -1);
    if (direction >= 0) {
      const Value position = builder.min(place, last);
      return {position, builder.min(builder.sub(place, position),
                                    builder.add(steps, -1))};
    }
    const Value lead =
        builder.min(builder.sub(builder.i32(size - 1), place), last);
    const Value position = builder.max(lead, builder.i32(0));
    return {position, builder.sub(position, lead)};
  }

  void stageGuarded(const Window::Input &input, ArrayRef<Literal> guards,
                    IRMapping mapping, Value buffer, Value offset) {
    if (guards.empty())
      return builder.store(kernel.evaluate(input.value, mapping), buffer,
                           offset);
    const Value condition = kernel.evaluate(guards.back().condition, mapping);
    builder.ifThen(
        guards.back().holds ? condition : builder.bitNot(condition), [&] {
          stageGuarded(input, guards.drop_back(), mapping, buffer, offset);
        });
  }

  void stage(SweepState &state) {
    builder.forUnrolled(
        row, builder.add(span.y, variant.rows - 1), builder.i32(rows), 1,
        [&](Value y) {
          builder.forUnrolled(
              column, builder.add(span.x, variant.lanes - 1),
              builder.i32(columns), 2, [&](Value x) {
                const auto [across, v] = readerOf(
                    x, window.directionX, variant.lanes, tile.extent.x, span.x);
                const auto [down, u] = readerOf(
                    y, window.directionY, variant.rows, tile.extent.y, span.y);
                IRMapping mapping = tile.at({across, down});
                state.withOuter(mapping).map(
                    scf::ForOp(loops.back()).getInductionVar(),
                    builder.widen(v));
                if (window.directionY)
                  mapping.map(scf::ForOp(loops.end()[-2]).getInductionVar(),
                              builder.widen(u));
                for (auto [input, buffer] : llvm::zip(window.inputs, buffers))
                  stageGuarded(input, guardsOf(input.load, kernel.source()),
                               mapping, buffer, offsetOf(input, x, y));
              });
        });
    builder.make<BarrierOp>();
  }

  /// The elements that the first of a run of lanes meets in steps `first` on:
  /// by input, row and step.
  SmallVector<Value> loadRuns(SweepState &state, Value first) {
    IRMapping outer;
    state.withOuter(outer);
    const Value u = window.directionY
                        ? builder.narrow(outer.lookup(
                              scf::ForOp(loops.end()[-2]).getInductionVar()))
                        : builder.i32(0);
    const Value x = builder.mul(
        window.directionX > 0 ? column
                              : builder.sub(builder.i32(columns - 1), column),
        run);
    SmallVector<Value> elements;
    for (auto [input, buffer] : llvm::zip(window.inputs, buffers))
      for (unsigned own = 0; own < variant.rows; own += rows) {
        Value y = builder.add(row, own);
        if (window.directionY < 0)
          y = builder.sub(builder.i32(variant.rows - 1), y);
        const Type type = input.value.getType();
        elements.append(loadRun(
            builder, type, buffer,
            builder.add(offsetOf(input, x, builder.add(y, u)),
                        builder.mul(builder.widen(first), byteWidth(type))),
            run));
      }
    return elements;
  }

  /// Runs steps from `first + from`, given the runs at `first` and after it.
  void advance(SweepState &state, ArrayRef<Value> near, ArrayRef<Value> far,
               Value first, unsigned from, unsigned steps) {
    scf::ForOp loop = loops.back();
    auto element = [&](unsigned input, unsigned step, unsigned lane) {
      const unsigned place =
          from + step +
          (window.directionX > 0 ? lane % run : run - 1 - lane % run);
      return (place < run
                  ? near
                  : far)[(input * variant.rows / rows + lane / run) * run +
                         place % run];
    };
    state.advance(
        steps,
        [&](unsigned step, unsigned lane, IRMapping &mapping) {
          mapWeights(mapping, first, from + step);
          mapping.map(loop.getInductionVar(),
                      builder.widen(builder.add(first, from + step)));
          for (auto [index, input] : llvm::enumerate(window.inputs))
            mapping.map(input.value, element(index, step, lane));
        },
        // A guarded load has been copied with its branch.
        [&](unsigned step, unsigned lane, IRMapping &mapping) {
          for (auto [index, input] : llvm::enumerate(window.inputs))
            if (Value copy = mapping.lookup(input.value);
                copy != element(index, step, lane))
              copy.replaceAllUsesWith(element(index, step, lane));
        });
  }

  /// Writes the offsets of other linear loads so that their steps differ by a
  /// constant, which the user's 32-bit arithmetic would hide.
  void mapWeights(IRMapping &mapping, Value first, unsigned step) {
    scf::ForOp loop = loops.back();
    const unsigned counter =
        kernel.plan.tuned.linearizer.counterNumber(loop.getInductionVar())
            .value_or(0);
    for (const Access &access : kernel.plan.tuned.accesses) {
      if (access.op->getParentOp() != loop || !access.linear ||
          access.linear->mayWrap)
        continue;
      if (const std::int64_t stride =
              access.linear->form.stride(counter).constant().value_or(0)) {
        IRMapping atStart = mapping;
        atStart.map(loop.getInductionVar(), builder.i64(0));
        mapping.map(
            access.offset,
            builder.add(builder.add(kernel.evaluate(access.offset, atStart),
                                    builder.mul(builder.widen(first), stride)),
                        step * stride));
      }
    }
  }

  /// The far runs of one round are the near ones of the next.
  void slide(SweepState &state) {
    const auto kept = llvm::map_to_vector(
        loadRuns(state, builder.i32(0)),
        [&](Value element) { return Variable(builder, element, "near"); });
    auto near = [&] {
      return llvm::map_to_vector(kept, [&](const Variable &variable) {
        return variable.get(builder);
      });
    };
    const Value whole = builder.mul(builder.udiv(span.x, run), run);
    builder.forUnrolled(builder.i32(0), whole, builder.i32(run), 2,
                        [&](Value first) {
                          const SmallVector<Value> far =
                              loadRuns(state, builder.add(first, run));
                          advance(state, near(), far, first, 0, run);
                          for (auto [variable, element] : llvm::zip(kept, far))
                            variable.set(builder, element);
                        });
    const SmallVector<Value> last = near(),
                             far = loadRuns(state, builder.add(whole, run));
    for (const unsigned step : llvm::seq(run - 1))
      builder.ifThen(builder.less(builder.add(whole, step), span.x),
                     [&] { advance(state, last, far, whole, step, 1); });
  }

  Kernel &kernel;
  Builder &builder;
  Tile &tile;
  const VariantPlan &variant;
  const Window &window;
  ArrayRef<scf::ForOp> loops;
  /// Of work-items.
  const unsigned columns, rows;
  const unsigned pitch;
  Value column, row;
  /// The number of steps along each axis.
  Tile::Position span;
  SmallVector<Value> buffers;
};

} // namespace

void emitWindow(Kernel &kernel) {
  Tile::forEach(kernel,
                [&](Tile &tile) { WindowEmitter(kernel, tile).emit(); });
}

} // namespace tornado
