// Devices have no integers beyond 64 bits, so those of up to 128 become two
// halves. The upper half of an N-bit integer has N - 64 bits.

#include "Steps.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/IntegerDivision.h"

using namespace llvm;

namespace tornado::extract {
namespace {

bool isWide(const Value *value) {
  Type *type = value->getType();
  return type->isIntegerTy() && type->getIntegerBitWidth() > 64 &&
         type->getIntegerBitWidth() <= 128;
}

struct Halves {
  Value *low = nullptr;
  Value *high = nullptr;
};

/// Leaves the wide instructions in place for dead-code elimination, so that one
/// with no expansion survives to be refused at its own line.
class Splitter {
public:
  explicit Splitter(Function &function)
      : function(function), builder(function.getContext()) {}

  void run() {
    SmallVector<Instruction *> work;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
      for (Instruction &instruction : *block)
        if (isWide(&instruction) || any_of(instruction.operands(), isWide))
          work.push_back(&instruction);
    for (Instruction *instruction : work) {
      builder.SetInsertPoint(instruction);
      if (isWide(instruction))
        record(*instruction, split(*instruction));
      else
        replaceUser(*instruction);
    }
    for (PHINode *phi : phis)
      for (auto [value, block] : zip(phi->incoming_values(), phi->blocks())) {
        builder.SetInsertPoint(block->getTerminator());
        const Halves incoming = stored(value);
        cast<PHINode>(known[phi].low)->addIncoming(incoming.low, block);
        cast<PHINode>(known[phi].high)->addIncoming(incoming.high, block);
      }
  }

private:
  Type *highType(Value *value) {
    return builder.getIntNTy(value->getType()->getIntegerBitWidth() - 64);
  }

  void record(Instruction &instruction, Halves halves) {
    if (halves.low)
      known[&instruction] = {
          halves.low, builder.CreateTrunc(halves.high, highType(&instruction))};
  }

  Halves stored(Value *value) {
    if (const auto found = known.find(value); found != known.end())
      return found->second;
    return {
        builder.CreateTrunc(value, builder.getInt64Ty()),
        builder.CreateTrunc(builder.CreateLShr(value, 64), highType(value))};
  }

  /// Any integer, extended to two halves of 64 bits.
  Halves get(Value *value, bool isSigned = false) {
    if (isWide(value)) {
      const Halves halves = stored(value);
      return {halves.low, builder.CreateIntCast(
                              halves.high, builder.getInt64Ty(), isSigned)};
    }
    Value *low = builder.CreateIntCast(value, builder.getInt64Ty(), isSigned);
    return {low, isSigned ? builder.CreateAShr(low, 63) : builder.getInt64(0)};
  }

  Halves select(Value *condition, Halves a, Halves b) {
    return {builder.CreateSelect(condition, a.low, b.low),
            builder.CreateSelect(condition, a.high, b.high)};
  }

  Value *compare(CmpInst::Predicate predicate, Value *left, Value *right) {
    const Halves a = get(left, CmpInst::isSigned(predicate)),
                 b = get(right, CmpInst::isSigned(predicate));
    return builder.CreateSelect(
        builder.CreateICmpEQ(a.high, b.high),
        builder.CreateICmp(ICmpInst::getUnsignedPredicate(predicate), a.low,
                           b.low),
        builder.CreateICmp(predicate, a.high, b.high));
  }

  Value *multiplyHigh(Value *a, Value *b) {
    auto low = [&](Value *word) { return builder.CreateAnd(word, 0xffffffff); };
    auto high = [&](Value *word) { return builder.CreateLShr(word, 32); };
    Value *first = builder.CreateAdd(builder.CreateMul(high(a), low(b)),
                                     high(builder.CreateMul(low(a), low(b))));
    Value *second =
        builder.CreateAdd(builder.CreateMul(low(a), high(b)), low(first));
    return builder.CreateAdd(builder.CreateMul(high(a), high(b)),
                             builder.CreateAdd(high(first), high(second)));
  }

  Halves shift(Instruction::BinaryOps opcode, Halves a, Value *amount) {
    Value *within = builder.CreateAnd(amount, 63),
          *rest = builder.CreateXor(within, 63);
    Value *crosses = builder.CreateIsNotNull(builder.CreateAnd(amount, 64));
    if (opcode == Instruction::Shl) {
      Value *low = builder.CreateShl(a.low, within);
      Value *high = builder.CreateOr(
          builder.CreateShl(a.high, within),
          builder.CreateLShr(builder.CreateLShr(a.low, 1), rest));
      return select(crosses, {builder.getInt64(0), low}, {low, high});
    }
    Value *high = builder.CreateBinOp(opcode, a.high, within);
    Value *low =
        builder.CreateOr(builder.CreateLShr(a.low, within),
                         builder.CreateShl(builder.CreateShl(a.high, 1), rest));
    Value *fill = opcode == Instruction::AShr ? builder.CreateAShr(a.high, 63)
                                              : builder.getInt64(0);
    return select(crosses, {high, fill}, {low, high});
  }

  Halves splitBinary(BinaryOperator &op) {
    const auto opcode = op.getOpcode();
    const Halves a = get(op.getOperand(0), opcode == Instruction::AShr),
                 b = get(op.getOperand(1));
    if (op.isShift())
      return shift(opcode, a, b.low);
    if (op.isIntDivRem())
      return {};
    Value *low = builder.CreateBinOp(opcode, a.low, b.low);
    if (opcode == Instruction::Mul)
      return {low, builder.CreateAdd(
                       multiplyHigh(a.low, b.low),
                       builder.CreateAdd(builder.CreateMul(a.low, b.high),
                                         builder.CreateMul(a.high, b.low)))};
    Value *high = builder.CreateBinOp(opcode, a.high, b.high);
    if (op.isBitwiseLogicOp())
      return {low, high};
    Value *carry = opcode == Instruction::Add
                       ? builder.CreateICmpULT(low, a.low)
                       : builder.CreateICmpULT(a.low, b.low);
    return {low, builder.CreateBinOp(
                     opcode, high, builder.CreateZExt(carry, high->getType()))};
  }

  Halves splitIntrinsic(IntrinsicInst &call) {
    if (auto *extreme = dyn_cast<MinMaxIntrinsic>(&call))
      return select(compare(extreme->getPredicate(), extreme->getLHS(),
                            extreme->getRHS()),
                    get(extreme->getLHS()), get(extreme->getRHS()));
    const Intrinsic::ID id = call.getIntrinsicID();
    if (call.getType()->getIntegerBitWidth() != 128 ||
        !is_contained({Intrinsic::ctpop, Intrinsic::ctlz, Intrinsic::cttz}, id))
      return {};
    auto count = [&](Value *word) -> Value * {
      return id == Intrinsic::ctpop
                 ? builder.CreateUnaryIntrinsic(id, word)
                 : builder.CreateBinaryIntrinsic(id, word, builder.getFalse());
    };
    auto [first, second] = get(call.getArgOperand(0));
    if (id == Intrinsic::ctlz)
      std::swap(first, second);
    Value *goesOn = id == Intrinsic::ctpop ? builder.getTrue()
                                           : builder.CreateIsNull(first);
    return get(builder.CreateAdd(
        count(first),
        builder.CreateSelect(goesOn, count(second), builder.getInt64(0))));
  }

  Value *upperAddress(Value *pointer) {
    return builder.CreatePtrAdd(pointer, builder.getInt64(8));
  }

  Halves split(Instruction &instruction) {
    if (auto *op = dyn_cast<BinaryOperator>(&instruction))
      return splitBinary(*op);
    if (auto *call = dyn_cast<IntrinsicInst>(&instruction))
      return splitIntrinsic(*call);
    if (auto *phi = dyn_cast<PHINode>(&instruction)) {
      phis.push_back(phi);
      return {builder.CreatePHI(builder.getInt64Ty(), 2),
              builder.CreatePHI(highType(phi), 2)};
    }
    if (auto *load = dyn_cast<LoadInst>(&instruction); load && load->isSimple())
      return {builder.CreateAlignedLoad(builder.getInt64Ty(),
                                        load->getPointerOperand(),
                                        load->getAlign()),
              builder.CreateAlignedLoad(highType(load),
                                        upperAddress(load->getPointerOperand()),
                                        commonAlignment(load->getAlign(), 8))};
    if (isa<SelectInst>(instruction))
      return select(instruction.getOperand(0), get(instruction.getOperand(1)),
                    get(instruction.getOperand(2)));
    if (isa<ZExtInst, SExtInst, FreezeInst>(instruction) ||
        (isa<TruncInst>(instruction) && isWide(instruction.getOperand(0))))
      return get(instruction.getOperand(0), isa<SExtInst>(instruction));
    return {};
  }

  /// Keeps the top 64 significant bits, with a lowest bit that stands for all
  /// the rest, so that the conversion rounds once.
  Value *toFloat(Halves a, bool isSigned, Type *type) {
    Value *negative =
        isSigned ? builder.CreateIsNeg(a.high) : builder.getFalse();
    a = select(
        negative,
        {builder.CreateNeg(a.low),
         builder.CreateAdd(builder.CreateNot(a.high),
                           builder.CreateZExt(builder.CreateIsNull(a.low),
                                              builder.getInt64Ty()))},
        a);
    Value *zeros = builder.CreateBinaryIntrinsic(Intrinsic::ctlz, a.high,
                                                 builder.getFalse());
    const Halves top = shift(Instruction::Shl, a, zeros);
    Value *size = builder.CreateLdexp(
        builder.CreateUIToFP(
            builder.CreateOr(
                top.high, builder.CreateZExt(builder.CreateIsNotNull(top.low),
                                             builder.getInt64Ty())),
            type),
        builder.CreateSub(builder.getInt32(64),
                          builder.CreateTrunc(zeros, builder.getInt32Ty())));
    return builder.CreateSelect(negative, builder.CreateFNeg(size), size);
  }

  void replaceUser(Instruction &user) {
    Value *first = user.getOperand(0);
    if (auto *store = dyn_cast<StoreInst>(&user); store && store->isSimple()) {
      const Halves halves = stored(first);
      builder.CreateAlignedStore(halves.low, store->getPointerOperand(),
                                 store->getAlign());
      builder.CreateAlignedStore(halves.high,
                                 upperAddress(store->getPointerOperand()),
                                 commonAlignment(store->getAlign(), 8));
      store->eraseFromParent();
    } else if (auto *test = dyn_cast<ICmpInst>(&user)) {
      user.replaceAllUsesWith(
          compare(test->getPredicate(), first, user.getOperand(1)));
    } else if (isa<TruncInst>(user)) {
      user.replaceAllUsesWith(
          builder.CreateTrunc(get(first).low, user.getType()));
    } else if (isa<SIToFPInst, UIToFPInst>(user)) {
      user.replaceAllUsesWith(toFloat(get(first, isa<SIToFPInst>(user)),
                                      isa<SIToFPInst>(user), user.getType()));
    }
  }

  Function &function;
  IRBuilder<> builder;
  DenseMap<Value *, Halves> known;
  SmallVector<PHINode *> phis;
};

} // namespace

bool expandWideDivisions(Function &function) {
  SmallVector<BinaryOperator *> divisions;
  for (Instruction &instruction : instructions(function))
    if (instruction.isIntDivRem() && isWide(&instruction))
      divisions.push_back(cast<BinaryOperator>(&instruction));
  for (BinaryOperator *division : divisions)
    if (division->getOpcode() == Instruction::UDiv ||
        division->getOpcode() == Instruction::SDiv)
      expandDivision(division);
    else
      expandRemainder(division);
  return !divisions.empty();
}

void splitWideIntegers(Function &function) { Splitter(function).run(); }

} // namespace tornado::extract
