#include "Frontend.h"

#include "clang/Lex/Preprocessor.h"
#include "llvm/IR/InstIterator.h"

using namespace clang;

namespace tornado::frontend {

void separateNumbers(llvm::Module &module, CompilerInstance &compiler) {
  const IdentifierTable &identifiers =
      compiler.getPreprocessor().getIdentifierTable();
  auto separate = [&](llvm::Value &value) {
    const StringRef name = value.getName();
    StringRef stem = name;
    while (!stem.empty() && llvm::isDigit(stem.back()) &&
           identifiers.find(stem) == identifiers.end())
      stem = stem.drop_back();
    if (stem != name && !name.contains('.') &&
        identifiers.find(stem) != identifiers.end())
      value.setName((stem + "." + name.drop_front(stem.size())).str());
  };
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (isa<llvm::AllocaInst, llvm::GetElementPtrInst>(instruction))
        separate(instruction);
}

} // namespace tornado::frontend
