// Finds the annotated nests in Clang's output and translates each to MLIR.

#ifndef TORNADO_EXTRACT_EXTRACT_H
#define TORNADO_EXTRACT_EXTRACT_H

#include "tornado/Dialect/Tornado.h"
#include "tornado/Extract/LoopMark.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/IR/DebugLoc.h"
#include "llvm/IR/Module.h"

namespace tornado {

/// An annotated loop in the host code, which stays there as the fallback.
struct LoopSite {
  enum class Passing : std::uint8_t {
    /// The value itself.
    Direct,
    /// What a scalar local variable holds.
    Content,
    /// The address of a copy of a scalar local, which is copied back. The
    /// variable's own address never escapes, so it can stay in a register.
    Copy,
  };
  struct Input {
    llvm::Value *value;
    Passing passing;
  };

  LoopMark mark = LoopMark::Attribute;
  llvm::BasicBlock *header = nullptr;
  /// The block that tests the condition, and where it goes when that fails.
  llvm::BasicBlock *test = nullptr;
  llvm::BasicBlock *exit = nullptr;
  llvm::SmallVector<llvm::BasicBlock *> entries;
  llvm::DebugLoc location;
  /// One for each parameter of the nest's function.
  llvm::SmallVector<Input> inputs;
};

struct ExtractedNest {
  LoopSite site;
  mlir::func::FuncOp function;
};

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

/// Compiles C++ text for the host module's target. Null on failure.
using CompileSource =
    llvm::function_ref<std::unique_ptr<llvm::Module>(llvm::StringRef)>;

/// Adds a function to `nests` for each outermost annotated loop. A loop that
/// cannot be translated gets diagnostics instead. The host code is unchanged.
llvm::SmallVector<ExtractedNest>
extractNests(llvm::Module &host, mlir::ModuleOp nests, CompileSource compile);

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

#endif // TORNADO_EXTRACT_EXTRACT_H
