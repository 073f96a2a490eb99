// A device sets neither `errno` nor the floating-point flags. Where code tests
// them after a call, it says so for the time of that call, and a loop that
// might set them then runs on the host. A stub is such a call.
//
//   errno = 0; f(); if (errno) ...
//     ==>   errno = 0; watched |= Errno; f(); restore watched; if (errno) ...

#include "tornado/AbiCalls.h"
#include "tornado/Host/Host.h"
#include "tornado/Support/Compilation.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

#include <cerrno>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tornado {
namespace {

using Test = function_ref<bool(const Instruction &)>;
using Instructions = SmallPtrSet<const Instruction *, 16>;
enum class Direction : std::uint8_t { Forward, Backward };

StringRef calleeOf(const Value &value) {
  const auto *call = dyn_cast<CallBase>(&value);
  return call ? call->getCalledOperand()->getName() : "";
}

/// What can run after, or before, one of the `starts`, up to a `stop` and with
/// it.
Instructions reach(const Function &function, Direction direction, Test starts,
                   Test stops) {
  const bool isForward = direction == Direction::Forward;
  SmallVector<const Instruction *> pending;
  for (const Instruction &instruction : instructions(function))
    if (starts(instruction))
      pending.push_back(&instruction);
  Instructions reached;
  auto add = [&](const Instruction &instruction) {
    if (reached.insert(&instruction).second && !stops(instruction))
      pending.push_back(&instruction);
  };
  while (!pending.empty()) {
    const Instruction *from = pending.pop_back_val();
    if (const Instruction *next =
            isForward ? from->getNextNode() : from->getPrevNode())
      add(*next);
    else if (isForward)
      for (const BasicBlock *block : successors(from))
        add(block->front());
    else
      for (const BasicBlock *block : predecessors(from->getParent()))
        add(block->back());
  }
  return reached;
}

/// Whether an instruction passes a test, or calls something that has one which
/// does.
class Deep {
public:
  explicit Deep(bool (*test)(const Instruction &)) : test(test) {}

  bool operator()(const Instruction &instruction) const {
    const auto *call = dyn_cast<CallBase>(&instruction);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    if (!callee || callee->isDeclaration())
      return test(instruction);
    if (callee->hasFnAttribute(generatedAttr) ||
        !known.try_emplace(callee, false).second)
      return known.lookup(callee);
    const bool passes = any_of(instructions(*callee), std::cref(*this));
    return known[callee] = passes;
  }

private:
  bool (*test)(const Instruction &);
  mutable DenseMap<const Function *, bool> known;
};

bool isErrno(const Value *address) {
  return calleeOf(*address) == "__errno_location";
}

bool readsErrno(const Instruction &instruction) {
  return calleeOf(instruction) == "perror" ||
         (isa<LoadInst>(instruction) && isErrno(instruction.getOperand(0)));
}

bool testsDomainError(const Instruction &instruction) {
  return readsErrno(instruction) && any_of(instruction.users(), [](auto *user) {
           return match(user, m_ICmp(m_Value(), m_SpecificInt(EDOM)));
         });
}

bool testsMathsError(const Instruction &instruction) {
  return readsErrno(instruction) && any_of(instruction.users(), [](auto *user) {
           const APInt *code = nullptr;
           return isa<ReturnInst, StoreInst, SwitchInst>(user) ||
                  (match(user, m_ICmp(m_Value(), m_APInt(code))) &&
                   is_contained({0, EDOM, ERANGE}, code->getSExtValue()));
         });
}

bool setsErrno(const Instruction &instruction) {
  return isa<StoreInst>(instruction) && isErrno(instruction.getOperand(1));
}

/// A read of `errno` after such a call is taken to be about that call.
bool mayFail(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && !isa<IntrinsicInst>(call) && !isErrno(call) &&
         !call->getType()->isFloatingPointTy() &&
         !calleeOf(*call).starts_with("tornado_");
}

bool readsFlags(const Instruction &instruction) {
  // _MM_GET_EXCEPTION_STATE() masks the control register that it has stored.
  const Instruction *load = instruction.getNextNode();
  const APInt *mask = nullptr;
  return is_contained({"fetestexcept", "fegetexceptflag"},
                      calleeOf(instruction)) ||
         (calleeOf(instruction) == "llvm.x86.sse.stmxcsr" &&
          load->hasOneUse() &&
          match(load->user_back(), m_And(m_Value(), m_APInt(mask))) &&
          mask->ule(0x3f));
}

bool clearsFlags(const Instruction &instruction) {
  constexpr unsigned standardFlags = 5;
  const APInt *cleared = nullptr;
  return calleeOf(instruction) == "feclearexcept" &&
         match(instruction.getOperand(0), m_APInt(cleared)) &&
         cleared->popcount() >= standardFlags;
}

class Watcher {
public:
  explicit Watcher(bool mathsSetsErrno) : mathsSetsErrno(mathsSetsErrno) {}

  /// The abi::Watch bits of each call that has any.
  MapVector<CallBase *, unsigned> findWatched(Function &function) const {
    const Instructions flags =
        reach(function, Direction::Backward, anyFlagRead, clearsFlags);
    const Instructions errors =
        mathsSetsErrno &&
                any_of(instructions(function), std::cref(anyErrnoRead))
            ? findErrnoSources(function)
            : Instructions();
    MapVector<CallBase *, unsigned> watched;
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallBase>(&instruction);
          call && !isa<IntrinsicInst>(call) && !isErrno(call) &&
          !call->isMustTailCall() && !call->isInlineAsm())
        if (const unsigned bits =
                (flags.contains(call) ? abi::FloatFlags : 0U) |
                (errors.contains(call) ? abi::Errno : 0U))
          watched[call] = bits;
    return watched;
  }

  /// Whether it may look for a maths error from before it was called.
  bool testsForCaller(const Function &function) const {
    auto isEntry = [&](const Instruction &instruction) {
      return &instruction == &function.front().front();
    };
    return any_of(reachUnexplained(function, Direction::Forward, isEntry),
                  [](auto *reached) { return testsMathsError(*reached); });
  }

private:
  /// As `reach`, up to whatever would explain the value of `errno`.
  Instructions reachUnexplained(const Function &function, Direction direction,
                                Test starts) const {
    return reach(function, direction, starts,
                 [&](const Instruction &instruction) {
                   return setsErrno(instruction) || anyFailure(instruction);
                 });
  }

  /// Most reads of `errno` are about the library call just before them. So
  /// those count that no such call precedes, that look for EDOM, or that end a
  /// stretch which the program began by resetting it.
  Instructions findErrnoSources(const Function &function) const {
    Instructions sources =
        reach(function, Direction::Backward, anyDomainTest, setsErrno);
    const Instructions sinceReset =
        reach(function, Direction::Forward, anyErrnoReset, readsErrno);
    for (const Instruction *instruction :
         reach(function, Direction::Backward, anyErrnoRead, setsErrno))
      if (sinceReset.contains(instruction))
        sources.insert(instruction);
    for (const Instruction *instruction :
         reachUnexplained(function, Direction::Backward, readsErrno))
      if (!anyFailure(*instruction) || !instruction->getType()->isIntOrPtrTy())
        sources.insert(instruction);
    return sources;
  }

  bool mathsSetsErrno;
  Deep anyErrnoRead{readsErrno}, anyDomainTest{testsDomainError},
      anyErrnoReset{setsErrno}, anyFailure{mayFail}, anyFlagRead{readsFlags};
};

GlobalVariable *watchedVariable(Module &module) {
  constexpr StringLiteral name = TORNADO_SYMBOL(tornado_watched);
  if (GlobalVariable *known = module.getNamedGlobal(name))
    return known;
  Type *type = Type::getInt32Ty(module.getContext());
  return new GlobalVariable(module, type, false, GlobalValue::WeakAnyLinkage,
                            Constant::getNullValue(type), name, nullptr,
                            GlobalValue::GeneralDynamicTLSModel);
}

void announceHelper(Module &module) {
  Type *type = Type::getInt8Ty(module.getContext());
  auto *helper = cast<GlobalVariable>(
      module.getOrInsertGlobal(TORNADO_SYMBOL(tornado_errno_helper), type));
  helper->setLinkage(GlobalValue::WeakAnyLinkage);
  helper->setInitializer(Constant::getNullValue(type));
}

void watch(Function &function, const MapVector<CallBase *, unsigned> &calls) {
  GlobalVariable *variable = watchedVariable(*function.getParent());
  IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value *outer = builder.CreateLoad(builder.getInt32Ty(),
                                    builder.CreateThreadLocalAddress(variable));
  auto set = [&](BasicBlock::iterator place, unsigned bits) {
    builder.SetInsertPoint(place);
    builder.CreateStore(builder.CreateOr(outer, bits),
                        builder.CreateThreadLocalAddress(variable));
  };
  for (const auto &[call, bits] : calls) {
    set(call->getIterator(), bits);
    if (!call->isTerminator())
      set(std::next(call->getIterator()), 0);
    else
      for (BasicBlock *next : successors(call))
        set(next->getFirstInsertionPt(), 0);
  }
}

} // namespace

void watchStatus(Module &module, bool mathsSetsErrno) {
  if (none_of(std::array{"__errno_location", "perror", "fetestexcept",
                         "fegetexceptflag", "llvm.x86.sse.stmxcsr"},
              [&](StringRef name) { return module.getFunction(name); }))
    return;
  const Watcher watcher(mathsSetsErrno);
  for (Function &function : module)
    if (!function.hasFnAttribute(generatedAttr))
      if (const auto calls = watcher.findWatched(function); !calls.empty())
        watch(function, calls);
  if (any_of(module, [&](const Function &function) {
        return function.hasExternalLinkage() && function.getName() != "main" &&
               watcher.testsForCaller(function);
      }))
    announceHelper(module);
}

} // namespace tornado
