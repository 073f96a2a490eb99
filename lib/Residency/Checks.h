// Where checked code must ask the runtime about memory.

#ifndef TORNADO_LIB_RESIDENCY_CHECKS_H
#define TORNADO_LIB_RESIDENCY_CHECKS_H

#include "Effects.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PassManager.h"

namespace tornado::residency {

/// Covers the bytes from `low + begin` up to `high + end + size`.
struct Check {
  llvm::Instruction *before;
  llvm::Value *low;
  llvm::Value *high;
  std::int64_t begin;
  std::int64_t end;
  /// Null for zero.
  llvm::Value *size;
  abi::Touch how;
  /// If set, the runtime's last answer stays true from here on, so it is kept
  /// and compared with in line.
  llvm::Instruction *cachedFrom;
  /// See Touch.
  llvm::Value *count = nullptr;
  /// Unless null, that range is repeated so many more times, at this signed
  /// distance.
  llvm::Value *repeats = nullptr, *stride = nullptr;
};

using Blocks = llvm::SetVector<llvm::BasicBlock *>;

/// Whether the address of a local variable may have reached a launch.
bool mayBeHeld(const llvm::AllocaInst &variable);

/// The checks for the accesses in `blocks`. They leave a loop in which nothing
/// `disturbs` the runtime's answers, where the addresses allow. Adds the
/// computation of their bounds to the function.
llvm::SmallVector<Check>
planChecks(const Blocks &blocks, llvm::FunctionAnalysisManager &analyses,
           llvm::function_ref<bool(const llvm::Instruction &)> disturbs);

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_CHECKS_H
