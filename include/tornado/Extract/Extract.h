// Finds the annotated nests in Clang's output and translates each to MLIR.

#ifndef TORNADO_EXTRACT_EXTRACT_H
#define TORNADO_EXTRACT_EXTRACT_H

#include "tornado/Dialect/Tornado.h"
#include "tornado/Support/LoopMark.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugLoc.h"
#include "llvm/IR/Module.h"

namespace tornado {

/// On a nest's function: the instantiation of a template that the loop is in.
inline constexpr llvm::StringLiteral instanceAttrName = "tornado.instance";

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

  LoopMark mark;
  /// If there is one, it is a thread-level task, which the site stands for.
  /// There are then no blocks.
  llvm::Function *task = nullptr;
  /// The loop's header, or a block before it whose code the stub does too.
  llvm::BasicBlock *header = nullptr;
  /// The block that tests the condition, and where it goes when that fails.
  llvm::BasicBlock *test = nullptr;
  llvm::BasicBlock *exit = nullptr;
  llvm::SmallVector<llvm::BasicBlock *> latches;
  llvm::DebugLoc location;
  /// If there is one, the loop stays on the host when this is not zero.
  llvm::Value *inOrder = nullptr;
  /// If there is one, it is a flag that has OpenMP's threads run the loop once
  /// control has skipped it.
  llvm::Value *wantsThreads = nullptr;
  /// It can be left early. Its stub runs only iterations that do not leave, and
  /// the original loop goes on from there.
  bool isSearch = false;
  /// One for each parameter of the nest's function.
  llvm::SmallVector<Input> inputs;
};

struct ExtractedNest {
  LoopSite site;
  mlir::func::FuncOp function;
};

/// Compiles C++ text for the host module's target. Null on failure.
using CompileSource =
    llvm::function_ref<std::unique_ptr<llvm::Module>(llvm::StringRef)>;

/// Where the bodies of callees come from, if the host module lacks them.
struct Sources {
  CompileSource compile;
  /// The program's other files.
  llvm::ArrayRef<std::unique_ptr<llvm::Module>> others;
};

/// Adds a function to `nests` for each outermost annotated loop that `known`
/// lacks. A loop that cannot be translated gets diagnostics instead. The host
/// code is unchanged.
llvm::SmallVector<ExtractedNest>
extractNests(llvm::Module &host, mlir::ModuleOp nests, const Sources &sources,
             llvm::ArrayRef<ExtractedNest> known = {});

/// Likewise for each thread-level task.
llvm::SmallVector<ExtractedNest> extractThreadTasks(llvm::Module &host,
                                                    mlir::ModuleOp nests,
                                                    const Sources &sources);

/// Likewise, with no diagnostics, for the plain host code between launches that
/// may follow its data to the device. It may change the host code's blocks.
llvm::SmallVector<ExtractedNest> extractFollowers(llvm::Module &host,
                                                  mlir::ModuleOp nests,
                                                  const Sources &sources);

/// Replaces the body of a thread-level task by the call of its stub.
void callInstead(const LoopSite &site, llvm::Function &stub);

/// On the back edge of a loop that has lost its mark, after a warning.
inline constexpr llvm::StringLiteral refusedKind = "tornado.refused";

/// Takes the marks from the outermost loops that are not among `nests`. Returns
/// whether that uncovers others.
bool unmarkRefused(llvm::Module &host, llvm::ArrayRef<ExtractedNest> nests);

/// The mark of a loop, if it has one.
std::optional<LoopMark> markOf(const llvm::Loop &loop);

} // namespace tornado

#endif // TORNADO_EXTRACT_EXTRACT_H
