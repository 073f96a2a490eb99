// Host code that fills or copies a whole range, which the runtime may do on the
// device instead.

#ifndef TORNADO_LIB_RESIDENCY_BULKWRITES_H
#define TORNADO_LIB_RESIDENCY_BULKWRITES_H

#include "Checks.h"

#include "llvm/IR/IntrinsicInst.h"

namespace tornado::residency {

/// A loop of one block that only stores one value throughout a range, as
/// std::fill does.
struct FillLoop {
  llvm::BasicBlock *body;
  /// These are computed before the loop.
  llvm::Value *start, *size, *element;
};

llvm::SmallVector<FillLoop>
findFillLoops(const Blocks &blocks, llvm::FunctionAnalysisManager &analyses);

/// Each has the code skipped if the runtime does its work. Call them before the
/// code gets its checks.
void offerToRuntime(const FillLoop &loop);
void offerToRuntime(llvm::MemIntrinsic &call);

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_BULKWRITES_H
