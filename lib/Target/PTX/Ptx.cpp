// Takes kernels from the `nvvm` dialect through LLVM to PTX text.

#include "Lowering.h"
#include "tornado/Target/Targets.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace tornado {
namespace {

constexpr StringLiteral tripleName = "nvptx64-nvidia-cuda";

/// The oldest with atomic addition of doubles. Newer drivers recompile it.
constexpr StringLiteral defaultArchitecture = "sm_60";

/// The PTX version for architectures whose own is older than these
/// instructions.
constexpr StringRef withShuffles = "+ptx60";

const Target &nvptx() {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  std::string problem;
  return *TargetRegistry::lookupTarget(Triple(tripleName), problem);
}

/// The CUDA Toolkit's maths library if there is one, and otherwise libclc.
std::pair<ptx::MathLibrary, std::string> findMathLibrary() {
  const std::string path =
      sys::Process::GetEnv("CUDA_PATH").value_or("/usr/local/cuda") +
      "/nvvm/libdevice/libdevice.10.bc";
  if (sys::fs::exists(path))
    return {ptx::MathLibrary::Libdevice, path};
  return {ptx::MathLibrary::Libclc, TORNADO_LIBCLC};
}

const Function *findUnresolved(const Module &module) {
  for (const Function &function : module)
    if (function.isDeclaration() && !function.isIntrinsic() &&
        !function.use_empty())
      return &function;
  return nullptr;
}

/// libdevice asks whether roots and quotients must be correctly rounded. nvcc
/// says yes, and LLVM would say no.
void choosePreciseMaths(Module &module) {
  Function *ask = module.getFunction("__nvvm_reflect");
  for (User *user : ask ? to_vector(ask->users()) : SmallVector<User *>()) {
    auto *call = cast<CallInst>(user);
    if (StringRef question;
        getConstantStringInfo(call->getArgOperand(0)->stripPointerCasts(),
                              question) &&
        question.starts_with("__CUDA_PREC_")) {
      call->replaceAllUsesWith(ConstantInt::get(call->getType(), 1));
      call->eraseFromParent();
    }
  }
}

LogicalResult linkMathLibrary(Module &module, StringRef path,
                              mlir::Location location) {
  SMDiagnostic problem;
  std::unique_ptr<Module> library =
      getLazyIRFileModule(path, problem, module.getContext());
  if (!library)
    return mlir::emitError(location)
           << "cannot read the maths library for PTX, '" << path
           << "': " << problem.getMessage();
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded);
  choosePreciseMaths(module);
  for (GlobalValue &value : module.global_values()) {
    auto *function = dyn_cast<Function>(&value);
    if (value.isDeclaration() ||
        (function && function->getCallingConv() == CallingConv::PTX_Kernel))
      continue;
    value.setLinkage(GlobalValue::InternalLinkage);
    if (function) {
      function->removeFnAttr("target-cpu");
      function->removeFnAttr("target-features");
    }
  }
  return success();
}

void optimize(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2)
      .run(module, modules);
}

} // namespace

bool isKnownCudaArchitecture(StringRef architecture) {
  const std::unique_ptr<MCSubtargetInfo> info(
      nvptx().createMCSubtargetInfo(Triple(tripleName), "", ""));
  return info->isCPUStringValid(architecture);
}

FailureOr<std::string> compileToPtx(mlir::ModuleOp kernels,
                                    StringRef architecture, bool withLines) {
  const auto [library, libraryPath] = findMathLibrary();
  const mlir::Location location = kernels.getLoc();
  if (architecture.empty())
    architecture = defaultArchitecture;
  const ptx::Architecture target(architecture);
  if (failed(ptx::lowerToNVVM(kernels, library, target)))
    return failure();
  if (withLines)
    ptx::addLineTables(kernels);
  mlir::MLIRContext &mlirContext = *kernels.getContext();
  mlir::registerBuiltinDialectTranslation(mlirContext);
  mlir::registerLLVMDialectTranslation(mlirContext);
  mlir::registerNVVMDialectTranslation(mlirContext);
  LLVMContext context;
  const std::unique_ptr<Module> module =
      mlir::translateModuleToLLVMIR(kernels, context);
  if (!module)
    return failure();

  const TargetOptions options;
  const std::unique_ptr<TargetMachine> machine(nvptx().createTargetMachine(
      Triple(tripleName), architecture,
      target.generation < 70 ? withShuffles : "", options, std::nullopt));
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  if (findUnresolved(*module) &&
      failed(linkMathLibrary(*module, libraryPath, location)))
    return failure();
  for (Function &function : *module)
    ptx::convertBytesByAdding(function);
  optimize(*module, *machine);
  for (Function &function : *module)
    if (!function.isDeclaration()) {
      ptx::narrowHighWords(function);
      ptx::hideNegations(function);
      ptx::joinInverseRoots(function);
    }
  if (const Function *missing = findUnresolved(*module))
    return mlir::emitError(location)
           << "the maths library for PTX lacks '" << missing->getName()
           << "'; install the CUDA Toolkit, or build with --opencl";

  SmallString<0> text;
  raw_svector_ostream stream(text);
  legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr,
                               CodeGenFileType::AssemblyFile);
  passes.run(*module);
  return text.str().str();
}

} // namespace tornado
