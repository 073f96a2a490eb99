#include "tornado/Residency/Residency.h"
#include "Notices.h"
#include "Versions.h"
#include "tornado/Support/SourcePath.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace tornado {
namespace residency {
namespace {

/// Finds what makes data move inside a host loop that launches.
class Explainer {
public:
  explicit Explainer(Selection &selection) : selection(selection) {
    for (Function *entry : selection.entries)
      skipFallbacks(*entry);
  }

  void explain(const LoopInfo &loops) {
    for (const Loop *loop : loops.getLoopsInPreorder())
      if (any_of(loop->blocks(), [&](const BasicBlock *block) {
            return any_of(*block, [&](const Instruction &instruction) {
              return selection.launches(instruction);
            });
          }))
        for (BasicBlock *block : loop->blocks())
          explain(*block);
  }

  std::vector<Report> reports;

private:
  void explain(BasicBlock &block) {
    if (!seen.insert(&block).second || block.isEHPad() ||
        isa<UnreachableInst>(block.getTerminator()) ||
        block.getParent()->hasFnAttribute(generatedAttr))
      return;
    for (Instruction &instruction : block) {
      Function *callee = calleeOf(instruction);
      if (const std::string text = describe(instruction);
          !text.empty() && instruction.getDebugLoc())
        report(instruction, text);
      else if (callee)
        for (BasicBlock &inner : *callee)
          explain(inner);
    }
  }

  /// The original of an annotated loop runs only when its stub declines.
  void skipFallbacks(Function &function) {
    const DominatorTree dominators(function);
    for (BasicBlock &block : function) {
      auto *branch = dyn_cast<BranchInst>(block.getTerminator());
      auto *ran = branch && branch->isConditional()
                      ? dyn_cast<CallInst>(branch->getCondition())
                      : nullptr;
      if (!ran || !calleeOf(*ran) ||
          !calleeOf(*ran)->hasFnAttribute(generatedAttr))
        continue;
      for (BasicBlock &other : function)
        if (dominators.dominates(
                BasicBlockEdge(&block, branch->getSuccessor(1)), &other))
          seen.insert(&other);
    }
  }

  static std::string describeKept(unsigned keep) {
    std::string text = keep & abi::Regions ? ", except a DataRegion's" : "";
    if (keep & abi::PrivateBlocks)
      text += ", apart from arrays whose addresses only this file's code has";
    return text;
  }

  std::string describe(Instruction &instruction) {
    const Effect effect = selection.effectOf(instruction);
    const Function *callee = calleeOf(instruction);
    const std::string name =
        callee ? "'" + demangle(callee->getName()) + "'" : "a function pointer";
    if (effect == Effect::Open && (!callee || callee->isDeclaration()))
      return "this call of " + name +
             " copies all device data back to the host, unless tornado-cc "
             "built the callee and it may launch a loop";
    if (effect == Effect::Message)
      return "this call of " + name +
             " copies its buffers back to the host, or all device data if the "
             "runtime does not know the function";
    if (effect == Effect::Signal)
      return "this atomic or volatile access copies all device data back to "
             "the host, if the program has another thread";
    if (effect >= Effect::Unknown && callee &&
        callee->hasFnAttribute(generatedAttr))
      return "";
    if (effect >= Effect::Unknown)
      return "this call of " + name +
             " copies all device data back to the host" +
             describeKept(selection.keptDuring(instruction, effect));
    // Fields of containers and scalars are rarely a loop's arrays.
    for (const Touch &touch : touchesOf(instruction)) {
      const auto *element = dyn_cast<GetElementPtrInst>(touch.pointer);
      const bool isElement =
          isa<LoadInst, CallBase>(getUnderlyingObject(touch.pointer)) ||
          (element && !element->hasAllConstantIndices());
      const bool isPointer =
          isa<LoadInst, StoreInst>(instruction) &&
          getLoadStoreType(&instruction)->isPtrOrPtrVectorTy();
      if (isElement && !isPointer && touch.how != abi::Touch::Free)
        return touch.how == abi::Touch::Read
                   ? "this read copies what it reads from the device, if a "
                     "loop wrote it"
                   : "this write makes the next loop that uses those elements "
                     "copy them to the device";
    }
    return "";
  }

  void report(const Instruction &instruction, const std::string &text) {
    Message message{text, {}};
    for (const DILocation *frame = instruction.getDebugLoc(); frame;
         frame = frame->getInlinedAt())
      if (frame->getLine())
        message.frames.push_back(
            {sourcePath(*frame), frame->getLine(), frame->getColumn()});
    if (!message.frames.empty())
      reports.push_back({Report::Severity::Remark, std::move(message)});
  }

  Selection &selection;
  SmallPtrSet<BasicBlock *, 32> seen;
};

} // namespace
} // namespace residency

std::vector<Report> instrumentHostCode(Module &module,
                                       FunctionAnalysisManager &analyses,
                                       const CompileOptions &options) {
  using namespace residency;
  // The hooks return two words in registers, and an entry's prefix needs ELF.
  const Triple &triple = module.getTargetTriple();
  if (!triple.isOSBinFormatELF() ||
      !(triple.isX86_64() || triple.isAArch64()) ||
      module.getDataLayout().getPointerSize() != 8 ||
      module.getFunction(TORNADO_SYMBOL(tornado_thread_address)))
    return {};
  Selection selection(module, options.wholeProgram || options.openMPLoops ||
                                  options.openACCLoops ||
                                  options.parallelAlgorithms);
  std::vector<Report> reports;
  if (options.remarks) {
    Explainer explainer(selection);
    for (Function *entry : selection.entries)
      explainer.explain(analyses.getResult<LoopAnalysis>(*entry));
    reports = std::move(explainer.reports);
  }
  for (Function *entry : selection.entries)
    addCheckedVersion(*entry, selection, analyses);
  while (!selection.pendingCopies.empty())
    addCheckedVersion(*selection.pendingCopies.pop_back_val(), selection,
                      analyses);
  for (Function &function : module)
    addNotices(function, selection);
  return reports;
}

} // namespace tornado
