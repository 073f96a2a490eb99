// What the passes that make one thread's program have in common.

#ifndef TORNADO_LIB_TRANSFORMS_KERNELS_LOWERING_H
#define TORNADO_LIB_TRANSFORMS_KERNELS_LOWERING_H

#include "tornado/Dialect/Builder.h"
#include "tornado/Dialect/Plan.h"

namespace tornado {

bool isForCpu(mlir::Operation *op);

/// The thread's number in a group with one axis, as an i32.
mlir::Value threadNumber(Builder &builder);
/// The position of a thread in its group, or of a group in the grid.
mlir::Value flatten(Builder &builder, KernelOp kernel, GridQuery position,
                    GridQuery extent);
/// The number of threads in a group.
mlir::Value groupSizeOf(Builder &builder);
/// Memory of the group's, which is declared at the kernel's start.
mlir::Value allocateLocal(KernelOp kernel, std::uint64_t size,
                          llvm::StringRef name);

/// Each of these replaces an operation, or all of one kind in a kernel.
void lowerTiles(TilesOp tiles);
void lowerForalls(KernelOp kernel);
void lowerButterfly(ButterflyOp butterfly);
/// Also the contributions that it publishes.
void lowerPublish(PublishOp publish);
void lowerRows(KernelOp kernel);
void lowerLogging(KernelOp kernel);
void lowerWindows(KernelOp kernel);
void lowerArraysInTemporary(KernelOp kernel);
void lowerRelayedResults(KernelOp kernel);

/// Runs a group of scans for some adjacent points of each thread. It takes the
/// shares by point and then by scan, and leaves there what comes before each.
/// `carries` hold what came before the tile, and move on past it.
void scanPoints(Builder &builder, llvm::ArrayRef<ScanOp> scans,
                llvm::ArrayRef<Variable> carries, int threads,
                llvm::MutableArrayRef<llvm::SmallVector<mlir::Value>> shares);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_KERNELS_LOWERING_H
