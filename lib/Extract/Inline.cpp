// Inlines a nest's callees, one level of the call tree at a time, and gives the
// calls that remain the form in which later steps expect them.

#include "Steps.h"
#include "tornado/Dialect/Libm.h"
#include "tornado/Support/LoopMark.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace tornado::extract {
namespace {

/// Counted in Clang's unoptimised instructions, about ten to a line of code.
constexpr unsigned maxInstructions = 200000;

/// On a call: the functions through which inlining brought it here.
constexpr StringLiteral callersKind = "tornado.callers";

/// Puts constant texts into a format. The host would need the loop's data back
/// to print them.
std::string withTexts(StringRef format, SmallVectorImpl<Value *> &arguments) {
  std::string merged;
  for (std::size_t next = 0; !format.empty();) {
    const std::size_t start = std::min(format.find('%'), format.size());
    const std::size_t end =
        format.find_first_not_of("0123456789*$.+- #'hlLjztq", start + 1);
    const StringRef conversion =
        format.slice(start, end == StringRef::npos ? end : end + 1);
    merged += format.take_front(start);
    format = format.drop_front(start + conversion.size());
    if (conversion.contains('$'))
      next = arguments.size();
    if (StringRef text; conversion == "%s" && next < arguments.size() &&
                        getConstantStringInfo(arguments[next], text) &&
                        !text.contains('%')) {
      merged += text;
      arguments.erase(arguments.begin() + next);
      continue;
    }
    merged += conversion;
    next += conversion.count('*') +
            !(conversion.ends_with("%") || conversion.ends_with("m"));
  }
  return merged;
}

/// The marker's first argument says whether the line is for `stderr`.
void convertPrintf(CallBase &call) {
  StringRef callee = call.getCalledOperand()->getName();
  unsigned first = callee.consume_front("__") && callee.consume_back("_chk");
  StringRef stream = "stdout", format;
  if (callee == "fprintf" && !call.arg_empty()) {
    const auto *load = dyn_cast<LoadInst>(call.getArgOperand(0));
    stream = load && isa<GlobalVariable>(load->getPointerOperand())
                 ? load->getPointerOperand()->getName()
                 : "";
    ++first;
  } else if (callee != "printf") {
    return;
  }
  if ((stream != "stdout" && stream != "stderr") || !call.use_empty() ||
      call.arg_size() <= first ||
      !getConstantStringInfo(call.getArgOperand(first), format))
    return;
  IRBuilder<> builder(&call);
  SmallVector<Value *> arguments(drop_begin(call.args(), first + 1));
  const std::string text = withTexts(format, arguments);
  arguments.insert(arguments.begin(), builder.getInt1(stream == "stderr"));
  createMarker(builder, Marker::Print, builder.getVoidTy(), arguments, text);
  call.eraseFromParent();
}

/// Without this, a variable that some path leaves unset would seem to carry
/// the previous iteration's value.
void clearAtDeclaration(IntrinsicInst &start) {
  auto *variable = dyn_cast<AllocaInst>(start.getArgOperand(0));
  if (!variable || unitOf(*variable) || start.getMetadata(callersKind))
    return;
  start.setMetadata(callersKind, MDNode::get(start.getContext(), {}));
  IRBuilder<> builder(start.getNextNode());
  Type *type = variable->getAllocatedType();
  if (type->isSingleValueType())
    builder.CreateStore(UndefValue::get(type), variable);
  else if (const auto size = variable->getAllocationSize(start.getDataLayout()))
    builder.CreateMemSet(variable, UndefValue::get(builder.getInt8Ty()),
                         size->getFixedValue(), variable->getAlign());
}

bool inlineCall(CallBase &call, Function &callee) {
  SmallVector<Metadata *> callers;
  if (const MDNode *known = call.getMetadata(callersKind))
    callers.append(known->op_begin(), known->op_end());
  Metadata *self = MDString::get(call.getContext(), callee.getName());
  if (is_contained(callers, self)) {
    call.addFnAttr(Attribute::get(call.getContext(), recursiveAttr));
    return false;
  }
  callers.push_back(self);
  MDNode *chain = MDNode::get(call.getContext(), callers);
  call.setCalledFunction(&callee);
  // LLVM inlines such a function only into another.
  if (callee.hasFnAttribute(Attribute::StrictFP))
    call.getFunction()->addFnAttr(Attribute::StrictFP);
  if (callee.hasFnAttribute(dispatchesAttr))
    call.getFunction()->addFnAttr(dispatchesAttr);
  InlineFunctionInfo info;
  if (!InlineFunction(call, info).isSuccess())
    return false;
  for (CallBase *inlined : info.InlinedCallSites)
    inlined->setMetadata(callersKind, chain);
  return true;
}

void normalizeCalls(Function &function) {
  for (Instruction &instruction :
       make_early_inc_range(instructions(function))) {
    instruction.dropDbgRecords();
    auto *call = dyn_cast<CallBase>(&instruction);
    if (!call)
      continue;
    if (call->getIntrinsicID() == Intrinsic::lifetime_start) {
      clearAtDeclaration(*cast<IntrinsicInst>(call));
    } else if (libmNameOf(*call)) {
      // A device has no errno.
      call->setDoesNotAccessMemory();
      call->setDoesNotThrow();
      call->addFnAttr(Attribute::WillReturn);
    } else if (!lowerHostInstruction(*call)) {
      convertPrintf(*call);
    }
  }
}

} // namespace

void markAnnotatedLoops(Function &function) {
  const DominatorTree dominators(function);
  for (BasicBlock &block : function) {
    Instruction *backEdge = block.getTerminator();
    const std::optional<LoopMark> mark = loopMarkOf(*backEdge);
    if (!mark)
      continue;
    const bool isOutermost = is_contained(
        successors(backEdge), function.getEntryBlock().getSingleSuccessor());
    if (mark->claim == Claim::Candidate && !isOutermost) {
      backEdge->setMetadata(LLVMContext::MD_loop, nullptr);
      continue;
    }
    if (mark->claim != Claim::Unchecked)
      function.addFnAttr(provedAttr);
    if (mark->claim >= Claim::Checked &&
        (mark->claim != Claim::Inner || isOutermost))
      function.addFnAttr(checkedAttr);
    for (BasicBlock *header : successors(backEdge))
      if (dominators.dominates(header, &block) &&
          !findMarker(*header, Marker::Parallel)) {
        IRBuilder<> builder(header, header->getFirstInsertionPt());
        builder.SetCurrentDebugLocation(loopLocation(*backEdge));
        createMarker(builder, Marker::Parallel, builder.getVoidTy(), {});
      }
    backEdge->setMetadata(LLVMContext::MD_loop, nullptr);
  }
}

std::optional<StringRef> libmNameOf(const CallBase &call) {
  const Function *callee = call.getCalledFunction();
  return callee ? libmNameOf(*callee) : std::nullopt;
}

std::optional<StringRef> libmNameOf(const Function &callee) {
  if (!callee.isDeclaration() || callee.arg_empty())
    return std::nullopt;
  Type *type = callee.getArg(0)->getType();
  StringRef name = callee.getName();
  if (name.consume_front("llvm."))
    name = name.split('.').first;
  else if (type->isFloatTy() && !name.consume_back("f"))
    return std::nullopt;
  name = StringSwitch<StringRef>(name)
             .Cases({"nearbyint", "roundeven"}, "rint")
             .Case("scalbn", "ldexp")
             .Default(name);
  const LibmFunction *function = findLibmFunction(name);
  if (!function || function->signature.size() != callee.arg_size() + 1 ||
      !(type->is16bitFPTy() || type->isFloatTy() || type->isDoubleTy()))
    return std::nullopt;
  return function->name;
}

FailureOr<bool> inlineCalls(Function &function,
                            function_ref<Function *(CallBase &)> bodyOf,
                            mlir::Location location) {
  bool changed = false;
  for (bool again = true; again; changed |= again) {
    again = false;
    markAnnotatedLoops(function);
    stripInstrumentation(function);
    convertTraps(function);
    SmallVector<CallBase *> calls;
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallBase>(&instruction))
        calls.push_back(call);
    unsigned size = function.getInstructionCount();
    // From the last call, each split of a block moves few instructions.
    for (CallBase *call : reverse(calls)) {
      Function *callee = bodyOf(*call);
      if (!callee || !inlineCall(*call, *callee))
        continue;
      again = true;
      size += callee->getInstructionCount();
      if (size <= maxInstructions)
        continue;
      mlir::InFlightDiagnostic error = mlir::emitError(location);
      error << "this parallel loop is too large: with its calls inlined it "
               "exceeds the limit of "
            << maxInstructions << " instructions";
      error.attachNote(location)
          << "split the loop, or call large functions from fewer places";
      return failure();
    }
  }
  unconstrainFloats(function);
  normalizeCalls(function);
  return changed;
}

} // namespace tornado::extract
