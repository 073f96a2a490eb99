// Rewrites the operations that LLVM has, and `arith` or OpenCL C lacks, in
// terms of simpler ones. It runs last, since instcombine would undo it.

#include "Steps.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tornado::extract {
namespace {

class Expander {
public:
  explicit Expander(Instruction &instruction)
      : instruction(instruction), builder(&instruction) {}

  /// The replacement, or null to keep the instruction.
  Value *run() {
    if (auto *call = dyn_cast<IntrinsicInst>(&instruction))
      return call->arg_empty() || operand(0)->getType()->isVectorTy()
                 ? nullptr
                 : expandIntrinsic(*call);
    if (isa<BitCastInst>(instruction))
      return expandVectorCast();
    if (auto *phi = dyn_cast<PHINode>(&instruction);
        phi && type()->isStructTy())
      return expandStructPhi(*phi);
    if (isa<SelectInst, FreezeInst>(instruction) && type()->isStructTy())
      return expandStructChoice();
    return nullptr;
  }

private:
  Value *operand(unsigned index) const { return instruction.getOperand(index); }
  Type *type() const { return instruction.getType(); }
  static Value *constant(Value *like, std::int64_t value) {
    return ConstantInt::get(like->getType(), value, /*IsSigned=*/true,
                            /*ImplicitTrunc=*/true);
  }
  static unsigned bitsOf(Value *value) {
    return value->getType()->getPrimitiveSizeInBits();
  }

  Value *pair(Value *first, Value *second) {
    return builder.CreateInsertValue(
        builder.CreateInsertValue(PoisonValue::get(type()), first, 0), second,
        1);
  }

  Value *expandStructPhi(PHINode &phi) {
    IRBuilder<> after(phi.getParent(), phi.getParent()->getFirstInsertionPt());
    Value *whole = PoisonValue::get(type());
    for (unsigned field = 0; field < type()->getStructNumElements(); ++field) {
      PHINode *part = builder.CreatePHI(type()->getStructElementType(field), 2);
      for (auto [value, block] : zip(phi.incoming_values(), phi.blocks()))
        part->addIncoming(IRBuilder<>(block->getTerminator())
                              .CreateExtractValue(value, field),
                          block);
      whole = after.CreateInsertValue(whole, part, field);
    }
    return whole;
  }

  Value *expandStructChoice() {
    if (isa<FreezeInst>(instruction))
      return operand(0);
    Value *whole = PoisonValue::get(type());
    for (unsigned field = 0; field < type()->getStructNumElements(); ++field)
      whole = builder.CreateInsertValue(
          whole,
          builder.CreateSelect(operand(0),
                               builder.CreateExtractValue(operand(1), field),
                               builder.CreateExtractValue(operand(2), field)),
          field);
    return whole;
  }

  /// Calling conventions pack small structs as vectors and integers.
  Value *expandVectorCast() {
    auto *from = dyn_cast<FixedVectorType>(operand(0)->getType());
    auto *to = dyn_cast<FixedVectorType>(type());
    if (!from == !to)
      return nullptr;
    FixedVectorType *vector = from ? from : to;
    const unsigned laneBits = vector->getScalarSizeInBits();
    Type *lane = builder.getIntNTy(laneBits),
         *whole = builder.getIntNTy(bitsOf(&instruction));
    Value *result = Constant::getNullValue(from ? whole : to);
    for (unsigned index = 0; index < vector->getNumElements(); ++index) {
      const std::uint64_t shift = std::uint64_t{index} * laneBits;
      if (from) {
        Value *bits = builder.CreateBitCast(
            builder.CreateExtractElement(operand(0), index), lane);
        result = builder.CreateOr(
            builder.CreateShl(builder.CreateZExt(bits, whole), shift), result);
      } else {
        Value *bits =
            builder.CreateLShr(builder.CreateBitCast(operand(0), whole), shift);
        result = builder.CreateInsertElement(
            result,
            builder.CreateBitCast(builder.CreateTrunc(bits, lane),
                                  to->getElementType()),
            index);
      }
    }
    return builder.CreateBitCast(result, type());
  }

  Value *funnelShift(bool left) {
    const unsigned bits = bitsOf(&instruction);
    Value *amount = builder.CreateURem(operand(2), constant(operand(2), bits));
    Value *rest = builder.CreateSub(constant(amount, bits - 1), amount);
    Value *high =
        left ? builder.CreateShl(operand(0), amount)
             : builder.CreateShl(builder.CreateShl(operand(0), 1), rest);
    Value *low =
        left ? builder.CreateLShr(builder.CreateLShr(operand(1), 1), rest)
             : builder.CreateLShr(operand(1), amount);
    return builder.CreateOr(high, low);
  }

  Value *reverseGroups(unsigned size) {
    const unsigned bits = bitsOf(&instruction);
    Value *result = constant(&instruction, 0);
    for (unsigned at = 0; at < bits; at += size) {
      Value *group = builder.CreateAnd(builder.CreateLShr(operand(0), at),
                                       (1U << size) - 1);
      result =
          builder.CreateOr(builder.CreateShl(group, bits - size - at), result);
    }
    return result;
  }

  /// The wrapped result, and whether it differs from the true one.
  std::pair<Value *, Value *> checked(const BinaryOpIntrinsic &call) {
    Value *a = operand(0), *b = operand(1), *zero = constant(a, 0);
    Value *result = builder.CreateBinOp(call.getBinaryOp(), a, b);
    const bool adds = call.getBinaryOp() == Instruction::Add;
    if (call.getBinaryOp() != Instruction::Mul) {
      if (!call.isSigned())
        return {result, adds ? builder.CreateICmpULT(result, a)
                             : builder.CreateICmpULT(a, b)};
      return {result, builder.CreateXor(builder.CreateICmpSLT(result, a),
                                        adds ? builder.CreateICmpSLT(b, zero)
                                             : builder.CreateICmpSGT(b, zero))};
    }
    Value *isZero = builder.CreateIsNull(a);
    Value *isMinusOne = call.isSigned()
                            ? builder.CreateICmpEQ(a, constant(a, -1))
                            : builder.getFalse();
    Value *divisor = builder.CreateSelect(builder.CreateOr(isZero, isMinusOne),
                                          constant(a, 1), a);
    Value *undone = call.isSigned() ? builder.CreateSDiv(result, divisor)
                                    : builder.CreateUDiv(result, divisor);
    Value *isLeast = builder.CreateICmpEQ(
        b, builder.getInt(APInt::getSignedMinValue(bitsOf(a))));
    return {result, builder.CreateSelect(
                        isMinusOne, isLeast,
                        builder.CreateAnd(builder.CreateNot(isZero),
                                          builder.CreateICmpNE(undone, b)))};
  }

  Value *saturate(const BinaryOpIntrinsic &call) {
    const auto [result, overflows] = checked(call);
    const bool adds = call.getBinaryOp() == Instruction::Add;
    if (!call.isSigned() && !adds)
      return builder.CreateSub(builder.CreateBinaryIntrinsic(
                                   Intrinsic::umax, operand(0), operand(1)),
                               operand(1));
    const unsigned bits = bitsOf(result);
    Value *limit = !call.isSigned()
                       ? constant(result, -1)
                       : builder.CreateSelect(
                             builder.CreateIsNeg(result),
                             builder.getInt(APInt::getSignedMaxValue(bits)),
                             builder.getInt(APInt::getSignedMinValue(bits)));
    return builder.CreateSelect(overflows, limit, result);
  }

  Value *classify(unsigned classes) {
    const fltSemantics &format = operand(0)->getType()->getFltSemantics();
    Value *bits = builder.CreateBitCast(operand(0),
                                        builder.getIntNTy(bitsOf(operand(0))));
    Value *size =
        builder.CreateAnd(bits, APInt::getSignedMaxValue(bitsOf(bits)));
    Value *negative = builder.CreateIsNeg(bits),
          *positive = builder.CreateNot(negative);
    const APInt infinity = APFloat::getInf(format).bitcastToAPInt();
    const APInt normal =
        APFloat::getSmallestNormalized(format).bitcastToAPInt();
    const APInt quiet = APFloat::getQNaN(format).bitcastToAPInt();
    const APInt zero = APInt::getZero(bitsOf(bits));
    Value *result = builder.getFalse();
    auto allow = [&](FPClassTest ifPositive, FPClassTest ifNegative,
                     const APInt &begin, const APInt &end) {
      const bool plus = classes & ifPositive, minus = classes & ifNegative;
      if (!plus && !minus)
        return;
      Value *within =
          builder.CreateICmpULT(builder.CreateSub(size, builder.getInt(begin)),
                                builder.getInt(end - begin));
      if (plus != minus)
        within = builder.CreateAnd(within, plus ? positive : negative);
      result = builder.CreateOr(within, result);
    };
    allow(fcPosZero, fcNegZero, zero, zero + 1);
    allow(fcPosSubnormal, fcNegSubnormal, zero + 1, normal);
    allow(fcPosNormal, fcNegNormal, normal, infinity);
    allow(fcPosInf, fcNegInf, infinity, infinity + 1);
    allow(fcSNan, fcSNan, infinity + 1, quiet);
    allow(fcQNan, fcQNan, quiet, APInt::getSignMask(bitsOf(bits)));
    return result;
  }

  Value *frexp() {
    Value *x = operand(0);
    Type *real = x->getType();
    const FunctionCallee ilogb = instruction.getModule()->getOrInsertFunction(
        real->isFloatTy() ? "ilogbf" : "ilogb", builder.getInt32Ty(), real);
    CallInst *logarithm = builder.CreateCall(ilogb, x);
    logarithm->setDoesNotAccessMemory();
    Value *exponent = builder.CreateSelect(
        classify(fcNormal | fcSubnormal),
        builder.CreateAdd(logarithm, builder.getInt32(1)), builder.getInt32(0));
    return pair(builder.CreateLdexp(x, builder.CreateNeg(exponent)), exponent);
  }

  Value *modf() {
    Value *x = operand(0), *whole = unary(Intrinsic::trunc);
    Value *fraction =
        builder.CreateSelect(classify(fcInf), ConstantFP::getZero(x->getType()),
                             builder.CreateFSub(x, whole));
    return pair(builder.CreateCopySign(fraction, x), whole);
  }

  Value *unary(Intrinsic::ID id) {
    return builder.CreateUnaryIntrinsic(id, operand(0));
  }

  Value *expandIntrinsic(IntrinsicInst &call) {
    if (auto *overflow = dyn_cast<WithOverflowInst>(&call)) {
      const auto [result, overflows] = checked(*overflow);
      return pair(result, overflows);
    }
    if (auto *saturating = dyn_cast<SaturatingInst>(&call))
      return saturate(*saturating);
    if (auto *order = dyn_cast<CmpIntrinsic>(&call)) {
      auto holds = [&](CmpInst::Predicate predicate) {
        return builder.CreateZExt(
            builder.CreateICmp(predicate, operand(0), operand(1)), type());
      };
      return builder.CreateSub(holds(order->getGTPredicate()),
                               holds(order->getLTPredicate()));
    }
    switch (call.getIntrinsicID()) {
    case Intrinsic::fmuladd:
      return builder.CreateFAdd(builder.CreateFMul(operand(0), operand(1)),
                                operand(2));
    case Intrinsic::abs:
      return builder.CreateBinaryIntrinsic(Intrinsic::smax, operand(0),
                                           builder.CreateNeg(operand(0)));
    case Intrinsic::fshl:
      return funnelShift(/*left=*/true);
    case Intrinsic::fshr:
      return funnelShift(/*left=*/false);
    case Intrinsic::bswap:
      return reverseGroups(8);
    case Intrinsic::bitreverse:
      return reverseGroups(1);
    case Intrinsic::is_fpclass:
      return classify(cast<ConstantInt>(operand(1))->getZExtValue());
    case Intrinsic::frexp:
      return frexp();
    case Intrinsic::modf:
      return modf();
    case Intrinsic::sincos:
      return pair(unary(Intrinsic::sin), unary(Intrinsic::cos));
    case Intrinsic::lround:
    case Intrinsic::llround:
      return builder.CreateFPToSI(unary(Intrinsic::round), type());
    case Intrinsic::lrint:
    case Intrinsic::llrint:
      return builder.CreateFPToSI(unary(Intrinsic::rint), type());
    case Intrinsic::powi:
      return builder.CreateBinaryIntrinsic(
          Intrinsic::pow, operand(0), builder.CreateSIToFP(operand(1), type()));
    case Intrinsic::minimumnum:
      return builder.CreateMinNum(operand(0), operand(1));
    case Intrinsic::maximumnum:
      return builder.CreateMaxNum(operand(0), operand(1));
    case Intrinsic::ptrmask: {
      Value *address = builder.CreatePtrToInt(operand(0), builder.getInt64Ty());
      return builder.CreatePtrAdd(
          operand(0),
          builder.CreateSub(builder.CreateAnd(address, operand(1)), address));
    }
    case Intrinsic::launder_invariant_group:
    case Intrinsic::strip_invariant_group:
    case Intrinsic::arithmetic_fence:
      return operand(0);
    default:
      return nullptr;
    }
  }

  Instruction &instruction;
  IRBuilder<> builder;
};

} // namespace

bool expandOperations(Function &function) {
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (Value *replacement = Expander(instruction).run()) {
      instruction.replaceAllUsesWith(replacement);
      instruction.eraseFromParent();
      changed = true;
    }
  return changed;
}

} // namespace tornado::extract
