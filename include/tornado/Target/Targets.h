// The three outputs for a nest: OpenCL C, PTX, and the C++ launch stub.

#ifndef TORNADO_TARGET_TARGETS_H
#define TORNADO_TARGET_TARGETS_H

#include "tornado/Dialect/Tornado.h"

namespace tornado {

/// Prints a module of kernels as OpenCL C 1.2.
std::string printOpenCL(mlir::ModuleOp kernels);

/// Lowers a module of kernels, destroying it. An empty `architecture` gives PTX
/// that every current driver loads.
mlir::FailureOr<std::string> compileToPtx(mlir::ModuleOp kernels,
                                          llvm::StringRef architecture);

bool isKnownCudaArchitecture(llvm::StringRef architecture);

/// An empty text is a back end that was not asked for.
struct KernelTexts {
  std::string openclForGpu;
  std::string openclForCpu;
  std::string ptx;

  /// The NN of the PTX's sm_NN, or 0.
  unsigned ptxTarget() const {
    unsigned target = 0;
    llvm::StringRef(ptx).split(".target sm_").second.consumeInteger(10, target);
    return target;
  }
};

/// What every file of stubs starts with.
llvm::StringRef stubPrelude();

/// Prints the stub of a nest's function, destroying the nest.
std::string printStub(mlir::func::FuncOp function, const KernelTexts &kernels);

/// The name of the stub's entry point. It has the function's parameters, with
/// integers widened to 64 bits, and returns whether the loop has been run.
std::string stubSymbol(mlir::func::FuncOp function);

} // namespace tornado

#endif // TORNADO_TARGET_TARGETS_H
