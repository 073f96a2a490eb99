// Each file that uses an inline function or a template has a weak copy of it,
// and the linker keeps the first, which may be from a compiler that ignores the
// attribute. So a copy that launches is made strong, in a group of its own that
// keeps it apart from those and merges it with its like.

#include "tornado/Host/Host.h"
#include "tornado/Version.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace tornado {

/// Another compiler may have inlined its copy of a callee into a caller.
static SetVector<Function *> findLaunchers(Module &module) {
  SetVector<Function *> launchers;
  if (Function *launch = module.getFunction(TORNADO_SYMBOL(tornado_launch)))
    launchers.insert(launch);
  for (std::size_t next = 0; next < launchers.size(); ++next)
    for (User *user : launchers[next]->users())
      if (auto *instruction = dyn_cast<Instruction>(user))
        launchers.insert(instruction->getFunction());
  return launchers;
}

/// In a shared library, the program's copy would take the calls.
static void bindCallsLocally(Function &function) {
  auto *own = GlobalAlias::create(GlobalValue::ExternalLinkage,
                                  function.getName() + ".tornado", &function);
  own->setVisibility(GlobalValue::HiddenVisibility);
  function.replaceUsesWithIf(own, [](Use &use) {
    auto *call = dyn_cast<CallBase>(use.getUser());
    return call && call->isCallee(&use);
  });
}

void preferLaunchingCopies(Module &module) {
  auto isMerged = [](const GlobalValue &value) {
    return value.hasLinkOnceODRLinkage() || value.hasWeakODRLinkage();
  };
  SetVector<Comdat *> groups;
  for (Function *function : findLaunchers(module))
    if (isMerged(*function) && function->hasComdat())
      groups.insert(function->getComdat());
  for (GlobalAlias &alias : module.aliases())
    if (isMerged(alias) &&
        groups.contains(const_cast<Comdat *>(alias.getComdat())))
      alias.setLinkage(GlobalValue::ExternalLinkage);
  for (Comdat *group : groups) {
    Comdat *own =
        module.getOrInsertComdat((group->getName() + ".tornado").str());
    for (GlobalObject *member : to_vector(group->getUsers())) {
      member->setComdat(own);
      auto *function = dyn_cast<Function>(member);
      if (!function || !isMerged(*function))
        continue;
      function->setLinkage(GlobalValue::ExternalLinkage);
      bindCallsLocally(*function);
    }
  }
}

} // namespace tornado
