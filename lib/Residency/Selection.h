// Which functions are instrumented in place, and which are copied.

#ifndef TORNADO_LIB_RESIDENCY_SELECTION_H
#define TORNADO_LIB_RESIDENCY_SELECTION_H

#include "Effects.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Module.h"

namespace tornado::residency {

class Selection {
public:
  /// In a whole program, any exported function may be called by a time-step
  /// loop that was not written with a device in mind.
  Selection(llvm::Module &module, bool isWholeProgram);

  /// Like the free function, but a call of an entry is `Open`, and one that is
  /// not worth a copy is `Final`.
  Effect effectOf(const llvm::Instruction &instruction);

  /// The abi::Keep bits for an instruction with that effect, `Open` or worse.
  unsigned keptDuring(const llvm::Instruction &instruction,
                      Effect effect) const;

  /// Whether the device may hold more after the instruction than before.
  bool mayLaunch(const llvm::Instruction &instruction) const;
  bool mayLaunch(llvm::Function &function) const;
  /// Whether it is, or leads to, a launch that is in this module.
  bool launches(const llvm::Instruction &instruction) const;

  /// The copy of a `Visible` callee that checked code calls. A new one joins
  /// `pendingCopies`, to be instrumented.
  llvm::Function *copyOf(llvm::Function &callee);

  /// The functions that take the token, and can return with data held.
  llvm::SetVector<llvm::Function *> entries;
  /// The abi::Reach of each entry that leads anywhere.
  llvm::DenseMap<llvm::Function *, llvm::Constant *> reaches;
  llvm::SmallVector<llvm::Function *> pendingCopies;
  /// The module has a DataRegion, so data may be held after an unknown call.
  bool hasRegions;
  /// The entries that allocate private blocks.
  llvm::SetVector<llvm::Function *> owners;

private:
  bool isWorthCopying(llvm::Function &callee, bool keepsData);
  llvm::Constant *describeReach(llvm::Function &entry) const;

  llvm::SetVector<llvm::Function *> launching;
  llvm::SetVector<llvm::Function *> maybeLaunching;
  llvm::DenseMap<std::pair<llvm::Function *, unsigned>, bool> worthCopying;
  llvm::DenseMap<llvm::Function *, llvm::Function *> copies;
  std::int64_t copyBudget;
};

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_SELECTION_H
