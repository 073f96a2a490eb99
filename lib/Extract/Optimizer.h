// The passes of LLVM's that extraction runs.

#ifndef TORNADO_LIB_EXTRACT_OPTIMIZER_H
#define TORNADO_LIB_EXTRACT_OPTIMIZER_H

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Passes/PassBuilder.h"

namespace tornado::extract {

// Loops are never rotated, and GVN inserts no phis of its own: both would hide
// the shapes of counters and reductions.
#define TORNADO_SIMPLIFY_CFG "simplifycfg<keep-loops;no-switch-range-to-icmp>,"

/// Keeps the types and field structure that the steps look at.
inline constexpr llvm::StringLiteral gentleCleanup =
    "lower-expect,sroa<modify-cfg>,lower-constant-intrinsics,"
    "scalarizer<load-store>,early-cse<memssa>," TORNADO_SIMPLIFY_CFG
    "sroa<modify-cfg>,early-cse<memssa>,adce,loop-simplify";

inline constexpr llvm::StringLiteral thoroughCleanup =
    "instcombine<no-verify-fixpoint>,jump-threading," TORNADO_SIMPLIFY_CFG
    "gvn<no-pre;no-memdep>,sroa<modify-cfg>,scalarizer<load-store>,"
    "instcombine<no-verify-fixpoint>,adce," TORNADO_SIMPLIFY_CFG
    "loop-simplify";

/// Leaves only two-way branches, and no work for the steps.
inline constexpr llvm::StringLiteral finalCleanup =
    "scalarizer<load-store>,early-cse<memssa>,adce,lower-switch,"
    "loop-simplify";

/// fix-irreducible gives a phi the wrong value when one block branches to two
/// entries of a cycle, so each edge first gets a block of its own.
inline constexpr llvm::StringLiteral makeReducible =
    "break-crit-edges,fix-irreducible,lower-switch,loop-simplify";

/// Runs LLVM's passes, with no target, so that kernels do not depend on the
/// host's instruction set or optimisation level.
class Optimizer {
public:
  Optimizer() {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
  }

  void run(llvm::Function &function, llvm::StringRef pipeline) {
    llvm::FunctionPassManager passes;
    cantFail(builder.parsePassPipeline(passes, pipeline));
    functions.clear();
    passes.run(function, functions);
  }

  llvm::AAResults &aliases(llvm::Function &function) {
    functions.clear();
    return functions.getResult<llvm::AAManager>(function);
  }

private:
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder;
};

} // namespace tornado::extract

#endif // TORNADO_LIB_EXTRACT_OPTIMIZER_H
