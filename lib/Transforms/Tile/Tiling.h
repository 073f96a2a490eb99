// Tiling: a nest becomes a kernel with a loop over tiles. The other
// transformations fill that in with loops over a tile's points.

#ifndef TORNADO_LIB_TRANSFORMS_TILE_TILING_H
#define TORNADO_LIB_TRANSFORMS_TILE_TILING_H

#include "tornado/Analysis/Reuse.h"
#include "tornado/Dialect/Plan.h"

#include <array>

namespace tornado {

/// A place in a tile, as i32 values.
using Position = std::array<mlir::Value, 2>;

/// A kernel in tile form, under construction.
class Kernel {
public:
  /// It goes at the end of the schedule, and is named after that and `suffix`.
  Kernel(ScheduleOp schedule, const Plan &plan, llvm::StringRef suffix = "");

  /// Adds the loop over tiles, and gives the launch the threads for it.
  void forTiles(mlir::ValueRange counts, mlir::Value chunk,
                llvm::function_ref<void(mlir::ValueRange)> body);
  ForallOp forall(Order order, const Layout &layout, mlir::ValueRange limits,
                  llvm::function_ref<void(Position, mlir::Value element)> body);
  /// Memory for a tile: the group's on a GPU, and the thread's on a CPU.
  mlir::Value allocateShared(std::uint64_t size, llvm::StringRef name);
  /// Memory for a value at each point of a layout.
  mlir::Value allocateRegisters(mlir::Type type, const Layout &layout,
                                llvm::StringRef name);
  mlir::Value offsetOfElement(mlir::Value element, mlir::Type type);
  /// One element of each of several such arrays.
  llvm::SmallVector<mlir::Value> loadElements(mlir::ValueRange arrays,
                                              mlir::TypeRange types,
                                              mlir::Value element);
  void storeElements(mlir::ValueRange values, mlir::ValueRange arrays,
                     mlir::Value element);
  /// Launches no more than so many groups for each compute unit.
  void limitGroups(std::int64_t perUnit);

  const Plan plan;
  const bool forCpu;
  KernelOp op;
  Builder builder, host;
};

/// Adds what another mapping has.
void extend(mlir::IRMapping &mapping, const mlir::IRMapping &more);

/// Sets the indices of `dimensions`, the fastest first, from a flat one.
void decode(Builder &builder, NestOp nest, mlir::Value flat,
            llvm::ArrayRef<int> dimensions,
            llvm::MutableArrayRef<mlir::Value> indices);
mlir::Value countOf(Builder &host, NestOp nest, llvm::ArrayRef<int> dimensions);

class Tile {
public:
  /// Calls `body` inside the loop over the nest's tiles.
  static void forEach(Kernel &kernel, NestOp nest, mlir::Value chunk,
                      llvm::function_ref<void(Tile &)> body);

  /// A mapping for the iteration at a position, which must be in the nest.
  mlir::IRMapping at(Position position) const;
  /// Likewise for the nearest iteration that is.
  mlir::IRMapping nearest(Position position) const;
  /// The limits of a loop over the points that are in the nest.
  llvm::SmallVector<mlir::Value, 3> limits() const;
  mlir::Value evaluate(mlir::Value value, mlir::IRMapping &mapping) const;

  /// What `body` gives where the branches around an operation of the nest are
  /// taken, and `otherwise` elsewhere.
  llvm::SmallVector<mlir::Value> underGuardsOf(
      mlir::Operation *op, const mlir::IRMapping &mapping,
      llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::IRMapping &)>
          body,
      mlir::ValueRange otherwise) const;

  /// Runs the nest's body at each point. `patch` may then replace the copies of
  /// what has been computed elsewhere, which has so many operations. Code that
  /// is rare is kept small.
  void runPoints(llvm::function_ref<void(const mlir::IRMapping &, Position,
                                         mlir::Value element)>
                     patch,
                 unsigned replaced = 0, bool isRare = false) const;

  /// The steps below `count` that some point takes, or that all of them do, as
  /// i32 values. `outer` has the counters of the loops around `loop`.
  std::pair<mlir::Value, mlir::Value>
  findSteps(Domain &domain, const TileDomain &part, mlir::scf::ForOp loop,
            mlir::Value count, const mlir::IRMapping &outer, bool ofSome) const;

  Kernel &kernel;
  Builder &builder;
  NestOp nest;
  /// How much of it lies in the nest.
  Position extent;

private:
  Tile(Kernel &kernel, NestOp nest)
      : kernel(kernel), builder(kernel.builder), nest(nest) {}

  void place(mlir::ValueRange numbers, llvm::ArrayRef<mlir::Value> counts);

  /// Of its first point.
  llvm::SmallVector<mlir::Value> indices;
};

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_TILE_TILING_H
