// Runs a second Clang, in this process, on text that the compiler wrote.

#include "Frontend.h"

#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tornado::frontend {

static thread_local bool compiling = false;

bool isCompilingSource() { return compiling; }

std::unique_ptr<llvm::Module> compileSource(StringRef source,
                                            llvm::Module &host) {
  const llvm::SaveAndRestore guard(compiling, true);
  const std::string triple = host.getTargetTriple().str();
  // The text's arithmetic must match the kernels', whatever the user's flags.
  const char *arguments[] = {"-triple",
                             triple.c_str(),
                             "-x",
                             "c++",
                             "-std=c++20",
                             "-O1",
                             "-disable-llvm-passes",
                             "-w",
                             "-fwrapv",
                             "-relaxed-aliasing",
                             "-ffp-contract=off",
                             "-mrelocation-model",
                             "pic",
                             "-pic-level",
                             "2",
                             "-funwind-tables=2",
                             "-fno-caret-diagnostics"};
  CompilerInstance compiler;
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics(new DiagnosticConsumer);
  if (!CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments,
                                          compiler.getDiagnostics()))
    return nullptr;
  compiler.getFrontendOpts().Inputs = {FrontendInputFile(
      llvm::MemoryBufferRef(source, "<tornado>"), InputKind(Language::CXX))};
  compiler.getCodeGenOpts().DiscardValueNames =
      host.getContext().shouldDiscardValueNames();

  EmitLLVMOnlyAction action(&host.getContext());
  std::unique_ptr<llvm::Module> module =
      compiler.ExecuteAction(action) ? action.takeModule() : nullptr;
  if (!module)
    return nullptr;
  for (const StringRef name : {"llvm.module.flags", "llvm.ident"})
    if (llvm::NamedMDNode *node = module->getNamedMetadata(name))
      module->eraseNamedMetadata(node);
  return module;
}

} // namespace tornado::frontend
