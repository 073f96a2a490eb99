#ifndef TORNADO_LIB_RESIDENCY_VERSIONS_H
#define TORNADO_LIB_RESIDENCY_VERSIONS_H

#include "Selection.h"

#include "llvm/IR/PassManager.h"

namespace tornado::residency {

/// Gives an entry or a copy its checked version.
void addCheckedVersion(llvm::Function &function, Selection &selection,
                       llvm::FunctionAnalysisManager &analyses);

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_VERSIONS_H
