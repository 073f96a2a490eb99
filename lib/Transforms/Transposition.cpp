// A work-group reads a tile along y into local memory, and then runs its
// iterations along x. So both its loads and its stores are contiguous.

#include "Tile.h"

using namespace mlir;

namespace tornado {

void emitTransposition(Kernel &kernel) {
  Builder &builder = kernel.builder;
  ArrayRef<LoadOp> loads = kernel.plan.transposition->loads;
  const unsigned side = kernel.variant.lanes,
                 lanes = side * side / gpuGroupSize;
  // The padding spreads a column over the banks.
  auto offsetOf = [&](LoadOp load, Tile::Position at) {
    return builder.mul(
        builder.widen(builder.add(builder.mul(at.x, side + 1), at.y)),
        byteWidth(load.getType()));
  };
  auto place = [&](Value lane) -> Tile::Position {
    return {builder.urem(kernel.item(), side),
            builder.add(builder.udiv(kernel.item(), side),
                        builder.mul(lane, gpuGroupSize / side))};
  };
  const auto buffers = llvm::map_to_vector(loads, [&](LoadOp load) {
    return kernel.allocateLocal(
        std::uint64_t{side} * (side + 1) * byteWidth(load.getType()), "turned");
  });
  Tile::forEach(kernel, [&](Tile &tile) {
    // All loads are in flight before the first is needed.
    SmallVector<std::tuple<Value, Value, Value>> stores;
    for (const unsigned lane : llvm::seq(lanes)) {
      const auto [fast, slow] = place(builder.i32(lane));
      IRMapping mapping = tile.nearest({slow, fast});
      for (auto [load, buffer] : llvm::zip(loads, buffers))
        stores.emplace_back(kernel.evaluate(LoadOp(load), mapping), buffer,
                            offsetOf(load, {slow, fast}));
    }
    for (const auto &[value, buffer, offset] : stores)
      builder.store(value, buffer, offset);
    builder.make<BarrierOp>();
    tile.forLanes(lanes, place, [&](Value, Tile::Position position) {
      IRMapping mapping = tile.at(position);
      for (auto [load, buffer] : llvm::zip(loads, buffers))
        mapping.map(LoadOp(load).getResult(),
                    builder.load(LoadOp(load).getType(), buffer,
                                 offsetOf(load, position)));
      tile.runBody(mapping);
    });
    builder.make<BarrierOp>();
  });
}

} // namespace tornado
