// The transformations that a plan can name, apart from tiling and promotion.

#ifndef TORNADO_LIB_TRANSFORMS_TILE_TRANSFORMATIONS_H
#define TORNADO_LIB_TRANSFORMS_TILE_TRANSFORMATIONS_H

#include "Tiling.h"
#include "tornado/Analysis/Cooperation.h"

namespace tornado {

// On nests.

/// Returns a nest that sums parts of the reduction loop into temporaries, with
/// the part as its last dimension. The loop itself then adds those up.
NestOp splitReduction(NestOp nest, mlir::Value parts);

/// So many adjacent iterations along `x` become one, and share a reduction
/// loop.
void unrollAndJam(NestOp nest, unsigned x, unsigned factor);

/// Lets a CPU run the sums of inner loops on vectors.
void vectorizeSums(NestOp nest);

/// Replaces each update that is marked as atomic by atomic operations.
void makeUpdatesAtomic(NestOp nest, bool forCpu);
void makeAtomic(const Update &update, bool forCpu);
/// What an update with a native atomic applies to its element.
mlir::Value operandOf(Builder &builder, const Update &update);

// On tiles.

/// Sends the marked updates to memory of the group's while `body` builds the
/// loop over tiles, and then adds what was collected to the arrays.
void promoteUpdates(Kernel &kernel, NestOp nest,
                    llvm::function_ref<void()> body);

/// The points of a tile go through the reduction loops together, with their
/// running values in registers, and then do the rest.
void runInStep(Tile &tile);

/// A round's boxes are loaded while the round before computes, and go to a
/// second buffer. The rounds must start with the loops that fill them.
void pipeline(Kernel &kernel, mlir::scf::ForOp rounds);

/// Gives the rounds from `begin` to `end` a copy of the loop in which each
/// `tornado.edge` takes its simpler value.
void peel(mlir::scf::ForOp rounds, mlir::Value begin, mlir::Value end);
void resolveEdges(mlir::Operation *scope, bool isInterior);

/// 2^levels threads run each iteration, and share its inner loops.
void cooperate(Kernel &kernel, NestOp nest, mlir::Value levels);

/// The threads that share a loop. These are i32 values.
struct Team {
  mlir::Value member, size;
  /// The members' numbers differ in these bits.
  mlir::Value firstLevel, lastLevel;
  /// Whether its iteration is in the nest, as an i1.
  mlir::Value isActive;
};

/// Runs the member's share of a loop, combines the team's results, and maps the
/// loop's to them. The whole group must take part.
void shareLoop(Kernel &kernel, const Team &team, const SharedLoop &shared,
               mlir::IRMapping &mapping);

/// Each group takes `chunk` iterations. One kernel sums them into a temporary,
/// which it returns. The other starts from the sums before its own.
mlir::Value sumChunks(Kernel &kernel, NestOp nest, mlir::Value chunk);
void scanChunks(Kernel &kernel, NestOp nest, mlir::Value chunk,
                mlir::Value sums);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_TILE_TRANSFORMATIONS_H
