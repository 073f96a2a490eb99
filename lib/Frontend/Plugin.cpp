// The plugin's action: it reads the flags, puts the compiler at the start of
// LLVM's pipeline, and the instrumentation of host code at its end.

#include "Frontend.h"
#include "tornado/Host/Host.h"
#include "tornado/Host/WholeProgram.h"
#include "tornado/Residency/Residency.h"
#include "tornado/Support/LoopMark.h"
#include "tornado/Support/ThreadLevel.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

#include <dlfcn.h>

using namespace clang;

namespace tornado::frontend {
namespace {

struct Settings {
  CompileOptions options;
  std::string output = "-";
  /// At a link: the bitcode to compile, and then that of the other files.
  std::vector<std::string> files;
};

void fail(CompilerInstance &compiler, const Twine &message) {
  compiler.getDiagnostics().Report(diag::err_fe_backend_plugin)
      << message.str();
}

/// The library lies beside the plugin.
decltype(&tornadoCompile) loadCompiler() {
  Dl_info plugin{};
  dladdr(reinterpret_cast<void *>(&loadCompiler), &plugin);
  SmallString<128> path = llvm::sys::path::parent_path(plugin.dli_fname);
  llvm::sys::path::append(path, TORNADO_COMPILER_LIBRARY);
  void *library = dlopen(path.c_str(), RTLD_LAZY);
  return library ? reinterpret_cast<decltype(&tornadoCompile)>(
                       dlsym(library, "tornadoCompile"))
                 : nullptr;
}

bool hasAnnotatedLoop(const llvm::Module &module) {
  return llvm::any_of(module, [](const llvm::Function &function) {
    return kernelContextOf(function) ||
           llvm::any_of(function, [](const llvm::BasicBlock &block) {
             return hasLoopMark(*block.getTerminator());
           });
  });
}

/// It may be the note of an OpenMP region.
bool hasAnnotation(const llvm::Module &module) {
  return llvm::any_of(module, [](const llvm::Function &function) {
    return function.getIntrinsicID() == llvm::Intrinsic::annotation;
  });
}

/// Whether the file is built for a tool that looks for faults, or counts the
/// lines that run. A check that only traps is a program's own hardening.
bool isInstrumented(const CompilerInstance &compiler) {
  const CodeGenOptions &codegen = compiler.getCodeGenOpts();
  const SanitizerMask tools =
      SanitizerKind::Address | SanitizerKind::HWAddress |
      SanitizerKind::Memory | SanitizerKind::Thread | SanitizerKind::Leak |
      SanitizerKind::Undefined | SanitizerKind::Integer | SanitizerKind::Fuzzer;
  return (compiler.getLangOpts().Sanitize.Mask & tools &
          ~codegen.SanitizeTrap.Mask) ||
         codegen.CoverageMapping || !codegen.CoverageNotesFile.empty() ||
         !codegen.CoverageDataFile.empty();
}

struct OffloadPass : llvm::PassInfoMixin<OffloadPass> {
  OffloadPass(CompilerInstance &compiler, Settings settings)
      : compiler(compiler), settings(std::move(settings)) {}

  static bool isRequired() { return true; }

  llvm::PreservedAnalyses run(llvm::Module &module,
                              llvm::ModuleAnalysisManager &) {
    Compilation compilation{
        module, settings.options, [&](StringRef source) {
          return compileSource(source, module, compiler.getHeaderSearchOpts());
        }};
    const bool isAtLink = !settings.files.empty();
    const bool hasLoops =
        isAtLink || hasAnnotatedLoop(module) ||
        (settings.options.openMPLoops && hasAnnotation(module));
    // Plain Clang discards them, and the compiler marks blocks by name.
    if (hasLoops || settings.options.wholeProgram)
      module.getContext().setDiscardValueNames(false);
    if (!isAtLink && (hasLoops || settings.options.wholeProgram))
      separateNumbers(module, compiler);
    if (!isAtLink && settings.options.wholeProgram &&
        settings.options.emit == Stage::Object)
      prepareForLink(module, hasLoops ? optionsForLink(compiler)
                                      : std::vector<std::string>());
    else if (hasLoops && (!isAtLink || readFiles(compilation)))
      offload(compilation);
    if (!settings.options.hostOnly)
      watchStatus(module, compiler.getLangOpts().MathErrno);
    emitDiagnostics(compiler, compilation.reports);
    if (settings.options.emit != Stage::Object &&
        !compiler.getDiagnostics().hasErrorOccurred())
      if (llvm::Error error =
              llvm::writeToOutput(settings.output, [&](raw_ostream &stream) {
                stream << compilation.emitted;
                return llvm::Error::success();
              }))
        fail(compiler, "cannot write " + toString(std::move(error)));
    return llvm::PreservedAnalyses::none();
  }

  bool readFiles(Compilation &compilation) {
    std::vector<std::unique_ptr<llvm::Module>> &all = compilation.others;
    for (const std::string &file : settings.files)
      if (llvm::SMDiagnostic problem; !all.emplace_back(
              parseIRFile(file, problem, compilation.host.getContext()))) {
        fail(compiler, "an object's code is damaged, so rebuild it: " +
                           problem.getMessage());
        return false;
      }
    const bool isAdopted = adopt(compilation.host, std::move(all.front()));
    all.erase(all.begin());
    return isAdopted;
  }

  void offload(Compilation &compilation) {
    if (const auto compile = loadCompiler())
      compile(compilation);
    else
      fail(compiler, Twine("cannot load the Tornado compiler: ") + dlerror());
  }

  CompilerInstance &compiler;
  Settings settings;
};

struct ResidencyPass : llvm::PassInfoMixin<ResidencyPass> {
  ResidencyPass(CompilerInstance &compiler, CompileOptions options)
      : compiler(compiler), options(std::move(options)) {}

  static bool isRequired() { return true; }

  llvm::PreservedAnalyses run(llvm::Module &module,
                              llvm::ModuleAnalysisManager &analyses) {
    auto &functions =
        analyses.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module)
            .getManager();
    emitDiagnostics(compiler, instrumentHostCode(module, functions, options));
    preferLaunchingCopies(module);
    return llvm::PreservedAnalyses::none();
  }

  CompilerInstance &compiler;
  CompileOptions options;
};

class Consumer : public ASTConsumer {
public:
  explicit Consumer(CompilerInstance &compiler) : compiler(compiler) {}

  /// Without optimisation Clang emits no body for the members of an extern
  /// template, such as std::string, unless they are always inlined. A loop has
  /// no use for streams.
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group) {
      auto *function = dyn_cast<FunctionDecl>(declaration);
      if (function && compiler.getCodeGenOpts().OptimizationLevel == 0 &&
          function->isInlined() &&
          function->getTemplateSpecializationKind() ==
              TSK_ExplicitInstantiationDeclaration &&
          isa<CXXMethodDecl>(function) &&
          !isa<CXXConstructorDecl, CXXDestructorDecl>(function) &&
          !function->hasAttr<NoInlineAttr>() &&
          !cast<CXXMethodDecl>(function)->getParent()->getName().contains(
              "stream"))
        function->addAttr(
            AlwaysInlineAttr::CreateImplicit(function->getASTContext()));
    }
    return true;
  }

  void HandleTranslationUnit(ASTContext &) override {
    using namespace clang::frontend;
    const bool generatesCode =
        llvm::is_contained({EmitAssembly, EmitBC, EmitLLVM, EmitLLVMOnly,
                            EmitCodeGenOnly, EmitObj},
                           compiler.getFrontendOpts().ProgramAction);
    if (!generatesCode || compiler.getDiagnostics().hasErrorOccurred())
      emitDiagnostics(compiler, {});
  }

private:
  CompilerInstance &compiler;
};

class Action : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &compiler,
                 const std::vector<std::string> &arguments) override {
    CompileOptions &options = settings.options;
    const bool namesBackend = llvm::is_contained(arguments, "opencl") ||
                              llvm::is_contained(arguments, "ptx");
    options.opencl = options.ptx = !namesBackend;
    for (const StringRef argument : arguments) {
      const auto [name, value] = argument.split('=');
      const auto stage = llvm::StringSwitch<Stage>(value)
                             .Case("extracted", Stage::Extracted)
                             .Case("mlir", Stage::Mlir)
                             .Case("opencl", Stage::OpenCL)
                             .Case("ptx", Stage::Ptx)
                             .Case("stub", Stage::Stub)
                             .Default(Stage::Object);
      if (argument == "opencl" || argument == "ptx")
        (argument == "ptx" ? options.ptx : options.opencl) = true;
      else if (argument == "strict-fp")
        options.strictFp = true;
      else if (argument == "openmp-loops")
        options.openMPLoops = true;
      else if (argument == "openacc-loops")
        options.openACCLoops = true;
      else if (argument == "stdpar")
        options.parallelAlgorithms = true;
      else if (argument == "whole-program")
        options.wholeProgram = true;
      else if (argument == "host-only")
        options.hostOnly = true;
      else if (name == "file")
        settings.files.emplace_back(value);
      else if (name == "cuda-arch")
        options.cudaArchitecture = value;
      else if (name == "output")
        settings.output = value;
      else if (name == "emit" && stage != Stage::Object)
        options.emit = stage;
      else
        compiler.getDiagnostics().Report(diag::err_fe_backend_plugin)
            << ("the Tornado plugin has no option '" + argument + "'").str();
    }
    return !isCompilingSource();
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef) override {
    const CompileOptions &options = settings.options;
    if (options.openMPLoops && compiler.getLangOpts().OpenMP)
      takeOpenMP(compiler);
    if (options.openACCLoops)
      takeOpenACC(compiler);
    if (options.openMPLoops || options.openACCLoops)
      dropRepeatedDiagnostics(compiler);
    CodeGenOptions &codegen = compiler.getCodeGenOpts();
    if (options.wholeProgram && codegen.PrepareForLTO)
      fail(compiler, "--whole-program cannot be combined with -flto");
    settings.options.fastMath =
        compiler.getLangOpts().FastMath || compiler.getLangOpts().ApproxFunc;
    settings.options.remarks =
        codegen.OptimizationRemark.patternMatches("tornado");
    settings.options.missedRemarks =
        codegen.OptimizationRemarkMissed.patternMatches("tornado");
    settings.options.isInstrumented = isInstrumented(compiler);
    settings.options.lineTables =
        codegen.getDebugInfo() > llvm::codegenoptions::LocTrackingOnly;
    // Messages need lines. This adds nothing to the object file.
    if (codegen.getDebugInfo() == llvm::codegenoptions::NoDebugInfo)
      codegen.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    // Lifetime markers say which variables belong to one iteration. Without
    // optimisation, only this option makes Clang emit them.
    if (!compiler.getLangOpts().Sanitize.has(SanitizerKind::Address))
      codegen.SanitizeAddressUseAfterScope = true;
    // The later steps of -save-temps start from IR, where no plugin runs.
    if (!codegen.SaveTempsFilePrefix.empty())
      codegen.DisableLLVMPasses = false;
    codegen.PassBuilderCallbacks.emplace_back(
        [&compiler, settings = settings](llvm::PassBuilder &builder) {
          builder.registerPipelineStartEPCallback(
              [&compiler, settings](llvm::ModulePassManager &passes,
                                    llvm::OptimizationLevel) {
                passes.addPass(OffloadPass(compiler, settings));
              });
          builder.registerOptimizerLastEPCallback(
              [&compiler, settings](llvm::ModulePassManager &passes,
                                    llvm::OptimizationLevel,
                                    llvm::ThinOrFullLTOPhase) {
                if (!settings.options.hostOnly)
                  passes.addPass(ResidencyPass(compiler, settings.options));
              });
        });
    return std::make_unique<Consumer>(compiler);
  }

  Settings settings;
};

const FrontendPluginRegistry::Add<Action>
    registration("tornado", "runs annotated loops on a device");

} // namespace
} // namespace tornado::frontend
