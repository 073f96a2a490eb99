// Libraries of small vectors name the host's own instructions, in intrinsics
// and in assembly. This says in plain code what those do.

#include "Steps.h"

#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace tornado::extract {

static Value *extremum(IRBuilder<> &builder, bool isMax, Value *a, Value *b) {
  return builder.CreateSelect(
      isMax ? builder.CreateFCmpOGT(a, b) : builder.CreateFCmpOLT(a, b), a, b);
}

/// What does not fit becomes the least integer.
static Value *toInteger(IRBuilder<> &builder, Value *real, Type *type,
                        bool truncates) {
  real = builder.CreateUnaryIntrinsic(
      truncates ? Intrinsic::trunc : Intrinsic::rint, real);
  const unsigned bits = type->getScalarSizeInBits();
  Value *fits = builder.CreateFCmpOLT(
      builder.CreateUnaryIntrinsic(Intrinsic::fabs, real),
      ConstantFP::get(real->getType(),
                      std::ldexp(1, static_cast<int>(bits) - 1)));
  return builder.CreateSelect(
      fits, builder.CreateFPToSI(real, type),
      ConstantInt::get(type, APInt::getSignedMinValue(bits)));
}

static Value *shift(IRBuilder<> &builder, StringRef name, Value *lanes,
                    const ConstantInt &count) {
  const std::uint64_t last = lanes->getType()->getScalarSizeInBits() - 1,
                      by = count.getZExtValue();
  if (name == "psrai")
    return builder.CreateAShr(lanes, std::min(by, last));
  if (by > last)
    return Constant::getNullValue(lanes->getType());
  return name == "pslli" ? builder.CreateShl(lanes, by)
                         : builder.CreateLShr(lanes, by);
}

/// `name` is what follows the name of the instruction set.
static Value *lowerIntrinsic(IRBuilder<> &builder, CallBase &call,
                             StringRef name) {
  const auto [operation, form] = name.split('.');
  const bool isPacked = form.starts_with("ps") || form.starts_with("pd"),
             truncates = name.starts_with("cvtt");
  Value *first = call.getArgOperand(0);
  Type *type = call.getType();
  auto *immediate =
      dyn_cast<ConstantInt>(call.getArgOperand(call.arg_size() - 1));
  if (isPacked && (operation == "max" || operation == "min") &&
      call.arg_size() == 2)
    return extremum(builder, operation == "max", first, call.getArgOperand(1));
  if (isPacked && (operation == "rsqrt" || operation == "rcp"))
    return builder.CreateFDiv(ConstantFP::get(type, 1),
                              operation == "rcp" ? first
                                                 : builder.CreateUnaryIntrinsic(
                                                       Intrinsic::sqrt, first));
  if (isPacked && operation == "round" && immediate) {
    constexpr std::array ways{Intrinsic::rint, Intrinsic::floor,
                              Intrinsic::ceil, Intrinsic::trunc};
    const std::uint64_t mode = immediate->getZExtValue();
    return builder.CreateUnaryIntrinsic(ways[mode & 4 ? 0 : mode & 3], first);
  }
  if (name.starts_with("cvt") && name.contains("2si") && call.arg_size() == 1)
    return toInteger(builder,
                     builder.CreateExtractElement(first, std::uint64_t{0}),
                     type, truncates);
  if (name.starts_with("cvt") && name.contains("ps2dq") && call.arg_size() == 1)
    return toInteger(builder, first, type, truncates);
  if (immediate && is_contained({"pslli", "psrli", "psrai"}, operation))
    return shift(builder, operation, first, *immediate);
  return nullptr;
}

static Value *lowerAssembly(IRBuilder<> &builder, CallBase &call,
                            StringRef text) {
  for (const bool isMax : {false, true})
    for (const char *form : {"s", "d"})
      if (const std::string name = std::string(isMax ? "maxp" : "minp") + form;
          call.arg_size() == 2 &&
          (text == name + " $1, $0" || text == "v" + name + " $1, $2, $0"))
        return extremum(builder, isMax, call.getArgOperand(1),
                        call.getArgOperand(0));
  if (call.arg_size() == 3 &&
      (text == "vfmadd231ps $1, $2, $0" || text == "vfmadd231pd $1, $2, $0"))
    return builder.CreateIntrinsic(Intrinsic::fma, call.getType(),
                                   SmallVector<Value *>(call.args()));
  return nullptr;
}

/// It only keeps the host's compiler from moving code.
static bool isBarrier(const CallBase &call, StringRef text) {
  return (text.empty() || (text.starts_with("#") && !text.contains('\n'))) &&
         (call.getType()->isVoidTy() ||
          (call.arg_size() == 1 &&
           call.getType() == call.getArgOperand(0)->getType()));
}

bool lowerHostInstruction(CallBase &call) {
  IRBuilder<> builder(&call);
  const auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand());
  StringRef name = call.getCalledOperand()->getName();
  Value *plain = nullptr;
  if (assembly && isa<CallInst>(call) &&
      isBarrier(call, assembly->getAsmString())) {
    if (!call.use_empty())
      call.replaceAllUsesWith(call.getArgOperand(0));
    call.eraseFromParent();
    return true;
  }
  if (assembly && call.getType()->isFPOrFPVectorTy())
    plain = lowerAssembly(builder, call, assembly->getAsmString());
  else if (name.consume_front("llvm.x86.") && !call.arg_empty())
    plain = lowerIntrinsic(builder, call, name.split('.').second);
  if (!plain)
    return false;
  call.replaceAllUsesWith(plain);
  call.eraseFromParent();
  return true;
}

} // namespace tornado::extract
