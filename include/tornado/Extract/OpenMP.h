// What lets an OpenMP loop stay with OpenMP when it cannot be offloaded.

#ifndef TORNADO_EXTRACT_OPENMP_H
#define TORNADO_EXTRACT_OPENMP_H

#include "tornado/Extract/Extract.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace tornado {

/// Empty unless the value is an annotation.
llvm::StringRef annotationText(const llvm::Value *value);
/// Empty unless it calls a function whose body is elsewhere.
llvm::StringRef calleeNameOf(const llvm::Instruction &instruction);
/// Whether Clang has made the function from an OpenMP region.
bool isOutlined(const llvm::Function &function);

/// On the branch that takes a twin if the team has one thread, and on its test.
inline constexpr llvm::StringLiteral teamChoiceKind = "tornado.team";

/// While it exists, the first error about a directive's or an algorithm's loop
/// becomes a warning that the loop stays on the host, and later ones are
/// dropped. A follower's diagnostics are all dropped.
class Leniency {
public:
  Leniency(LoopMark mark, mlir::Location loop);

  /// Whether there has been such an error.
  bool hasRefused = false;

private:
  mlir::ScopedDiagnosticHandler handler;
};

/// An OpenMP loop's own code, kept for when its twin's stub declines. It waits
/// outside its function, where it would make every variable look shared.
class ThreadedLoop {
public:
  /// Takes the second successor's blocks out of a choice, if they are simple.
  static std::optional<ThreadedLoop> setAside(llvm::BranchInst &choice);

  /// Calls it where the twin's statement ends, under a flag, which it returns.
  llvm::Value *connect() const;

private:
  llvm::Function *function = nullptr;
  llvm::SmallVector<llvm::Value *> arguments;
  llvm::BasicBlock *join = nullptr;
  llvm::DebugLoc location;
};

/// The branches in a module between an OpenMP loop and its marked twin.
class OpenMPChoices {
public:
  explicit OpenMPChoices(llvm::Module &module);

  /// The same choices in a clone of the module.
  OpenMPChoices in(llvm::Module &clone, llvm::ValueToValueMapTy &copies) const;

  std::size_t size() const { return branches.size(); }

  /// Keeps the twins whose bits are set, and the other originals. Call it once.
  void settle(const llvm::BitVector &keepsTwin, bool keepsThreads);

  /// Gives a site its `wantsThreads`. It changes the host code.
  void connectThreads(LoopSite &site) const;

  /// The twins that these nests hold.
  llvm::BitVector twinsIn(llvm::ArrayRef<ExtractedNest> nests) const;

  /// Reports an error if an analysed nest writes what OpenMP would have copied
  /// for each thread.
  void checkCopies(const ExtractedNest &nest) const;

  /// The host's condition for running a site's loop in order. May be null.
  llvm::Value *orderOf(const LoopSite &site) const;

private:
  struct Note {
    OpenMPNote kind;
    unsigned choice;
    llvm::WeakVH value;
  };

  bool isPlainTwin(unsigned index) const;
  void findOwners(llvm::Function &function, unsigned firstBranch);
  void takeNotes(llvm::Function &function, unsigned firstBranch,
                 const llvm::DominatorTree &dominators,
                 const llvm::LoopInfo &loops);

  llvm::Module &module;
  llvm::SmallVector<llvm::BranchInst *> branches;
  /// For each, the header of the outermost marked loop that holds its twin.
  llvm::SmallVector<const llvm::BasicBlock *> owners;
  llvm::SmallVector<Note> notes;
  /// By the header of the twin's loop.
  llvm::DenseMap<const llvm::BasicBlock *, ThreadedLoop> threaded;
};

/// The `parallel`, `target` and `teams` regions of a module. One thread runs a
/// region whose loops are all offloaded, so that their data can stay.
class OpenMPRegions {
public:
  /// Removes their notes.
  explicit OpenMPRegions(llvm::Module &module);

  /// Warns of those that stay on the host. Only offloaded loops may have marks.
  void decide(mlir::MLIRContext *context);

  /// Changes the host code. False if its helpers do not compile.
  bool rewrite(CompileSource compile, bool isInstrumented);

private:
  enum class Runner : std::uint8_t {
    Threads,
    OneThread,
    /// One thread plays each member of the team in turn.
    Turns,
  };
  struct Region {
    llvm::WeakVH function;
    bool hasThreads;
    Runner runner = Runner::Threads;
  };

  llvm::Module &module;
  llvm::SmallVector<Region> regions;
};

} // namespace tornado

#endif // TORNADO_EXTRACT_OPENMP_H
