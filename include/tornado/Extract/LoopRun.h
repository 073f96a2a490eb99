// Puts the call of a launch stub into the host code.

#ifndef TORNADO_EXTRACT_LOOPRUN_H
#define TORNADO_EXTRACT_LOOPRUN_H

#include "tornado/Extract/Extract.h"

namespace tornado {

/// One loop, or several with nothing between them but the starts and ends of
/// variables, and stores of constants to those.
class LoopRun {
public:
  explicit LoopRun(const LoopSite &first) { add(first, {}); }

  /// False if the site does not follow the last one so, or needs a variable
  /// that the run changes.
  bool extend(const LoopSite &site);

  /// Makes the host code call `stub`, with each numbered input, before the
  /// first loop, and skip them all when it returns true. Of several stubs for
  /// one loop, the one that is added first is tried first.
  void callStub(llvm::Function &stub);

  /// For each site and each of its inputs, a number. Equal values share one.
  llvm::SmallVector<llvm::SmallVector<unsigned>> numbers;

private:
  struct Input {
    LoopSite::Input source;
    /// What the code between the loops has stored in the variable.
    llvm::Value *known;
    unsigned site;
  };

  void add(const LoopSite &site, llvm::SmallVector<llvm::Instruction *> lead);

  llvm::SmallVector<const LoopSite *> sites;
  /// What comes before each site, since the last.
  llvm::SmallVector<llvm::SmallVector<llvm::Instruction *>> leads;
  llvm::SmallVector<Input> inputs;
};

} // namespace tornado

#endif // TORNADO_EXTRACT_LOOPRUN_H
