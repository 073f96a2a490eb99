#include "Definitions.h"

#include "Steps.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace tornado::extract {

/// It is compiled for the host's target, so that its calling conventions match
/// the user's calls, and inlined like any other callee.
static constexpr StringLiteral libraryText =
#include "tornado/MathsLibrary.text"
    "\n"
#include "tornado/TextLibrary.text"
    "\n"
#include "tornado/MemoryLibrary.text"
    ;

/// Before C++20, libstdc++ keeps many members of std::string to itself.
static constexpr StringLiteral stringsText = R"(#include <string>
template class std::allocator<char>;
template class std::basic_string<char>;)";

Definitions::Definitions(Module &host, const Sources &sources)
    : host(host), sources(sources) {
  for (const std::unique_ptr<Module> &file : sources.others)
    index(*file);
}

void Definitions::index(Module &file) {
  for (GlobalValue &value : file.global_values())
    if (auto *body = dyn_cast_or_null<Function>(value.getAliaseeObject());
        body && !body->isDeclaration() && !value.hasLocalLinkage() &&
        !value.isInterposable())
      exported.try_emplace(value.getName(), body);
}

SmallVector<Module *> Definitions::files() const {
  SmallVector<Module *> all{&host};
  for (const std::unique_ptr<Module> &file : sources.others)
    all.push_back(file.get());
  return all;
}

Function *Definitions::findElsewhere(Function &callee) {
  const StringRef name = callee.getName();
  if (Function *known = originals.lookup(&callee))
    return known;
  if (Function *known = exported.lookup(name))
    return known;
  if (isBuiltIn(callee))
    return nullptr;
  if (name.contains("St7__cxx1112basic_stringIc") ||
      name.starts_with("_ZNSaIcE")) {
    if (!strings && (strings = sources.compile(stringsText)))
      index(*strings);
    return exported.lookup(name);
  }
  library = library ? std::move(library) : sources.compile(libraryText);
  return library ? library->getFunction(("tornado_lib_" + name).str())
                 : nullptr;
}

Function *Definitions::of(Function &callee) {
  if (!callee.isDeclaration())
    return callee.isInterposable() ? nullptr : &callee;
  if (const auto known = copies.find(&callee); known != copies.end())
    return known->second;
  Function *original = findElsewhere(callee);
  if (!original)
    return copies[&callee] = nullptr;
  Function *copy = Function::Create(original->getFunctionType(),
                                    GlobalValue::ExternalLinkage,
                                    callee.getName() + ".copy", host);
  ValueToValueMapTy mapping;
  for (auto [from, to] : zip(original->args(), copy->args()))
    mapping[&from] = &to;
  SmallVector<ReturnInst *> returns;
  CloneFunctionInto(copy, original, mapping,
                    CloneFunctionChangeType::ClonedModule, returns, "", nullptr,
                    nullptr, this);
  importInitializers();
  return copies[&callee] = copy;
}

Function *Definitions::of(CallBase &call) {
  Function *callee = calleeOf(call);
  Function *body = callee ? of(*callee) : nullptr;
  return body && body->getFunctionType() == call.getFunctionType() ? body
                                                                   : nullptr;
}

Constant *Definitions::import(Constant *value) {
  ValueToValueMapTy mapping;
  Constant *own = MapValue(value, mapping, RF_None, nullptr, this);
  importInitializers();
  return own;
}

void Definitions::importInitializers() {
  while (!lackingInitializers.empty()) {
    GlobalVariable *foreign = lackingInitializers.pop_back_val();
    cast<GlobalVariable>(imported.lookup(foreign))
        ->setInitializer(import(foreign->getInitializer()));
  }
}

Value *Definitions::materialize(Value *value) {
  auto *foreign = dyn_cast<GlobalValue>(value);
  if (!foreign || foreign->getParent() == &host)
    return nullptr;
  if (auto *alias = dyn_cast<GlobalAlias>(foreign))
    foreign = alias->getAliaseeObject();
  GlobalValue *&own = imported[foreign];
  if (!own && isa<Function>(foreign))
    own = declare(*cast<Function>(foreign));
  else if (!own)
    own = declare(*cast<GlobalVariable>(foreign));
  return own;
}

/// A weak reference brings no member of an archive into the program.
Function *Definitions::declare(Function &foreign) {
  const bool isLocal =
      foreign.hasLocalLinkage() ||
      (foreign.getParent() == library.get() && !foreign.isDeclaration());
  Function *own = isLocal ? nullptr : host.getFunction(foreign.getName());
  if (!own) {
    own = Function::Create(foreign.getFunctionType(),
                           foreign.isIntrinsic()
                               ? GlobalValue::ExternalLinkage
                               : GlobalValue::ExternalWeakLinkage,
                           foreign.getName() + (isLocal ? ".local" : ""), host);
    own->setAttributes(foreign.getAttributes());
  }
  if (!foreign.isDeclaration() && !foreign.isInterposable())
    originals.try_emplace(own, &foreign);
  return own;
}

/// Only constants are still local to a file that --whole-program has built.
GlobalVariable *Definitions::declare(GlobalVariable &foreign) {
  const bool isLocal = foreign.hasLocalLinkage();
  if (GlobalVariable *known =
          isLocal ? nullptr : host.getNamedGlobal(foreign.getName()))
    return known;
  auto linkage = GlobalValue::ExternalWeakLinkage;
  if (isLocal || foreign.hasLinkOnceODRLinkage())
    linkage = foreign.getLinkage();
  auto *own = new GlobalVariable(
      host, foreign.getValueType(), foreign.isConstant(), linkage, nullptr,
      foreign.getName(), nullptr, foreign.getThreadLocalMode());
  own->setAlignment(foreign.getAlign());
  if (linkage != GlobalValue::ExternalWeakLinkage)
    lackingInitializers.push_back(&foreign);
  return own;
}

SmallVector<CallBase *> callsOf(Function &function) {
  SmallPtrSet<BasicBlock *, 32> returning;
  for (BasicBlock &block : function)
    if (isa<ReturnInst>(block.getTerminator()))
      returning.insert_range(inverse_depth_first(&block));
  SmallSetVector<BasicBlock *, 32> reached;
  reached.insert(&function.getEntryBlock());
  SmallVector<CallBase *> calls;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (Instruction &instruction : *reached[next])
      if (auto *call = dyn_cast<CallBase>(&instruction))
        calls.push_back(call);
    for (BasicBlock *block : successors(reached[next]))
      if (returning.contains(block) && !block->isEHPad())
        reached.insert(block);
  }
  return calls;
}

bool isBuiltIn(const Function &callee) {
  const StringRef name = callee.getName();
  return callee.isIntrinsic() || callee.doesNotReturn() || libmNameOf(callee) ||
         name.starts_with("tornado.") || name.starts_with("tornado_request_") ||
         name.starts_with("__kmpc_") || name.starts_with("omp_") ||
         is_contained(
             {"printf", "fprintf", "__printf_chk", "__fprintf_chk", "logl"},
             name);
}

} // namespace tornado::extract
