#ifndef TORNADO_RESIDENCY_RESIDENCY_H
#define TORNADO_RESIDENCY_RESIDENCY_H

#include "tornado/Support/Compilation.h"

#include "llvm/IR/PassManager.h"

namespace tornado {

/// Lets data stay on a device while the module's host code runs. This comes
/// after optimisation, so that it hinders none. Returns the remarks, if asked.
std::vector<Report> instrumentHostCode(llvm::Module &module,
                                       llvm::FunctionAnalysisManager &analyses,
                                       const CompileOptions &options);

} // namespace tornado

#endif // TORNADO_RESIDENCY_RESIDENCY_H
