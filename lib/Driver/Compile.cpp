// The compiler from end to end: extract, transform, print, link.

#include "Relays.h"
#include "Remarks.h"
#include "tornado/Analysis/Summary.h"
#include "tornado/Driver/Pipelines.h"
#include "tornado/Extract/LoopRun.h"
#include "tornado/Extract/OpenMP.h"
#include "tornado/Support/Compilation.h"
#include "tornado/Target/Targets.h"
#include "tornado/Transforms/Normalize/Fusion.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace mlir;

namespace tornado {
namespace {

Message toMessage(const Diagnostic &diagnostic) {
  Message message{diagnostic.str(), {}};
  for (const FileLineColLoc frame : framesOf(diagnostic.getLocation()))
    message.frames.push_back(
        {frame.getFilename().str(), frame.getLine(), frame.getColumn()});
  return message;
}

class Compiler {
public:
  explicit Compiler(Compilation &compilation)
      : compilation(compilation), options(compilation.options),
        sources{compilation.compileSource, compilation.others},
        context(MLIRContext::Threading::DISABLED) {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.loadAllAvailableDialects();
    context.printOpOnDiagnostic(false);
    context.getDiagEngine().registerHandler(
        [this](Diagnostic &diagnostic) { report(diagnostic); });
  }

  void run() {
    if (!options.cudaArchitecture.empty() &&
        !isKnownCudaArchitecture(options.cudaArchitecture)) {
      emitError(UnknownLoc::get(&context))
          << "--cuda-arch: '" << options.cudaArchitecture
          << "' is no known architecture; use one such as sm_80 or sm_90";
      return;
    }
    OpenMPRegions regions(compilation.host);
    OpenMPChoices choices(compilation.host);
    settle(choices);
    const OwningOpRef<ModuleOp> module =
        ModuleOp::create(UnknownLoc::get(&context));
    auto nests = extractNests(compilation.host, *module, sources);
    const OwningOpRef<ModuleOp> threads =
        ModuleOp::create(UnknownLoc::get(&context));
    const auto tasks = extractThreadTasks(compilation.host, *threads, sources);
    if (options.emit == Stage::Extracted)
      return emitText(*module, *threads);
    analyzeAll(nests, choices);
    while (unmarkRefused(compilation.host, nests)) {
      auto inner = extractNests(compilation.host, *module, sources, nests);
      analyzeAll(inner, choices);
      llvm::append_range(nests, inner);
    }
    for (ExtractedNest &nest : nests)
      nest.site.inOrder = choices.orderOf(nest.site);
    if (options.hostOnly)
      return;
    regions.decide(&context);
    if (hasFailed || (nests.empty() && tasks.empty()))
      return;
    Relays relays(*module, sources,
                  [this](func::FuncOp function) { analyze(function); });
    for (auto [first, second] : llvm::zip(nests, llvm::drop_begin(nests)))
      if (relays.connect(first, second) && options.remarks)
        emitRemark(first.function.getLoc())
            << "the results of this loop stay on the device for the next one";
    SmallVector<Launch, 0> launches = fuse(nests);
    for (const ExtractedNest &nest : nests)
      launches.push_back({LoopRun(nest.site), nest.function});
    for (const ExtractedNest &task : tasks)
      applyOptions(task.function);
    if (failed(schedule(*module, nests)) ||
        failed(runPasses(*threads, addThreads)))
      return;
    const SmallVector<ExtractedNest> followers = addFollowers(*module);
    for (const ExtractedNest &nest : followers)
      launches.push_back({LoopRun(nest.site), nest.function});
    if (options.emit == Stage::Mlir)
      return emitText(*module, *threads);

    std::string stubs = stubPrelude().str() + relays.code;
    for (const Launch &nest : launches)
      stubs += printStub(nest.function, printKernels(nest.function));
    for (const ExtractedNest &task : tasks)
      stubs += printStub(task.function, printKernels(task.function));
    if (options.emit == Stage::Stub)
      compilation.emitted = stubs;
    if (options.emit != Stage::Object || hasFailed)
      return;
    for (ExtractedNest &nest : nests)
      choices.connectThreads(nest.site);
    if (failed(link(stubs)))
      return;
    for (Launch &nest : launches)
      nest.loops.callStub(stubOf(nest.function));
    for (const std::string &symbol : relays.symbols)
      compilation.host.getFunction(symbol)->setLinkage(
          llvm::GlobalValue::InternalLinkage);
    for (const ExtractedNest &task : tasks)
      callInstead(task.site, stubOf(task.function));
    if (!regions.rewrite(compilation.compileSource, options.isInstrumented))
      emitError(UnknownLoc::get(&context))
          << "internal error: the code for OpenMP's regions does not compile";
  }

private:
  /// What one stub runs.
  struct Launch {
    LoopRun loops;
    func::FuncOp function;
  };

  /// Drops the loops that are refused with only a warning.
  void analyzeAll(SmallVectorImpl<ExtractedNest> &nests,
                  const OpenMPChoices &choices, bool isTrial = false) {
    llvm::erase_if(nests, [&](ExtractedNest &nest) {
      const Leniency leniency(nest.site.mark, nest.function.getLoc());
      analyze(nest.function);
      if (!leniency.hasRefused)
        choices.checkCopies(nest);
      if (isTrial && !leniency.hasRefused &&
          nest.site.mark.model == Model::OpenMP)
        checkGrain(nest.function);
      if (leniency.hasRefused)
        nest.function.erase();
      return leniency.hasRefused;
    });
  }

  /// Each is compiled alone, since none is worth an error.
  SmallVector<ExtractedNest> addFollowers(ModuleOp module) {
    if (options.isInstrumented)
      return {};
    auto followers = extractFollowers(compilation.host, module, sources);
    llvm::erase_if(followers, [&](ExtractedNest &nest) {
      const OwningOpRef<ModuleOp> own = ModuleOp::create(module.getLoc());
      nest.function->moveBefore(own.get().getBody(),
                                own.get().getBody()->end());
      const Leniency leniency(nest.site.mark, nest.function.getLoc());
      analyze(nest.function);
      if (leniency.hasRefused || !nestOf(nest.function) ||
          !Summary(nestOf(nest.function)).suitsFollower() ||
          failed(schedule(*own, {})))
        return true;
      moveContents(*own, module);
      return false;
    });
    if (options.remarks)
      for (ExtractedNest &nest : followers)
        emitRemark(nest.function.getLoc())
            << "this host code runs on the device when its data is there";
    return followers;
  }

  static void moveContents(ModuleOp from, ModuleOp to) {
    to.getBody()->getOperations().splice(to.getBody()->end(),
                                         from.getBody()->getOperations());
  }

  /// An iteration with large arrays of its own was written for a core and its
  /// cache. Such loops have few iterations. Unless their inner loops become
  /// threads, a GPU runs them far more slowly than OpenMP's threads do.
  void checkGrain(func::FuncOp function) {
    const NestOp nest = nestOf(function);
    const std::uint64_t bytes = nest ? privateBytesOf(nest) : 0;
    if (bytes <= 2 * manyPrivateBytes)
      return;
    const OwningOpRef<ModuleOp> trial = ModuleOp::create(function.getLoc());
    const func::FuncOp copy = function.clone();
    trial.get().push_back(copy);
    if (succeeded(runPasses(*trial,
                            [](PassManager &passes) {
                              addNormalize(passes);
                              addLoops(passes);
                            })) &&
        !hasInnerThreads(copy))
      emitError(function.getLoc())
          << "each iteration has " << bytes
          << " bytes of local arrays and no inner loop that can be threads, "
             "which suits a core better than a GPU's thread";
  }

  /// Tries each OpenMP loop's twin in a copy of the module. An original that
  /// stayed beside it would make every variable look shared.
  void settle(OpenMPChoices &choices) {
    if (choices.size() == 0)
      return;
    llvm::ValueToValueMapTy copies;
    const std::unique_ptr<llvm::Module> copy =
        CloneModule(compilation.host, copies);
    OpenMPChoices trial = choices.in(*copy, copies);
    trial.settle(llvm::BitVector(trial.size(), true), /*keepsThreads=*/false);
    const OwningOpRef<ModuleOp> module =
        ModuleOp::create(UnknownLoc::get(&context));
    auto nests = extractNests(*copy, *module, sources);
    analyzeAll(nests, trial, /*isTrial=*/true);
    choices.settle(options.hostOnly ? llvm::BitVector(trial.size())
                                    : trial.twinsIn(nests),
                   /*keepsThreads=*/true);
  }

  /// The longest run from the first nest on that can be fused, if there is one.
  static std::optional<Launch> fuseFirst(ArrayRef<ExtractedNest> nests) {
    constexpr std::size_t maxParts = 8;
    SmallVector<LoopRun, 0> runs{LoopRun(nests.front().site)};
    SmallVector<FusionPart> parts;
    for (const ExtractedNest &nest : nests.take_front(maxParts)) {
      LoopRun longer = runs.back();
      if ((!parts.empty() && !longer.extend(nest.site)) || nest.site.inOrder ||
          !isFusible(nest.function))
        break;
      parts.push_back({nest.function, longer.numbers.back()});
      runs.push_back(std::move(longer));
    }
    for (; parts.size() > 1; parts.pop_back())
      if (func::FuncOp function = fuseNests(parts))
        return Launch{runs[parts.size()], function};
    return std::nullopt;
  }

  SmallVector<Launch, 0> fuse(ArrayRef<ExtractedNest> nests) {
    SmallVector<Launch, 0> fused;
    while (nests.size() > 1) {
      const std::optional<Launch> launch = fuseFirst(nests);
      const std::size_t count = launch ? launch->loops.numbers.size() : 1;
      if (launch && options.remarks)
        emitRemark(nestOf(launch->function).getLoc())
            << "this loop and the next " << count - 1
            << " run as one kernel when their counts agree and their arrays do "
               "not overlap";
      if (launch)
        fused.push_back(*launch);
      nests = nests.drop_front(count);
    }
    return fused;
  }

  void emitText(ModuleOp loops, ModuleOp tasks) {
    moveContents(tasks, loops);
    llvm::raw_string_ostream stream(compilation.emitted);
    loops.print(stream, OpPrintingFlags().printNameLocAsPrefix());
  }

  void report(const Diagnostic &diagnostic) {
    Report report{Report::Severity::Error, toMessage(diagnostic)};
    if (diagnostic.getSeverity() == DiagnosticSeverity::Remark)
      report.severity = remarkSeverity;
    else if (diagnostic.getSeverity() == DiagnosticSeverity::Warning)
      report.severity = Report::Severity::Warning;
    else
      hasFailed = true;
    for (const Diagnostic &note : diagnostic.getNotes())
      report.notes.push_back(toMessage(note));
    // MLIR's own messages name an operation, and mean that a pass is wrong.
    const StringRef text = report.message.text;
    if (options.emit == Stage::Object &&
        (isVerifying || text.contains("' op ") ||
         text.starts_with("failed to"))) {
      report.message.text =
          "internal error: tornado-cc cannot translate this code; --emit=stub "
          "shows the details for a bug report";
      report.notes.clear();
    }
    compilation.reports.push_back(std::move(report));
  }

  LogicalResult check(Operation *op) {
    isVerifying = true;
    const LogicalResult result = verify(op);
    isVerifying = false;
    return result;
  }

  LogicalResult runPasses(Operation *op,
                          function_ref<void(PassManager &)> add) {
    PassManager passes(op->getName());
    passes.enableVerifier(false);
    add(passes);
    return failure(failed(passes.run(op)) || failed(check(op)));
  }

  void applyOptions(func::FuncOp function) const {
    if (options.strictFp || function->hasAttr(followerAttrName))
      mark(function, unfusedAttrName);
    else if (options.fastMath)
      mark(function, approximateAttrName);
    if (options.isInstrumented)
      mark(function, instrumentedAttrName);
  }

  void analyze(func::FuncOp function) {
    applyOptions(function);
    const bool hasEffect =
        !isOpTriviallyDead(*function.getOps<scf::ForOp>().begin());
    if (failed(check(function)))
      return;
    // `report` and the caller's Leniency learn of a failure from its
    // diagnostic.
    (void)runPasses(function, [&](PassManager &passes) {
      addInference(passes, hasEffect);
    });
  }

  LogicalResult schedule(ModuleOp module, ArrayRef<ExtractedNest> nests) {
    if (failed(runPasses(module, [](PassManager &passes) {
          addNormalize(passes);
          addLoops(passes);
          addSelect(passes);
        })))
      return failure();
    for (const ExtractedNest &nest : nests) {
      if (options.remarks)
        explain(nest.function);
      const llvm::SaveAndRestore severity(remarkSeverity,
                                          Report::Severity::Missed);
      if (options.missedRemarks)
        explainSerialLoops(nest.function);
    }
    return runPasses(module, [](PassManager &passes) {
      addTile(passes);
      addKernels(passes);
    });
  }

  Images printImages(ModuleOp kernels, bool forCpu) {
    Images images;
    if (options.opencl)
      images.opencl = printOpenCL(kernels);
    if (options.ptx && !forCpu)
      for (const StringRef architecture :
           architecturesFor(kernels, options.cudaArchitecture)) {
        const OwningOpRef<ModuleOp> copy = kernels.clone();
        images.ptx.push_back(
            compileToPtx(*copy, architecture, options.lineTables).value_or(""));
      }
    if (options.emit == Stage::OpenCL)
      compilation.emitted += images.opencl;
    if (options.emit == Stage::Ptx)
      compilation.emitted += llvm::join(images.ptx, "");
    return images;
  }

  KernelTexts printKernels(func::FuncOp function) {
    KernelTexts texts;
    auto add = [&](const std::string &name, bool forCpu) {
      if (!texts.contains(name))
        texts[name] = printImages(
            function->getParentOfType<ModuleOp>().lookupSymbol<ModuleOp>(name),
            forCpu);
    };
    for (const bool forCpu : {false, true})
      add(kernelModuleName(function, forCpu), forCpu);
    function.walk([&](DispatchOp dispatch) {
      add(dispatch->getAttrOfType<StringAttr>(moduleAttrName).str(),
          /*forCpu=*/false);
    });
    return texts;
  }

  LogicalResult link(StringRef source) {
    std::unique_ptr<llvm::Module> stubs = compilation.compileSource(source);
    if (stubs)
      for (llvm::Function &function : *stubs)
        if (!function.isDeclaration())
          function.addFnAttr(generatedAttr);
    if (stubs && !llvm::Linker::linkModules(compilation.host, std::move(stubs)))
      return success();
    return emitError(UnknownLoc::get(&context))
           << "internal error: a launch stub does not compile; --emit=stub "
              "shows it for a bug report";
  }

  llvm::Function &stubOf(func::FuncOp function) const {
    llvm::Function *stub = compilation.host.getFunction(stubSymbol(function));
    stub->setLinkage(llvm::GlobalValue::InternalLinkage);
    // Its arrays and addresses would only burden the user's function.
    stub->addFnAttr(llvm::Attribute::NoInline);
    return *stub;
  }

  Compilation &compilation;
  const CompileOptions &options;
  const Sources sources;
  MLIRContext context;
  Report::Severity remarkSeverity = Report::Severity::Remark;
  bool hasFailed = false;
  bool isVerifying = false;
};

} // namespace
} // namespace tornado

void tornadoCompile(tornado::Compilation &compilation) {
  tornado::Compiler(compilation).run();
}
