// Runs a second Clang: in this process, on text that the compiler wrote, or at
// the link.

#include "Frontend.h"

#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tornado::frontend {

static thread_local bool compiling = false;

bool isCompilingSource() { return compiling; }

std::unique_ptr<llvm::Module>
compileSource(StringRef source, llvm::Module &host,
              const HeaderSearchOptions &headers) {
  const llvm::SaveAndRestore guard(compiling, true);
  const std::string triple = host.getTargetTriple().str();
  // The text's arithmetic must match the kernels', whatever the user's flags.
  std::vector<const char *> arguments{"-triple",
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
  const bool usesHeaders = source.starts_with("#include");
  if (usesHeaders)
    arguments.insert(arguments.end(), {"-fgnuc-version=4.2.1", "-fexceptions",
                                       "-fcxx-exceptions"});
  CompilerInstance compiler;
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics(new DiagnosticConsumer);
  if (!CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments,
                                          compiler.getDiagnostics()))
    return nullptr;
  if (usesHeaders)
    compiler.getHeaderSearchOpts() = headers;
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

std::vector<std::string> optionsForLink(CompilerInstance &compiler) {
  CompilerInvocation again(compiler.getInvocation());
  FrontendOptions &frontend = again.getFrontendOpts();
  frontend.Inputs = {FrontendInputFile("/dev/null", frontend.DashX)};
  frontend.ProgramAction = clang::frontend::EmitObj;
  frontend.OutputFile.clear();
  frontend.Plugins.clear();
  again.getPreprocessorOpts().Includes.clear();
  again.getPreprocessorOpts().MacroIncludes.clear();
  again.getPreprocessorOpts().ImplicitPCHInclude.clear();
  again.getDependencyOutputOpts() = {};
  again.getDiagnosticOpts().DiagnosticSerializationFile.clear();
  again.getDiagnosticOpts().Warnings.emplace_back("no-empty-translation-unit");
  return again.getCC1CommandLine();
}

} // namespace tornado::frontend
