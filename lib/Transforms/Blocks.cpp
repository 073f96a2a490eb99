// Tiles for a CPU. The running values of a tile stay in its first-level cache,
// and the innermost loop runs along the tile, where it vectorises with no
// change to the order of any sum.
//
//   for k0: { pack B[k0..][x]; for y: for x: s[y][x] = f(... f(s[y][x], k0)
//   ..., k0 + 7) }

#include "Tile.h"

using namespace mlir;

namespace tornado {
namespace {

class BlockEmitter {
public:
  BlockEmitter(Kernel &kernel, Tile &tile)
      : kernel(kernel), builder(kernel.builder), tile(tile),
        variant(kernel.variant) {}

  void emit() {
    if (variant.depth == 0)
      return forPositions([&](Tile::Position position) {
        IRMapping mapping = tile.at(position);
        tile.runBody(mapping);
      });
    scf::ForOp outer = kernel.plan.sweep->outer();
    findKept();
    for (const Type type : outer.getResultTypes())
      running.push_back(allocate(type, variant.rows, "running"));
    forPositions([&](Tile::Position position) {
      IRMapping mapping = tile.at(position);
      for (auto [initial, array] : llvm::zip(outer.getInitArgs(), running))
        store(kernel.evaluate(initial, mapping), array, position);
      for (const auto &[value, array] : kept)
        store(kernel.evaluate(value, mapping), array, position);
    });
    emitLoops();
    forPositions([&](Tile::Position position) {
      IRMapping mapping = tile.at(position);
      for (auto [result, array] : llvm::zip(outer.getResults(), running))
        mapping.map(result, load(result.getType(), array, position));
      tile.runBody(mapping);
    });
  }

private:
  Value allocate(Type type, unsigned rows, StringRef name) {
    return builder.allocate(std::uint64_t{rows} * variant.lanes *
                                byteWidth(type),
                            Space::Private, name);
  }

  Value offsetOf(Type type, Tile::Position at) {
    return builder.mul(
        builder.widen(builder.add(builder.mul(at.y, variant.lanes), at.x)),
        byteWidth(type));
  }
  Value load(Type type, Value array, Tile::Position at) {
    return builder.load(type, array, offsetOf(type, at));
  }
  void store(Value value, Value array, Tile::Position at) {
    builder.store(value, array, offsetOf(value.getType(), at));
  }

  void forRange(Value end, function_ref<void(Value)> body) {
    builder.forRange(builder.i32(0), end, builder.i32(1), body);
  }

  void forPositions(function_ref<void(Tile::Position)> body) {
    forRange(tile.extent.y, [&](Value y) {
      forRange(tile.extent.x, [&](Value x) { body({x, y}); });
    });
  }

  /// What a line of iterations loads before the sweep may be strided, so it is
  /// kept in an array. So are the operands that a product's rows share.
  void findKept() {
    scf::ForOp outer = kernel.plan.sweep->outer();
    if (variant.rows > 1) {
      for (const Contraction::Operand &operand :
           kernel.plan.contraction->operands)
        if (operand.side == Contraction::Side::X)
          packed.emplace_back(operand.value, allocate(operand.value.getType(),
                                                      variant.depth, "packed"));
      return;
    }
    for (LoadOp load : kernel.source().getOps<LoadOp>())
      if (llvm::any_of(load->getUsers(), [&](Operation *user) {
            return outer->isProperAncestor(user);
          }))
        kept.emplace_back(load, allocate(load.getType(), 1, "kept"));
  }

  IRMapping mappingAt(Tile::Position position, Value step) {
    IRMapping mapping = tile.at(position);
    for (auto [loop, counter] : llvm::zip(kernel.plan.sweep->loops, counters))
      mapping.map(scf::ForOp(loop).getInductionVar(), counter);
    mapping.map(kernel.plan.sweep->inner().getInductionVar(),
                builder.widen(step));
    return mapping;
  }

  void emitLoops() {
    scf::ForOp loop = kernel.plan.sweep->loops[counters.size()];
    IRMapping mapping = kernel.mapping;
    const Value count =
        builder.narrow(kernel.evaluate(loop.getUpperBound(), mapping));
    if (loop != kernel.plan.sweep->inner())
      return forRange(count, [&](Value counter) {
        counters.push_back(builder.widen(counter));
        emitLoops();
      });
    const Value whole =
        builder.mul(builder.udiv(count, variant.depth), variant.depth);
    builder.forRange(builder.i32(0), whole, builder.i32(variant.depth),
                     [&](Value first) { emitSteps(first, variant.depth); });
    if (variant.depth > 1)
      builder.forRange(whole, count, builder.i32(1),
                       [&](Value first) { emitSteps(first, 1); });
  }

  void emitSteps(Value first, unsigned steps) {
    scf::ForOp loop = kernel.plan.sweep->inner();
    for (const auto &[value, array] : packed)
      forRange(builder.i32(steps),
               [&, value = value, array = array](Value step) {
                 forRange(tile.extent.x, [&](Value x) {
                   IRMapping mapping =
                       mappingAt({x, builder.i32(0)}, builder.add(first, step));
                   store(kernel.evaluate(value, mapping), array, {x, step});
                 });
               });
    forPositions([&](Tile::Position position) {
      SmallVector<Value> values;
      for (auto [type, array] : llvm::zip(loop.getResultTypes(), running))
        values.push_back(load(type, array, position));
      for (const unsigned step : llvm::seq(steps)) {
        IRMapping mapping = mappingAt(position, builder.add(first, step));
        mapping.map(loop.getRegionIterArgs(), values);
        for (const auto &[value, array] : kept)
          mapping.map(value, load(value.getType(), array, position));
        for (const auto &[value, array] : packed)
          mapping.map(value, load(value.getType(), array,
                                  {position.x, builder.i32(step)}));
        for (auto [value, next] : llvm::zip(values, loop.getYieldedValues()))
          value = kernel.evaluate(next, mapping);
      }
      for (auto [value, array] : llvm::zip(values, running))
        store(value, array, position);
    });
  }

  Kernel &kernel;
  Builder &builder;
  Tile &tile;
  const VariantPlan &variant;
  SmallVector<Value> running, counters;
  /// Values of the nest, and the arrays that hold them.
  SmallVector<std::pair<Value, Value>> kept, packed;
};

} // namespace

void emitBlocks(Kernel &kernel) {
  Tile::forEach(kernel, [&](Tile &tile) { BlockEmitter(kernel, tile).emit(); });
}

} // namespace tornado
