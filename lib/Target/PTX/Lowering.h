#ifndef TORNADO_LIB_TARGET_PTX_LOWERING_H
#define TORNADO_LIB_TARGET_PTX_LOWERING_H

#include "tornado/Dialect/Tornado.h"

#include "llvm/IR/Function.h"

namespace tornado::ptx {

/// Where maths functions come from. They name their functions differently.
enum class MathLibrary : std::uint8_t { Libdevice, Libclc };

/// Rewrites a module of kernels in the `llvm` and `nvvm` dialects.
mlir::LogicalResult lowerToNVVM(mlir::ModuleOp kernels, MathLibrary library);

/// These avoid faults of NVIDIA's assembler. They must follow LLVM's optimiser.
void narrowHighWords(llvm::Function &function);
void hideNegations(llvm::Function &function);

} // namespace tornado::ptx

#endif // TORNADO_LIB_TARGET_PTX_LOWERING_H
