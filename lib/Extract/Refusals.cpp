// What the language refuses. This looks at optimised code, so that a construct
// which folds away, or sits in a branch that is never taken, costs nothing.

#include "Steps.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace tornado::extract {
namespace {

struct Refusal {
  std::string problem;
  StringRef advice;
};

Refusal refuse(const Twine &what, StringRef advice) {
  return {("a parallel loop cannot " + what).str(), advice};
}

bool isInputOutput(StringRef name) {
  return name.contains("stream") || name.contains("ios_base") ||
         name.contains("basic_ios") || name.contains("scanf") ||
         name.contains("std::ctype") ||
         is_contained({"fprintf", "__fprintf_chk", "vprintf", "vfprintf",
                       "puts",    "fputs",         "putchar", "putc",
                       "fputc",   "fwrite",        "fread",   "fopen",
                       "fclose",  "fflush",        "fgets",   "getchar",
                       "getc",    "perror",        "read",    "write"},
                      name);
}

std::optional<Refusal> checkCall(CallBase &call) {
  if (call.isInlineAsm())
    return refuse("contain inline assembly", "write the operation in C or C++");
  if (call.getIntrinsicID() == Intrinsic::threadlocal_address)
    return refuse("use a thread_local variable",
                  "copy it to a local variable before the loop");
  if (markerOf(&call) || libmNameOf(call) || isa<IntrinsicInst>(call))
    return std::nullopt;
  auto *callee = dyn_cast<Function>(
      call.getCalledOperand()->stripPointerCastsAndAliases());
  if (!callee)
    return refuse(
        "make this virtual or indirect call, since no target that a device can "
        "run is visible",
        "define the targets in this file, or build with --whole-program");
  const std::string name = demangle(callee->getName());
  if (call.hasFnAttr(recursiveAttr))
    return refuse("call '" + name + "', which is recursive through a pointer",
                  "call it by name");
  if (name == "printf" || name == "__printf_chk")
    return refuse("use the result of printf, or a format that is not a literal",
                  "call printf as a statement, with a string literal");
  if (isInputOutput(name))
    return refuse(
        "do I/O other than printf, and '" + name + "' does",
        "use printf, or store the values and print them after the loop");
  if (StringRef(name).starts_with("__cxa_guard"))
    return refuse("initialise a static local variable",
                  "make it constexpr, or move it out of the function");
  if (is_contained({"rand", "random", "drand48", "lrand48", "mrand48"}, name))
    return refuse(
        "call '" + name +
            "', whose one state passes from each iteration to the next",
        "give each iteration an engine of <random>, or a state for erand48");
  if (StringRef(name).starts_with("tornado_"))
    return refuse("use a KernelContext",
                  "make its function a thread-level task");
  if (name == "__errno_location")
    return refuse("use errno, which is thread_local",
                  "test the result instead");
  return refuse("call '" + name + "', whose body is not visible in this file",
                "define the function in this file or in a header, or build "
                "with --whole-program");
}

bool usesType(const Instruction &instruction,
              function_ref<bool(Type *)> matches) {
  return matches(instruction.getType()->getScalarType()) ||
         any_of(instruction.operands(), [&](const Value *operand) {
           return matches(operand->getType()->getScalarType());
         });
}

std::optional<Refusal> check(Instruction &instruction) {
  if (usesType(instruction, [](Type *type) {
        return type->isFloatingPointTy() && type->getPrimitiveSizeInBits() > 64;
      }))
    return refuse("compute in long double, which no device has", "use double");
  if (auto *call = dyn_cast<CallBase>(&instruction))
    if (auto refusal = checkCall(*call))
      return refusal;
  if (instruction.isVolatile())
    return refuse("access a volatile object",
                  "copy it to an ordinary variable before the loop");
  return std::nullopt;
}

/// The nearest line for an instruction that optimisation left without one.
DebugLoc placeOf(Instruction &instruction) {
  for (Instruction *next = &instruction; next; next = next->getNextNode())
    if (next->getDebugLoc() && next->getDebugLoc().getLine())
      return next->getDebugLoc();
  return {};
}

/// A condition that the loop does not change, and the value that it must have
/// for some code to run.
struct Switch {
  Value *condition;
  bool reaches;
};

std::optional<Switch> findSwitch(Value *condition, bool holds,
                                 const Loops &loops) {
  using namespace PatternMatch;
  if (loops.isInvariant(condition) && !isa<Constant>(condition))
    return Switch{condition, holds};
  Value *first = nullptr, *second = nullptr;
  if (holds ? !match(condition, m_LogicalAnd(m_Value(first), m_Value(second)))
            : !match(condition, m_LogicalOr(m_Value(first), m_Value(second))))
    return std::nullopt;
  const std::optional<Switch> found = findSwitch(first, holds, loops);
  return found ? found : findSwitch(second, holds, loops);
}

std::optional<Switch> findSwitch(BasicBlock *block, const Loops &loops) {
  for (; block != loops.outer->getHeader();
       block = loops.dominators[block]->getIDom()->getBlock()) {
    BasicBlock *before = block->getSinglePredecessor();
    if (auto *branch =
            before ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
        branch && branch->isConditional())
      if (const auto found = findSwitch(
              branch->getCondition(), branch->getSuccessor(0) == block, loops))
        return found;
  }
  return std::nullopt;
}

} // namespace

void reportUnknownCount(mlir::Location loop) {
  mlir::emitError(
      loop, "the trip count of this parallel loop is not known when it starts")
          .attachNote(loop)
      << "step an integer or pointer counter by a fixed amount towards a "
         "bound that the loop does not change";
}

bool requireRefusedCodeUnreached(Loops &loops) {
  for (BasicBlock *block : loops.outer->blocks())
    for (Instruction &instruction : *block) {
      auto *call = dyn_cast<CallBase>(&instruction);
      const std::optional<Switch> guard = call && call->getCalledFunction() &&
                                                  call->use_empty() &&
                                                  checkCall(*call)
                                              ? findSwitch(block, loops)
                                              : std::nullopt;
      if (!guard)
        continue;
      IRBuilder<> host(loops.prologueEnd());
      Value *off = host.getInt1(!guard->reaches);
      createMarker(host, Marker::Require, host.getVoidTy(),
                   {host.CreateICmpEQ(guard->condition, off)},
                   "it would call '" +
                       demangle(call->getCalledFunction()->getName()) + "'");
      guard->condition->replaceUsesWithIf(off, [&](Use &use) {
        return loops.outer->contains(cast<Instruction>(use.getUser()));
      });
      return true;
    }
  return false;
}

LogicalResult checkRefusals(Loops &loops, mlir::Location location) {
  mlir::MLIRContext *context = location.getContext();
  bool refused = false;
  for (Instruction &instruction :
       instructions(loops.outer->getHeader()->getParent()))
    if (const std::optional<Refusal> refusal = check(instruction)) {
      const DebugLoc place = placeOf(instruction);
      const mlir::Location at = place ? toLocation(context, place) : location;
      mlir::InFlightDiagnostic error = mlir::emitError(at, refusal->problem);
      error.attachNote(location) << "in this parallel loop";
      error.attachNote(at) << refusal->advice;
      refused = true;
    }
  // Such constructs often hide the count, and would be the real cause.
  if (refused)
    return failure();

  for (Loop *loop : loops.outer->getLoopsInPreorder()) {
    CallInst *mark = findMarker(*loop->getHeader(), Marker::Parallel);
    // An inner loop whose bound might alias its stores just runs in order.
    if (!mark || findMarker(*loop->getHeader(), Marker::Counter) ||
        (loop != loops.outer && testsInduction(*loop)))
      continue;
    reportUnknownCount(toLocation(context, mark->getDebugLoc()));
    refused = true;
  }
  return failure(refused);
}

} // namespace tornado::extract
