// Leaves a function with no call that has a body, whether it is direct,
// indirect or recursive.

#ifndef TORNADO_LIB_EXTRACT_INLINER_H
#define TORNADO_LIB_EXTRACT_INLINER_H

#include "IndirectCalls.h"
#include "Optimizer.h"

namespace tornado::extract {

class Inliner {
public:
  Inliner(llvm::Module &host, const Sources &sources, Optimizer &optimizer)
      : definitions(host, sources), dispatchers(definitions),
        optimizer(optimizer) {}

  /// Fails, after a diagnostic at the loop, beyond the size limit.
  llvm::LogicalResult run(llvm::Function &function, mlir::Location loop) {
    return run(function, loop, {});
  }

private:
  using Functions = llvm::SmallSetVector<llvm::Function *, 4>;

  /// Functions that lead to each other. Calls of the `kept` stay, which breaks
  /// every cycle.
  struct Cycle {
    Functions all, kept;
  };

  llvm::LogicalResult run(llvm::Function &function, mlir::Location loop,
                          const Cycle &cycle);
  /// What a function's calls lead to, without going through the `avoided`.
  Functions reach(llvm::Function &start, bool throughPointers,
                  const Functions &avoided = {});
  /// The function itself, unless it is recursive. Null on failure.
  llvm::Function *withoutRecursion(llvm::Function &body, mlir::Location loop);

  Definitions definitions;
  Dispatchers dispatchers;
  Optimizer &optimizer;
  llvm::DenseMap<llvm::Function *, llvm::Function *> plain;
  /// Without, and with, the calls through pointers.
  std::array<llvm::DenseMap<llvm::Function *, Functions>, 2> callees;
};

} // namespace tornado::extract

#endif // TORNADO_LIB_EXTRACT_INLINER_H
