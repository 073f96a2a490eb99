// Short inner loops that sum products of bytes, as quantized data has for each
// block with one scale.

#ifndef TORNADO_ANALYSIS_BYTESUMS_H
#define TORNADO_ANALYSIS_BYTESUMS_H

#include "tornado/Analysis/Runs.h"

namespace tornado {

struct ByteSums {
  /// `byte + offset` or `byte - offset`. The offset is the same in all steps,
  /// and null for zero. A null byte is 1.
  struct Factor {
    mlir::Value byte = nullptr, offset = nullptr;
    bool hasSign = false, subtracts = false;
  };

  mlir::scf::ForOp loop;
  /// It divides the loop's count.
  Run run;
  /// For each of the loop's values, what a step adds.
  llvm::SmallVector<std::array<Factor, 2>, 2> terms;
};

/// Those that lie directly in a loop with no effects.
llvm::SmallVector<ByteSums, 0> findByteSums(mlir::scf::ForOp outer);

/// Their contiguous loads.
llvm::SmallVector<mlir::Operation *> findSummedBytes(mlir::scf::ForOp outer);

} // namespace tornado

#endif // TORNADO_ANALYSIS_BYTESUMS_H
