// What a loop needs of the runtime, whichever variant runs.

#ifndef TORNADO_ANALYSIS_SUMMARY_H
#define TORNADO_ANALYSIS_SUMMARY_H

#include "tornado/Analysis/Accesses.h"

namespace tornado {

/// A loop's accumulators, whose parts lie side by side in 8-byte slots.
struct Results {
  explicit Results(mlir::func::FuncOp function);

  /// The slot of an accumulator's first part.
  unsigned slotOf(mlir::Value accumulator) const;

  llvm::SmallVector<AccumulatorOp> accumulators;
  unsigned slots = 0;
  bool areOrdered = false;
};

struct Summary {
  explicit Summary(NestOp nest);

  /// The abi::Need bits that a device must have.
  unsigned needs() const;
  /// Whether its kernels may find that iterations depend on each other. They
  /// report that as one more trap, after those of the source.
  bool checksRaces() const;
  /// See abi::Loop::mayAbandon.
  bool mayAbandon() const;
  /// See abi::Loop::mayRelay.
  bool mayRelay() const;
  /// Whether a device would end, and give the host's bits if no two iterations
  /// update one element; and whether the stub can name all of its arrays.
  bool suitsFollower() const;

  NestOp nest;
  AccessAnalysis analysis;
  Results results;
  llvm::SmallVector<TrapOp> traps;
  llvm::SmallVector<PrintOp> prints;
};

/// The size of one iteration's local arrays, but for those with a capacity.
std::uint64_t privateBytesOf(NestOp nest);

/// GPUs reserve private memory for every thread that can be resident. So local
/// arrays above the first size lie in a temporary. The general variant, which
/// must take a task's grid, keeps them up to the second.
inline constexpr std::uint64_t manyPrivateBytes = 16 << 10,
                               mostPrivateBytes = 128 << 10;

/// On a nest's function: see abi::Loop::isCoarse.
inline constexpr llvm::StringLiteral coarseAttrName = "tornado.coarse";

/// Whether some variant, once it has nests, has made threads of inner loops.
bool hasInnerThreads(mlir::func::FuncOp function);

/// The type in which a kernel takes a scalar: narrow ones travel as an i32.
mlir::Type parameterType(mlir::Type scalar);

/// The name of a schedule's main kernel.
std::string kernelNameOf(ScheduleOp schedule);

/// The module that holds a function's kernels for one kind of device.
std::string kernelModuleName(mlir::func::FuncOp function, bool forCpu);

/// Whether it has a stack or a heap for each iteration.
bool hasGrowingMemory(mlir::Operation *scope);

/// Whether some local array lies in a temporary, as those do.
bool hasArraysInTemporary(mlir::Operation *scope);

} // namespace tornado

#endif // TORNADO_ANALYSIS_SUMMARY_H
