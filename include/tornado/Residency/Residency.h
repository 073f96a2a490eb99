#ifndef TORNADO_RESIDENCY_RESIDENCY_H
#define TORNADO_RESIDENCY_RESIDENCY_H

#include "tornado/Driver/Compile.h"

#include "llvm/IR/PassManager.h"

namespace tornado {

/// On the functions of a stub. Their variables never reach a device, and their
/// calls through pointers go to the runtime.
inline constexpr llvm::StringLiteral generatedAttr = "tornado-generated";

/// Lets data stay on a device while the module's host code runs. This comes
/// after optimisation, so that it hinders none. Returns the remarks, if asked.
std::vector<Report> instrumentHostCode(llvm::Module &module,
                                       llvm::FunctionAnalysisManager &analyses,
                                       const CompileOptions &options);

} // namespace tornado

#endif // TORNADO_RESIDENCY_RESIDENCY_H
