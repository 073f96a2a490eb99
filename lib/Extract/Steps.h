// The steps that turn a copy of a nest into a form that translates to MLIR.
//
// The copy is a function: host code, then one outermost loop, then host code.

#ifndef TORNADO_LIB_EXTRACT_STEPS_H
#define TORNADO_LIB_EXTRACT_STEPS_H

#include "Markers.h"
#include "tornado/Extract/Extract.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace tornado::extract {

/// Attributes of the copy's pointer parameters. An object is safe to read.
inline constexpr llvm::StringLiteral objectAttr = "tornado-object";
inline constexpr llvm::StringLiteral sizeAttr = "tornado-size";
inline constexpr llvm::StringLiteral scratchAttr = "tornado-scratch";

/// Says which parameter a lambda's closure points to at an offset.
inline std::string captureAttr(std::int64_t offset) {
  return "tornado-capture-" + std::to_string(offset);
}

/// Set on a nest's function if any of its loops wants the compiler to look for
/// a collision, and if any wants the launch to.
inline constexpr llvm::StringLiteral provedAttr = "tornado-proved",
                                     checkedAttr = "tornado-checked";

/// Set on a nest's function if it has atomics; if it is a search; and on any
/// function that has chosen the target of a call through a pointer.
inline constexpr llvm::StringLiteral atomicAttr = "tornado-atomic",
                                     searchAttr = "tornado-search",
                                     dispatchesAttr = "tornado-dispatches";

/// Set on the function of a thread-level task.
inline constexpr llvm::StringLiteral threadsAttr = "tornado-threads";

/// Set on the function of a follower that is a run of statements.
inline constexpr llvm::StringLiteral statementsAttr = "tornado-statements";

/// A search calls this function, which never returns, where it leaves its loop.
inline constexpr llvm::StringLiteral leaveName = "tornado.leave";

/// Set on a call that would recurse.
inline constexpr llvm::StringLiteral recursiveAttr = "tornado-recursive";

/// A copy's loops, valid until its control flow changes.
struct Loops {
  explicit Loops(llvm::Function &function);

  /// Whether a value is the same in every iteration of the outermost loop.
  /// Each iteration has its own local variables.
  bool isInvariant(const llvm::Value *value) const;

  /// The end of the host code before the loop.
  llvm::Instruction *prologueEnd() const {
    return outer->getLoopPreheader()->getTerminator();
  }

  llvm::DominatorTree dominators;
  llvm::LoopInfo info;
  /// Null if the loop cannot complete an iteration, and so is gone.
  llvm::Loop *outer = nullptr;
};

mlir::Location toLocation(mlir::MLIRContext *context,
                          const llvm::DebugLoc &location);

/// The user's name for a value, or an empty string.
std::string sourceName(const llvm::Value *value);
/// The name at a place in the source, or just before an operator there.
std::string nameNear(const llvm::DebugLoc &place);

/// The line of the `for` whose back edge this is.
llvm::DebugLoc loopLocation(const llvm::Instruction &backEdge);

/// Copies a loop into a new function and fills in `site`. Null, after a
/// diagnostic, when the loop has no test, or is a directive's and can be left
/// in another way.
llvm::Function *outline(llvm::Loop &loop, LoopSite &site,
                        mlir::MLIRContext *context);

/// Extracts a site's loop once more, starting at the block before it.
std::optional<ExtractedNest> extractAgain(const LoopSite &site,
                                          llvm::BasicBlock &lead,
                                          mlir::ModuleOp nests,
                                          const Sources &sources);

/// The functions of a module that are thread-level tasks, and not only their
/// helpers.
llvm::SmallVector<llvm::Function *> findThreadTasks(llvm::Module &module);

/// As `outline`, with a loop in which each iteration is a thread of the task.
llvm::Function *outlineThreads(llvm::Function &task, LoopSite &site);

struct Follower {
  llvm::BasicBlock *header;
  bool isStatements;
};

llvm::SmallVector<Follower> findFollowers(llvm::Module &module);

/// Fuses the products and sums that the host's function would.
void fuseAsHostDoes(llvm::Function &function, const llvm::Function &host);

/// Whether a device may round something in the loop differently, and the user
/// has not allowed that.
bool hasInexactMaths(const Loops &loops, const llvm::Function &host);

/// Has statements read each element that they do not write from whichever side
/// has it. It changes control flow.
void readWhereCurrent(Loops &loops);

/// Turns what the members of a KernelContext call into markers.
void lowerContextCalls(llvm::Function &function);

/// Whether a pointer is the start of the block with a task's local arrays.
bool isLocalBlock(const llvm::Value *pointer);

/// Reports what a thread-level task may not do, though a loop may.
llvm::LogicalResult checkThreads(Loops &loops, mlir::Location task);

/// Replaces the function by one that takes the globals it uses as parameters.
llvm::Function *passGlobals(llvm::Function *function, LoopSite &site);

/// Gives the header of each annotated loop its marker.
void markAnnotatedLoops(llvm::Function &function);

/// Inlines every call that it can, and turns paths that never return into
/// checks. Fails, after a diagnostic, beyond the size limit.
llvm::FailureOr<bool>
inlineCalls(llvm::Function &function,
            llvm::function_ref<llvm::Function *(llvm::CallBase &)> bodyOf,
            mlir::Location location);

/// One function, of the first one's type, in place of some that call each
/// other. It takes their blocks. `bodyOf` says which of them a call goes to, if
/// any.
llvm::Function *
flatten(llvm::ArrayRef<llvm::Function *> bodies,
        llvm::function_ref<llvm::Function *(llvm::CallBase &)> bodyOf);

/// A local variable with so many bytes for each unit of the launch's capacity.
llvm::AllocaInst *createGrowing(llvm::Function &function, std::uint64_t unit);
/// Zero for any other variable.
std::uint64_t unitOf(const llvm::AllocaInst &variable);

/// Turns variable-length arrays into calls of the library.
bool lowerVariableArrays(llvm::Function &function);

/// Gives the library what it asks for. Fails, after a diagnostic, if memory
/// plainly outlives its iteration.
llvm::FailureOr<bool> answerRequests(llvm::Function &function,
                                     mlir::Location loop);

/// Replaces a vector instruction of the host's by plain code, if it is known.
bool lowerHostInstruction(llvm::CallBase &call);

/// Folds some long doubles, or asks that a short loop with them be unrolled.
bool foldLongDoubles(llvm::Function &function);

/// Makes plain code of atomics, if that keeps the iterations independent.
bool dropAtomics(Loops &loops);
/// Turns the others into markers, and may change control flow.
llvm::LogicalResult expandAtomics(Loops &loops, mlir::Location loop);

/// Makes `omp atomic` and `omp critical` plain code. No other thread of the
/// program runs during a launch, and later passes find the shared results.
void dropExclusion(llvm::Function &function);

/// Gives OpenMP's questions the answers of one team, and of its first thread
/// where that only chooses memory. Returns whether it has done the latter.
bool answerThreadQueries(llvm::Function &function);

void unconstrainFloats(llvm::Function &function);

/// How a path that never returns ends the program.
struct End {
  /// Empty if the path is simply unreachable.
  std::string reason;
  Ending ending = Ending::Error;
  /// The status of an exit. May be null for the other endings.
  llvm::Value *status = nullptr;
  llvm::DebugLoc place = {};
};

/// The builder stands just before the path, and computes the status there.
End findEnd(llvm::BasicBlock *start, llvm::IRBuilderBase &builder);

/// Replaces each branch to code that cannot return by a check.
void convertTraps(llvm::Function &function);

/// The host runs the iteration that ends a search, and so any that would stop
/// the program. The loops inside a search run in order.
void leaveAtEveryTrap(llvm::Function &function);

/// Removes the instrumentation of sanitizers and coverage.
void stripInstrumentation(llvm::Function &function);

/// Makes ordinary arrays of the variable-length ones, if all sizes are known.
bool fixArraySizes(llvm::Function &function);

/// Names loaded pointers after the fields they come from.
void nameLoadedPointers(llvm::Function &function);

/// Moves invariant arithmetic out of loops.
bool hoistInvariants(Loops &loops, llvm::AAResults &aliases);

/// Has the stub read the scalars that the loop only reads.
bool hoistLoads(Loops &loops);

/// Turns scalars that the loop writes into local variables, which the stub
/// copies in and out.
bool promoteCells(Loops &loops);

/// Carries the members of a struct that is packed into an integer one by one.
bool splitPackedValues(Loops &loops);

/// Prepares for LLVM's unroller the short loops over an array member of a
/// struct that is carried.
bool requestUnrollingOverCopies(Loops &loops);

/// Keeps LLVM from reshaping reductions beyond recognition.
void shieldCarriedValues(Loops &loops);
/// A constant hinders no other step, so it can stay hidden until the end.
void unshield(llvm::Function &function, bool withConstants);

/// Gives each countable loop a fresh counter from zero.
bool countLoops(Loops &loops);

/// Whether a loop's test involves something that steps by a fixed amount.
bool testsInduction(const llvm::Loop &loop);

/// Makes each access go through one kind of pointer, by branching. Until
/// `final`, clean-up may still resolve a pointer that is loaded from a local.
bool splitPointerChoices(Loops &loops, bool final);

/// The parameter, host value or local variable that a pointer is derived from,
/// or null if it may come from data or from several of those.
llvm::Value *findRoot(llvm::Value *pointer, const Loops &loops);

/// That of a load, a store or an atomic.
llvm::Value *addressIn(llvm::Instruction &access);

/// Whether a pointer always comes from one root, or always from data.
bool hasOneOrigin(llvm::Value *pointer, const Loops &loops);

/// For an access with no root: the pointer in data that it is an offset from.
llvm::Value *findRow(llvm::Instruction &access, const Loops &loops);

/// Turns memcpy, memmove and memset into loads and stores. Those that involve a
/// local variable are left to SROA unless `all` is set.
bool expandMemoryIntrinsics(llvm::Function &function, bool all);

/// Turns intrinsics and casts that MLIR or a target lacks into arithmetic.
bool expandOperations(llvm::Function &function);

/// Turns divisions of more than 64 bits into loops. It must precede hoisting,
/// since the host code around a nest has no control flow.
bool expandWideDivisions(llvm::Function &function);

/// Computes integers of 65 to 128 bits in halves, leaving dead code behind.
void splitWideIntegers(llvm::Function &function);

/// The maths function that a call stands for, without its type suffix.
std::optional<llvm::StringRef> libmNameOf(const llvm::CallBase &call);
std::optional<llvm::StringRef> libmNameOf(const llvm::Function &callee);

void reportUnknownCount(mlir::Location loop);

/// Where a test that the loop does not change guards something that is refused,
/// leaves the loop to the host if the test lets that run.
bool requireRefusedCodeUnreached(Loops &loops);

/// Reports everything that the language refuses.
llvm::LogicalResult checkRefusals(Loops &loops, mlir::Location location);

/// Null, after a diagnostic, on anything that has no translation.
mlir::func::FuncOp translate(Loops &loops, mlir::ModuleOp module,
                             llvm::StringRef name, mlir::Location location);

} // namespace tornado::extract

#endif // TORNADO_LIB_EXTRACT_STEPS_H
