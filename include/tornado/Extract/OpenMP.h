// What lets an OpenMP loop stay with OpenMP when it cannot be offloaded.

#ifndef TORNADO_EXTRACT_OPENMP_H
#define TORNADO_EXTRACT_OPENMP_H

#include "tornado/Extract/Extract.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/BitVector.h"

namespace tornado {

/// While it exists, the first error about an OpenMP loop becomes a warning that
/// the loop stays on the host, and later ones are dropped.
class Leniency {
public:
  Leniency(LoopMark mark, mlir::Location loop);

  /// Whether there has been such an error.
  bool hasRefused = false;

private:
  mlir::ScopedDiagnosticHandler handler;
};

/// The branches in a module between an OpenMP loop and its marked twin.
class OpenMPChoices {
public:
  explicit OpenMPChoices(llvm::Module &module);

  std::size_t size() const { return branches.size(); }

  /// Keeps the twins whose bits are set, and the other originals. Call it once.
  void settle(const llvm::BitVector &keepsTwin);

  /// The twins that these nests hold.
  llvm::BitVector twinsIn(llvm::ArrayRef<ExtractedNest> nests) const;

private:
  void findOwners(llvm::Function &function, unsigned firstBranch);

  llvm::Module &module;
  llvm::SmallVector<llvm::BranchInst *> branches;
  /// For each, the header of the outermost marked loop that holds its twin.
  llvm::SmallVector<const llvm::BasicBlock *> owners;
};

} // namespace tornado

#endif // TORNADO_EXTRACT_OPENMP_H
