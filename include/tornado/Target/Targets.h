// The three outputs for a nest: OpenCL C, PTX, and the C++ launch stub.

#ifndef TORNADO_TARGET_TARGETS_H
#define TORNADO_TARGET_TARGETS_H

#include "tornado/Dialect/Tornado.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

namespace tornado {

/// Prints a module of kernels as OpenCL C 1.2.
std::string printOpenCL(mlir::ModuleOp kernels);

/// Lowers a module of kernels, destroying it. An empty `architecture` gives PTX
/// that every current driver loads. With `withLines`, it has a line table.
mlir::FailureOr<std::string> compileToPtx(mlir::ModuleOp kernels,
                                          llvm::StringRef architecture,
                                          bool withLines = false);

bool isKnownCudaArchitecture(llvm::StringRef architecture);

/// The architectures for which a module gets PTX, given the user's choice,
/// which may be empty. There are none if that lacks the module's instructions.
llvm::SmallVector<llvm::StringRef, 2> architecturesFor(mlir::ModuleOp kernels,
                                                       llvm::StringRef chosen);

/// The code of a module, for the back ends that were asked for.
struct Images {
  std::string opencl;
  /// From the oldest architecture.
  llvm::SmallVector<std::string, 1> ptx;
};

/// By the names of the modules.
using KernelTexts = std::map<std::string, Images>;

/// What follows "sm_" in the name of some PTX's architecture.
inline llvm::StringRef targetOf(llvm::StringRef ptx) {
  return ptx.split(".target sm_").second.take_while(llvm::isAlnum);
}

/// What every file of stubs starts with.
llvm::StringRef stubPrelude();

/// Prints the stub of a nest's function, destroying the nest.
std::string printStub(mlir::func::FuncOp function, const KernelTexts &kernels);

/// The name of the stub's entry point. It has the function's parameters, with
/// integers widened to 64 bits, and returns whether the loop has been run.
std::string stubSymbol(mlir::func::FuncOp function);

/// Prints a function of `buildCompletion`, under the name of a stub.
std::string printCompletion(mlir::func::FuncOp function);

} // namespace tornado

#endif // TORNADO_TARGET_TARGETS_H
