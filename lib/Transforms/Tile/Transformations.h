// The transformations that a plan can name, apart from tiling and promotion.

#ifndef TORNADO_LIB_TRANSFORMS_TILE_TRANSFORMATIONS_H
#define TORNADO_LIB_TRANSFORMS_TILE_TRANSFORMATIONS_H

#include "Tiling.h"
#include "tornado/Analysis/Cooperation.h"

namespace tornado {

// On nests.

/// Makes one dimension of each group's, which has them from the fastest. Its
/// count must fit in 32 bits.
void collapse(NestOp nest, llvm::ArrayRef<Pair> groups);
/// Such a dimension's index as i64 counters, the fastest first.
llvm::SmallVector<mlir::Value> splitIndex(Builder &builder, mlir::Value flat,
                                          llvm::ArrayRef<mlir::Value> counts);

/// How a loop is cut. A part has `length` adjacent steps or, if that is null,
/// steps that lie `parts` apart, which only simple reductions allow.
struct Cut {
  mlir::Value parts, length;
  /// The parts reach beyond the loop's end, rather than leave some steps over.
  bool isPadded = false;
};

/// Returns a nest that sums parts of the reduction loop into temporaries, with
/// the part as its last dimension. The loop itself then adds those up.
NestOp splitReduction(NestOp nest, const Cut &cut);

/// Adds kernels that run so many whole parts of a loop with running totals. The
/// nest then runs the steps after those.
void splitRowScans(ScheduleOp schedule, NestOp nest, const SharedLoop &scan,
                   mlir::Value parts);

/// Adds kernels that run, in pieces, the first inner loop of each iteration in
/// which that has over `longest` steps. The nest then leaves those loops out,
/// unless there were more than `room` pieces.
void balance(ScheduleOp schedule, NestOp nest, mlir::Value longest,
             mlir::Value room);

/// So many adjacent iterations along `x` become one, and share a reduction
/// loop.
void unrollAndJam(NestOp nest, unsigned x, unsigned factor);

/// Lets a CPU run the sums of inner loops on vectors.
void vectorizeSums(NestOp nest);

/// Gives a GPU's thread vector accesses in the loops that it must run in order.
void vectorizeRecurrences(NestOp nest);

/// Does the short sums of bytes within a team's loops a word at a time.
void sumBytesByWords(NestOp nest);

/// Runs a nest with a group for each stretch of a row, whose updates near the
/// start of that row's part of an array meet in the group's memory first.
void promoteRowUpdates(Kernel &kernel, NestOp nest, mlir::Value stretch);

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

/// A thread loads and stores the records of all its points as vectors, and
/// works on copies.
void runOnRecords(Tile &tile);

/// 2^levels threads run each iteration, and share its inner loops. Unless
/// `used` is null, the iterations from that one on do nothing.
void cooperate(Kernel &kernel, NestOp nest, mlir::Value levels,
               mlir::Value used = nullptr);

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

/// The same for a loop with running totals.
void shareScans(Kernel &kernel, const Team &team, const SharedLoop &shared,
                mlir::IRMapping &mapping);

/// Drops what a nest's kernel has no more use for, and the nest.
void finish(Kernel &kernel, NestOp nest);
/// Gives each iteration of a nest to a thread, in a kernel of its own.
void runPlainly(ScheduleOp schedule, NestOp nest, Pair axes,
                llvm::StringRef suffix);

/// Each group takes `chunk` iterations. One kernel sums them into a temporary,
/// which it returns. The other starts from the sums before its own.
mlir::Value sumChunks(Kernel &kernel, NestOp nest, mlir::Value chunk);
/// With look-back, the first kernel only clears that.
mlir::Value clearBoard(ScheduleOp schedule, NestOp nest, mlir::Value chunk);
void scanChunks(Kernel &kernel, NestOp nest, mlir::Value chunk,
                mlir::Value sums);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_TILE_TRANSFORMATIONS_H
