// What the tiled strategies have in common. A work-group takes one tile after
// another. Positions in a tile are i32 values.

#ifndef TORNADO_LIB_TRANSFORMS_TILE_H
#define TORNADO_LIB_TRANSFORMS_TILE_H

#include "Kernel.h"

namespace tornado {

class Tile {
public:
  struct Position {
    mlir::Value x, y;
  };
  /// Where a work-item's lane lies, given its number.
  using Placement = llvm::function_ref<Position(mlir::Value)>;

  static void forEach(Kernel &kernel, llvm::function_ref<void(Tile &)> body);

  /// A mapping for the iteration at a position, which must be in the nest.
  mlir::IRMapping at(Position position) const;
  /// Likewise for the nearest iteration that is in the nest.
  mlir::IRMapping nearest(Position position) const;
  /// For indices in the launch, as i64 values.
  mlir::IRMapping atIndex(mlir::Value x, mlir::Value y) const;

  /// Runs `body` for each of a work-item's lanes that lies in the nest.
  void forLanes(unsigned count, Placement place,
                llvm::function_ref<void(mlir::Value, Position)> body) const;

  /// Clones the nest's body, less the operations whose results are all mapped.
  void runBody(mlir::IRMapping &mapping) const;

  /// The first index of the tile in the launch, as i64 values.
  Position origin;
  /// How much of it lies in the nest.
  Position extent;

private:
  explicit Tile(Kernel &kernel) : kernel(kernel), builder(kernel.builder) {}

  Kernel &kernel;
  Builder &builder;
  llvm::SmallVector<mlir::Value> indices;
};

/// The running values of a sweep, for each of a work-item's lanes.
class SweepState {
public:
  /// Gives them their first values. `place` must outlive this.
  SweepState(Kernel &kernel, const Tile &tile, unsigned lanes,
             Tile::Placement place);

  /// Maps the values that a step needs beyond the running ones.
  using Supply =
      llvm::function_ref<void(unsigned step, unsigned lane, mlir::IRMapping &)>;
  /// Changes the copy of a step after it is made.
  using Patch = Supply;
  /// Runs so many consecutive steps of the innermost loop for every lane.
  void advance(unsigned steps, Supply supply, Patch patch = {});

  /// Runs the rest of each lane's iteration.
  void finish();

  /// Runs `body` inside the sweep's outer loops, less the last `except`. Their
  /// counters are then in `outer`.
  void forOuterLoops(unsigned except, llvm::function_ref<void()> body);
  /// Adds the counters of those loops to a mapping.
  mlir::IRMapping &withOuter(mlir::IRMapping &mapping) const;

private:
  Kernel &kernel;
  Builder &builder;
  const Tile &tile;
  const Sweep &sweep;
  unsigned lanes;
  Tile::Placement place;
  /// By lane, and then by value.
  llvm::SmallVector<llvm::SmallVector<Variable, 1>> state;
  llvm::SmallVector<mlir::Value> outer;
};

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_TILE_H
