#include "Relays.h"

#include "tornado/Extract/OpenMP.h"
#include "tornado/Extract/Relay.h"
#include "tornado/Target/Targets.h"
#include "tornado/Transforms/Normalize/Relay.h"

#include "llvm/IR/Instructions.h"

using namespace mlir;

namespace tornado {

/// A directive's loop may have other ways round its stub.
static bool isPlain(const LoopSite &site) {
  return site.mark.model == Model::Attribute && !site.isSearch;
}

bool Relays::connect(ExtractedNest &first, ExtractedNest &second) {
  if (!isPlain(first.site) || !isPlain(second.site))
    return false;
  const SmallVector<Fold> folds = findFolds(first.function);
  SmallVector<llvm::AllocaInst *> variables;
  for (const Fold &fold : folds) {
    const LoopSite::Input &input = first.site.inputs[fold.parameter];
    if (input.passing != LoopSite::Passing::Copy)
      return false;
    variables.push_back(cast<llvm::AllocaInst>(input.value));
  }
  if (variables.empty())
    return false;

  // The user has heard all about this loop already.
  const Leniency silence({Model::Follower}, second.function.getLoc());
  std::optional<ExtractedNest> taker =
      extractWithLead(first.site, second.site, variables, module, sources);
  if (!taker)
    return false;
  analyze(taker->function);
  const auto numbers =
      llvm::map_to_vector(variables, [&](llvm::Value *variable) -> unsigned {
        const ArrayRef<LoopSite::Input> inputs = taker->site.inputs;
        return llvm::find_if(inputs,
                             [&](const LoopSite::Input &input) {
                               return input.value == variable;
                             }) -
               inputs.begin();
      });
  if (silence.hasRefused || !takeRelayed(taker->function, folds, numbers)) {
    taker->function.erase();
    return false;
  }
  taker->function.setName(second.function.getName());
  taker->function->moveBefore(second.function);
  std::exchange(second, std::move(*taker)).function.erase();

  SmallVector<Completion> completions;
  for (auto [fold, variable] : llvm::zip(folds, variables)) {
    const OwningOpRef<func::FuncOp> completion = buildCompletion(fold);
    code += printCompletion(*completion);
    symbols.push_back(stubSymbol(*completion));
    completions.push_back({variable, symbols.back()});
  }
  offerRelay(first.function);
  passToken(first.site, second.site, completions);
  return true;
}

} // namespace tornado
