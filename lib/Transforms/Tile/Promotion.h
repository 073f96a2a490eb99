// Promotion: a tile computes each of an operation's values once, into a box,
// and its points read them there. The user's own index arithmetic, guards and
// conversions run as the box is filled.

#ifndef TORNADO_LIB_TRANSFORMS_TILE_PROMOTION_H
#define TORNADO_LIB_TRANSFORMS_TILE_PROMOTION_H

#include "Tiling.h"
#include "tornado/Analysis/Reuse.h"

namespace tornado {

/// The steps that a box is filled for.
struct Round {
  /// The reduction loops, from the innermost, and their counts as i32 values.
  llvm::SmallVector<mlir::scf::ForOp, 2> loops;
  llvm::SmallVector<mlir::Value, 2> counts;
  /// The counters of those that the round lies in.
  mlir::IRMapping outer;
  /// Of the innermost loop, if that is cut into rounds.
  mlir::Value first;
  /// Constraints on the points and the steps that are in the nest.
  Constraints constraints;
};

class Promotion {
public:
  /// One for each marked operation of the tile's nest.
  static std::vector<Promotion> findAll(Tile &tile, Domain &domain);

  /// Adds a loop that fills the box, and ends with its only store.
  void fill(const Round &round) const;
  /// `steps` are those of the reduction loops, from the innermost, and count
  /// from the start of the round.
  mlir::Value read(Position position, mlir::ValueRange steps) const;

  mlir::Value value;
  Box box;

private:
  Promotion(Tile &tile, Domain &domain, mlir::Operation *op);

  mlir::IRMapping findReader(Position &place, const Round &round) const;
  /// `own` has the axis along which the loads are contiguous first.
  void fillPlace(Position own, const Round &round) const;
  void fillWithHalo(Position limits, const Round &round) const;
  mlir::Value findWitness(unsigned axis, Position position,
                          const mlir::IRMapping &steps,
                          const Round &round) const;
  mlir::Value offsetOf(Position place) const;

  Tile &tile;
  Builder &builder;
  Domain &domain;
  mlir::Value buffer;
};

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_TILE_PROMOTION_H
