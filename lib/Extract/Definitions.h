// Finds the body of a callee: in the host module, in the library that stands in
// for the C and C++ libraries, or in the program's other files.

#ifndef TORNADO_LIB_EXTRACT_DEFINITIONS_H
#define TORNADO_LIB_EXTRACT_DEFINITIONS_H

#include "tornado/Extract/Extract.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

namespace tornado::extract {

class Definitions final : llvm::ValueMaterializer {
public:
  Definitions(llvm::Module &host, const Sources &sources);

  /// A function of the host module with the callee's body, or null.
  llvm::Function *of(llvm::Function &callee);
  llvm::Function *of(llvm::CallBase &call);

  /// The host module and the program's others.
  llvm::SmallVector<llvm::Module *> files() const;

  /// What the host module calls a value of any of them.
  llvm::Constant *import(llvm::Constant *value);

private:
  llvm::Value *materialize(llvm::Value *value) override;
  llvm::Function *declare(llvm::Function &foreign);
  llvm::GlobalVariable *declare(llvm::GlobalVariable &foreign);
  void importInitializers();
  void index(llvm::Module &file);
  llvm::Function *findElsewhere(llvm::Function &callee);

  llvm::Module &host;
  const Sources &sources;
  std::unique_ptr<llvm::Module> library, strings;
  llvm::StringMap<llvm::Function *> exported;
  /// By the host module's declaration: the body in another module, and its
  /// copy.
  llvm::DenseMap<llvm::Function *, llvm::Function *> originals, copies;
  llvm::DenseMap<llvm::GlobalValue *, llvm::GlobalValue *> imported;
  llvm::SmallVector<llvm::GlobalVariable *> lackingInitializers;
};

/// The calls on the paths by which a function returns.
llvm::SmallVector<llvm::CallBase *> callsOf(llvm::Function &function);

/// Null for a call through a pointer, and for inline assembly.
inline llvm::Function *calleeOf(const llvm::CallBase &call) {
  return llvm::dyn_cast<llvm::Function>(
      call.getCalledOperand()->stripPointerCastsAndAliases());
}

/// Whether a function needs no body, since later steps know what it means.
bool isBuiltIn(const llvm::Function &callee);

} // namespace tornado::extract

#endif // TORNADO_LIB_EXTRACT_DEFINITIONS_H
