#include "Inliner.h"

#include "Steps.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace tornado::extract {

Inliner::Functions Inliner::reach(Function &start, bool throughPointers,
                                  const Functions &avoided) {
  Functions reached;
  auto follow = [&](Function *function) {
    const auto [known, isNew] = callees[throughPointers].try_emplace(function);
    if (isNew)
      for (CallBase *call : callsOf(*function))
        if (Function *body = throughPointers && call->isIndirectCall()
                                 ? dispatchers.of(*call)
                                 : definitions.of(*call))
          known->second.insert(body);
    for (Function *callee : known->second)
      if (!avoided.contains(callee))
        reached.insert(callee);
  };
  follow(&start);
  for (std::size_t next = 0; next < reached.size(); ++next)
    follow(reached[next]);
  return reached;
}

/// A pointer is followed only once clean-up has failed to say what it is.
Function *Inliner::withoutRecursion(Function &body, mlir::Location loop) {
  if (Function *known = plain.lookup(&body))
    return known;
  if (!reach(body, body.hasFnAttribute(dispatchesAttr)).contains(&body))
    return plain[&body] = &body;
  Cycle cycle;
  cycle.kept.insert(&body);
  for (Function *other : reach(body, true))
    if (reach(*other, true).contains(&body)) {
      cycle.all.insert(other);
      if (reach(*other, true, cycle.kept).contains(other))
        cycle.kept.insert(other);
    }
  DenseMap<Function *, Function *> copyOf;
  SmallVector<Function *> copies;
  for (Function *member : cycle.kept) {
    ValueToValueMapTy mapping;
    copies.push_back(copyOf[member] = CloneFunction(member, mapping));
    if (failed(run(*copies.back(), loop, cycle)))
      return nullptr;
    optimizer.run(*copies.back(), "instcombine<no-verify-fixpoint>,adce");
  }
  Function *flat = flatten(copies, [&](CallBase &call) {
    return copyOf.lookup(definitions.of(call));
  });
  if (any_of(copies, [](Function *copy) {
        return copy->hasFnAttribute(dispatchesAttr);
      }))
    flat->addFnAttr(dispatchesAttr);
  for (Function *copy : copies)
    copy->eraseFromParent();
  return plain[flat] = plain[&body] = flat;
}

/// Cleaning up can turn a call through a pointer into a direct call.
LogicalResult Inliner::run(Function &function, mlir::Location loop,
                           const Cycle &cycle) {
  bool hasFailed = false;
  auto bodyOf = [&](CallBase &call) -> Function * {
    Function *body = hasFailed ? nullptr : definitions.of(call);
    if (!body || cycle.all.contains(body))
      return cycle.kept.contains(body) ? nullptr : body;
    body = withoutRecursion(*body, loop);
    hasFailed = !body;
    return body;
  };
  for (bool first = true;; first = false) {
    const FailureOr<bool> inlined = inlineCalls(function, bodyOf, loop);
    if (failed(inlined) || hasFailed)
      return failure();
    noteSlots(function);
    if (!first && !inlined.value_or(false) && !fixArraySizes(function) &&
        !lowerVariableArrays(function) && !dispatchers.redirectCalls(function))
      return success();
    optimizer.run(function, "sroa<modify-cfg>");
    nameLoadedPointers(function);
    optimizer.run(function, gentleCleanup);
  }
}

} // namespace tornado::extract
