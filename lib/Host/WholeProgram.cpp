#include "tornado/Host/WholeProgram.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace tornado {

static std::string bitcodeOf(const Module &module) {
  std::string code;
  raw_string_ostream stream(code);
  WriteBitcodeToFile(module, stream);
  return code;
}

static bool hasIdentity(const GlobalObject &object) {
  if (const auto *variable = dyn_cast<GlobalVariable>(&object))
    return !variable->isConstant();
  const auto *function = dyn_cast<Function>(&object);
  return function && function->hasAddressTaken();
}

void prepareForLink(Module &module, ArrayRef<std::string> options) {
  const std::string suffix =
      ".tornado." + utohexstr(xxh3_64bits(bitcodeOf(module)));
  for (GlobalObject &object : module.global_objects())
    if (object.hasLocalLinkage() && !object.hasComdat() &&
        !object.hasSection() && hasIdentity(object)) {
      object.setName(object.getName() + suffix);
      object.setLinkage(GlobalValue::ExternalLinkage);
      object.setVisibility(GlobalValue::HiddenVisibility);
    }
  const std::string code = bitcodeOf(module);
  embedBufferInModule(module, MemoryBufferRef(code, ""), codeSection);
  if (options.empty())
    return;
  const StringRef zero("", 1);
  const std::string words = join(options, zero) + zero.str();
  embedBufferInModule(module, MemoryBufferRef(words, ""), optionsSection);
  GlobalVariable *missing =
      module.getOrInsertGlobal("link_with_tornado_cc_and_whole_program",
                               Type::getInt8Ty(module.getContext()));
  missing->setVisibility(GlobalValue::HiddenVisibility);
  auto *reference =
      new GlobalVariable(module, missing->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, missing);
  appendToUsed(module, reference);
}

bool adopt(Module &empty, std::unique_ptr<Module> code) {
  for (const StringRef name :
       {"llvm.module.flags", "llvm.ident", "llvm.dbg.cu"})
    if (NamedMDNode *node = empty.getNamedMetadata(name))
      empty.eraseNamedMetadata(node);
  empty.setSourceFileName(code->getSourceFileName());
  return !Linker::linkModules(empty, std::move(code));
}

} // namespace tornado
