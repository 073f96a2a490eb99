#ifndef TORNADO_LIB_TARGET_PTX_LOWERING_H
#define TORNADO_LIB_TARGET_PTX_LOWERING_H

#include "tornado/Dialect/Builder.h"

#include "llvm/IR/Function.h"

namespace tornado::ptx {

inline constexpr unsigned tensorAlignment = 128;

/// Where maths functions come from. They name their functions differently.
enum class MathLibrary : std::uint8_t { Libdevice, Libclc };

/// The NN of "sm_NN", and whether a letter follows that.
struct Architecture {
  explicit Architecture(llvm::StringRef name);

  unsigned generation = 0;
  bool isExact = false;
};

/// Rewrites a module of kernels in the `llvm` and `nvvm` dialects.
mlir::LogicalResult lowerToNVVM(mlir::ModuleOp kernels, MathLibrary library,
                                Architecture architecture);

/// Replaces each `tornado.copy` by one thread's copies of 16 bytes.
void copyInPieces(mlir::func::FuncOp kernel);
/// Replaces the copies, and the waits for them, by Hopper's instructions.
void copyInBulk(mlir::func::FuncOp kernel);

/// These move 16 bytes of global memory, which the caches then drop first.
mlir::Operation *loadStreaming(Builder &builder, mlir::Type type,
                               mlir::Value address);
mlir::Operation *storeStreaming(Builder &builder, mlir::Value value,
                                mlir::Value address);

/// Whether Hopper can do it with groups of four warps.
bool suitsWarpGroups(MmaOp mma);

/// Emits a `tornado.mma` or the wait for one, given its lowered operands.
void lowerMma(Builder &builder, MmaOp mma, mlir::ValueRange operands,
              Architecture architecture);
void awaitWarpGroup(Builder &builder, mlir::Value sums, mlir::Type type,
                    unsigned count);

/// It must precede LLVM's optimiser, which spells bytes in many ways.
void convertBytesByAdding(llvm::Function &function);

/// These avoid faults of NVIDIA's assembler. They must follow LLVM's optimiser.
void narrowHighWords(llvm::Function &function);
void hideNegations(llvm::Function &function);

void joinInverseRoots(llvm::Function &function);

/// For kernels that have been lowered.
void addLineTables(mlir::ModuleOp kernels);

} // namespace tornado::ptx

#endif // TORNADO_LIB_TARGET_PTX_LOWERING_H
