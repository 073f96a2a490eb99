#include "Tile.h"

using namespace mlir;

namespace tornado {

/// A loop over lanes is unrolled up to this size. Beyond it, their values pass
/// through private memory.
static constexpr unsigned maxUnrolledOperations = 2500;

void Tile::forEach(Kernel &kernel, function_ref<void(Tile &)> body) {
  Builder &builder = kernel.builder;
  const VariantPlan &variant = kernel.variant;
  const auto [x, y] = variant.axes;
  const auto others =
      llvm::filter_to_vector<4>(kernel.plan.order, [&](unsigned dimension) {
        return dimension != variant.axes.x && dimension != variant.axes.y;
      });
  const Value width = kernel.countOf(x),
              height = y == abi::none ? builder.i64(1) : kernel.countOf(y);
  const Value across = builder.udiv(builder.add(width, variant.lanes - 1),
                                    variant.lanes),
              down = builder.udiv(builder.add(height, variant.rows - 1),
                                  variant.rows);
  builder.forRange(
      kernel.grid(GridQuery::GroupId, 0),
      builder.mul(builder.mul(across, down), kernel.countOf(others)),
      kernel.grid(GridQuery::GroupCount, 0), [&](Value number) {
        Tile tile(kernel);
        tile.indices.resize(kernel.plan.order.size());
        Value row = builder.udiv(builder.named(number, "tile"), across);
        tile.origin.x = builder.named(
            builder.mul(builder.urem(number, across), variant.lanes), "left");
        if (!others.empty()) {
          kernel.decode(builder.udiv(row, down), others, tile.indices);
          row = builder.urem(row, down);
        }
        tile.origin.y =
            y == abi::none
                ? builder.i64(0)
                : builder.named(builder.mul(row, variant.rows), "top");
        tile.extent = {
            builder.narrow(builder.min(builder.sub(width, tile.origin.x),
                                       builder.i64(variant.lanes))),
            builder.narrow(builder.min(builder.sub(height, tile.origin.y),
                                       builder.i64(variant.rows)))};
        body(tile);
      });
}

IRMapping Tile::atIndex(Value x, Value y) const {
  SmallVector<Value> all = indices;
  all[kernel.variant.axes.x] = x;
  if (kernel.variant.axes.y != abi::none)
    all[kernel.variant.axes.y] = y;
  return kernel.bind(all);
}

IRMapping Tile::at(Position position) const {
  return atIndex(builder.add(origin.x, builder.widen(position.x)),
                 builder.add(origin.y, builder.widen(position.y)));
}

IRMapping Tile::nearest(Position position) const {
  return at({builder.min(position.x, builder.add(extent.x, -1)),
             builder.min(position.y, builder.add(extent.y, -1))});
}

void Tile::forLanes(unsigned count, Placement place,
                    function_ref<void(Value, Position)> body) const {
  unsigned size = countOperations(kernel.source());
  if (kernel.variant.strategy != Strategy::Transposition)
    size -= countOperations(kernel.plan.sweep->outer());
  if (holds<LibmOp>(kernel.source()))
    size *= 4;
  builder.forUnrolled(
      builder.i32(0), builder.i32(count), builder.i32(1),
      count * size <= maxUnrolledOperations ? count : 1, [&](Value lane) {
        const Position position = place(builder.named(lane, "lane"));
        builder.ifThen(builder.bitAnd(builder.less(position.x, extent.x),
                                      builder.less(position.y, extent.y)),
                       [&] { body(lane, position); });
      });
}

void Tile::runBody(IRMapping &mapping) const {
  for (Operation &op : *kernel.source().getBody())
    if (op.getNumResults() == 0 || !mapping.contains(op.getResult(0)))
      builder.clone(op, mapping);
}

/// Lanes are numbered at run time only outside the sweep, so they go through an
/// array there.
static Value allocateForLanes(Builder &builder, Type type, unsigned lanes) {
  return builder.allocate(std::uint64_t{lanes} * byteWidth(type),
                          Space::Private, "lanes");
}

static Value offsetOf(Builder &builder, Value lane, Type type) {
  return builder.mul(builder.widen(lane), byteWidth(type));
}

SweepState::SweepState(Kernel &kernel, const Tile &tile, unsigned lanes,
                       Tile::Placement place)
    : kernel(kernel), builder(kernel.builder), tile(tile),
      sweep(*kernel.plan.sweep), lanes(lanes), place(place), state(lanes) {
  for (auto [initial, carried] : llvm::zip(sweep.outer().getInitArgs(),
                                           sweep.outer().getRegionIterArgs())) {
    const Type type = initial.getType();
    const StringRef name = nameOf(carried.getLoc());
    if (isInvariant(initial, kernel.source())) {
      IRMapping mapping = kernel.mapping;
      for (auto &own : state)
        own.emplace_back(builder, kernel.evaluate(initial, mapping), name);
      continue;
    }
    const Value array = allocateForLanes(builder, type, lanes);
    for (const unsigned lane : llvm::seq(lanes))
      builder.store(builder.constant(builder.getZeroAttr(type)), array,
                    offsetOf(builder, builder.i32(lane), type));
    tile.forLanes(lanes, place,
                  [&, initial = initial](Value lane, Tile::Position position) {
                    IRMapping mapping = tile.at(position);
                    builder.store(kernel.evaluate(initial, mapping), array,
                                  offsetOf(builder, lane, type));
                  });
    for (auto [lane, own] : llvm::enumerate(state))
      own.emplace_back(
          builder,
          builder.load(type, array, offsetOf(builder, builder.i32(lane), type)),
          name);
  }
}

void SweepState::advance(unsigned steps, Supply supply, Patch patch) {
  scf::ForOp loop = sweep.inner();
  SmallVector<SmallVector<Value>> values;
  SmallVector<IRMapping, 0> starts;
  for (auto [lane, own] : llvm::enumerate(state)) {
    values.push_back(llvm::map_to_vector(
        own, [&](const Variable &variable) { return variable.get(builder); }));
    starts.push_back(tile.nearest(place(builder.i32(lane))));
  }
  for (const unsigned step : llvm::seq(steps))
    for (auto [lane, running] : llvm::enumerate(values)) {
      IRMapping mapping = starts[lane];
      withOuter(mapping).map(loop.getRegionIterArgs(), running);
      supply(step, lane, mapping);
      for (auto [value, next] : llvm::zip(running, loop.getYieldedValues()))
        value = kernel.evaluate(next, mapping);
      if (patch)
        patch(step, lane, mapping);
    }
  for (auto [own, running] : llvm::zip(state, values))
    for (auto [variable, value] : llvm::zip(own, running))
      variable.set(builder, value);
}

void SweepState::finish() {
  SmallVector<Value> arrays;
  for (auto [index, type] : llvm::enumerate(sweep.outer().getResultTypes())) {
    arrays.push_back(allocateForLanes(builder, type, lanes));
    for (auto [lane, own] : llvm::enumerate(state))
      builder.store(own[index].get(builder), arrays.back(),
                    offsetOf(builder, builder.i32(lane), type));
  }
  tile.forLanes(lanes, place, [&](Value lane, Tile::Position position) {
    IRMapping mapping = tile.at(position);
    for (auto [result, array] : llvm::zip(sweep.outer().getResults(), arrays))
      mapping.map(result,
                  builder.load(result.getType(), array,
                               offsetOf(builder, lane, result.getType())));
    tile.runBody(mapping);
  });
}

void SweepState::forOuterLoops(unsigned except, function_ref<void()> body) {
  if (outer.size() + except >= sweep.loops.size())
    return body();
  IRMapping mapping = kernel.mapping;
  scf::ForOp loop = sweep.loops[outer.size()];
  builder.forUnrolled(
      builder.i32(0),
      builder.narrow(kernel.evaluate(loop.getUpperBound(), mapping)),
      builder.i32(1), 1, [&](Value counter) {
        outer.push_back(builder.widen(counter));
        forOuterLoops(except, body);
        outer.pop_back();
      });
}

IRMapping &SweepState::withOuter(IRMapping &mapping) const {
  for (auto [loop, counter] : llvm::zip(sweep.loops, outer))
    mapping.map(scf::ForOp(loop).getInductionVar(), counter);
  return mapping;
}

} // namespace tornado
