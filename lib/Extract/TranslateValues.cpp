#include "ValueTranslator.h"

#include "BFloat.h"

#include "llvm/IR/IntrinsicInst.h"

#include <cmath>

using namespace mlir;

namespace tornado::extract {

using Opcode = llvm::Instruction;

Type ValueTranslator::typeOf(llvm::Type *type) {
  if (type->isPointerTy())
    return builder.getI64Type();
  if (type->isHalfTy())
    return builder.getF16Type();
  if (type->isBFloatTy())
    return builder.getI16Type();
  if (type->isFloatTy())
    return builder.getF32Type();
  if (type->isDoubleTy())
    return builder.getF64Type();
  if (!type->isIntegerTy() || type->getIntegerBitWidth() > 64)
    return nullptr;
  const unsigned bits = type->getIntegerBitWidth();
  return builder.getIntegerType(bits == 1 ? 1
                                          : std::max(8U, llvm::bit_ceil(bits)));
}

Location
ValueTranslator::locationOf(const llvm::Instruction &instruction) const {
  const Location place =
      toLocation(builder.getContext(), instruction.getDebugLoc());
  return isa<UnknownLoc>(place) ? fallback : place;
}

void ValueTranslator::bind(llvm::Value *source, Value value) {
  const std::string name = sourceName(source);
  // The results of an operation share one location.
  Operation *op = value.getDefiningOp();
  if (!name.empty() && nameOf(value.getLoc()).empty() && !constantOf(value) &&
      (!op || (op->getNumResults() == 1 && !isa<scf::ForOp>(op))))
    builder.named(value, name);
  values[source] = value;
}

Value ValueTranslator::get(llvm::Value *source) {
  if (const Value known = values.lookup(source))
    return known;
  const Type type = typeOf(source->getType());
  if (auto *integer = dyn_cast<llvm::ConstantInt>(source))
    return builder.integer(type,
                           static_cast<std::int64_t>(integer->getZExtValue()));
  if (auto *real = dyn_cast<llvm::ConstantFP>(source))
    return type.isInteger()
               ? builder.constant(builder.getIntegerAttr(
                     type, real->getValue().bitcastToAPInt()))
               : builder.constant(builder.getFloatAttr(type, real->getValue()));
  if (isa<llvm::ConstantPointerNull>(source))
    return builder.i64(0);
  if (auto *expression = dyn_cast<llvm::ConstantExpr>(source)) {
    const std::unique_ptr<llvm::Instruction, llvm::ValueDeleter> spelled(
        expression->getAsInstruction());
    const Value value = convert(*spelled);
    roots.erase(spelled.get());
    if (value)
      return value;
  }
  return builder.make<UndefinedOp>(type);
}

Value ValueTranslator::masked(Value value, llvm::Type *type) {
  if (!type->isIntegerTy() ||
      value.getType().isInteger(type->getIntegerBitWidth()))
    return value;
  const auto mask =
      llvm::maskTrailingOnes<std::uint64_t>(type->getIntegerBitWidth());
  return builder.bitAnd(
      value, builder.integer(value.getType(), static_cast<std::int64_t>(mask)));
}

Value ValueTranslator::getSigned(llvm::Value *source) {
  const Value value = getFor(source, nullptr);
  if (!source->getType()->isIntegerTy())
    return value;
  const Value spare = builder.integer(
      value.getType(), value.getType().getIntOrFloatBitWidth() -
                           source->getType()->getIntegerBitWidth());
  return builder.fold<arith::ShRSIOp>(builder.fold<arith::ShLIOp>(value, spare),
                                      spare);
}

Value ValueTranslator::resizeReal(Value value, Type type) {
  if (value.getType() == type || type.isInteger())
    return value;
  if (value.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return builder.make<arith::ExtFOp>(type, value);
  return builder.make<arith::TruncFOp>(type, value);
}

Value ValueTranslator::getReal(llvm::Value *source) {
  if (source->getType()->isBFloatTy())
    return fromBFloat(builder, get(source));
  return source->getType()->isHalfTy()
             ? resizeReal(get(source), builder.getF32Type())
             : get(source);
}

Value ValueTranslator::convertInteger(llvm::BinaryOperator &op) {
  llvm::Value *left = op.getOperand(0), *right = op.getOperand(1);
  const Value a = get(left), b = get(right);
  const bool isFullWidth =
      a.getType().isInteger(op.getType()->getIntegerBitWidth());
  const bool isDisjoint = op.getOpcode() == Opcode::Or &&
                          !a.getType().isInteger(1) &&
                          cast<llvm::PossiblyDisjointInst>(op).isDisjoint();
  const auto flags =
      isFullWidth && (isDisjoint || (isa<llvm::OverflowingBinaryOperator>(op) &&
                                     op.hasNoSignedWrap()))
          ? arith::IntegerOverflowFlags::nsw
          : arith::IntegerOverflowFlags::none;
  switch (isDisjoint ? Opcode::Add : op.getOpcode()) {
  case Opcode::Add:
    return builder.fold<arith::AddIOp>(a, b, flags);
  case Opcode::Sub:
    return builder.fold<arith::SubIOp>(a, b, flags);
  case Opcode::Mul:
    return builder.fold<arith::MulIOp>(a, b, flags);
  case Opcode::Shl:
    return builder.fold<arith::ShLIOp>(a, b, flags);
  case Opcode::LShr:
    return builder.fold<arith::ShRUIOp>(a, b);
  case Opcode::AShr:
    return builder.fold<arith::ShRSIOp>(getSigned(left), b);
  case Opcode::UDiv:
    return builder.udiv(a, b);
  case Opcode::URem:
    return builder.urem(a, b);
  case Opcode::SDiv:
    return builder.fold<arith::DivSIOp>(getSigned(left), getSigned(right));
  case Opcode::SRem:
    return builder.fold<arith::RemSIOp>(getSigned(left), getSigned(right));
  case Opcode::And:
    return builder.bitAnd(a, b);
  case Opcode::Or:
    return builder.bitOr(a, b);
  case Opcode::Xor:
    return builder.apply(Operator::Xor, a, b);
  default:
    return nullptr;
  }
}

Value ValueTranslator::convertFloat(llvm::Instruction &op) {
  const Value a = getReal(op.getOperand(0));
  if (op.getOpcode() == Opcode::FNeg)
    return builder.make<arith::NegFOp>(a);
  const Value b = getReal(op.getOperand(1));
  switch (op.getOpcode()) {
  case Opcode::FAdd:
    return builder.make<arith::AddFOp>(a, b);
  case Opcode::FSub:
    return builder.make<arith::SubFOp>(a, b);
  case Opcode::FMul:
    return builder.make<arith::MulFOp>(a, b);
  case Opcode::FDiv:
    return builder.make<arith::DivFOp>(a, b);
  default:
    return builder.make<LibmOp>(a.getType(), "fmod", ValueRange{a, b});
  }
}

Value ValueTranslator::convertCompare(llvm::CmpInst &compare) {
  llvm::Value *left = compare.getOperand(0), *right = compare.getOperand(1);
  // The two IRs spell their predicates alike.
  const StringRef spelling =
      llvm::CmpInst::getPredicateName(compare.getPredicate());
  if (const auto real = arith::symbolizeCmpFPredicate(spelling);
      real && compare.isFPPredicate())
    return builder.fold<arith::CmpFOp>(*real, getReal(left), getReal(right));
  if (left->getType()->isPointerTy() && rootOf(left) &&
      rootOf(left) == rootOf(right)) {
    const StringRef asSigned = llvm::CmpInst::getPredicateName(
        llvm::ICmpInst::getSignedPredicate(compare.getPredicate()));
    return builder.compare(arith::symbolizeCmpIPredicate(asSigned).value_or(
                               arith::CmpIPredicate::eq),
                           getFor(left, left), getFor(right, right));
  }
  auto operand = [&](llvm::Value *side) {
    return compare.isSigned() ? getSigned(side) : getFor(side, nullptr);
  };
  return builder.compare(arith::symbolizeCmpIPredicate(spelling).value_or(
                             arith::CmpIPredicate::eq),
                         operand(left), operand(right));
}

Value ValueTranslator::convertCast(llvm::CastInst &cast) {
  llvm::Value *source = cast.getOperand(0);
  const Type type = typeOf(cast.getType());
  const Type real = cast.getType()->is16bitFPTy() ? builder.getF64Type() : type;
  switch (cast.getOpcode()) {
  case Opcode::SExt:
    return builder.resize(getSigned(source), type, true);
  case Opcode::ZExt:
    if (cast.hasNonNeg())
      return builder.resize(get(source), type, true);
    [[fallthrough]];
  case Opcode::Trunc:
  case Opcode::PtrToInt:
  case Opcode::PtrToAddr:
  case Opcode::IntToPtr:
    return builder.resize(getFor(source, nullptr), type, false);
  case Opcode::FPExt:
  case Opcode::FPTrunc:
    return getReal(source);
  case Opcode::FPToSI:
    return builder.make<arith::FPToSIOp>(type, getReal(source));
  case Opcode::FPToUI:
    return builder.make<arith::FPToUIOp>(type, getReal(source));
  case Opcode::SIToFP:
    return builder.make<arith::SIToFPOp>(real, getSigned(source));
  case Opcode::UIToFP:
    return builder.make<arith::UIToFPOp>(real, get(source));
  case Opcode::BitCast:
    return builder.fromBits(builder.toBits(get(source)), type);
  default:
    return nullptr;
  }
}

/// Each library has its own exponents for zero and NaN.
static Value withHostExponents(Builder &builder, Value exponent, Value real) {
  const Value zero = builder.constant(builder.getZeroAttr(real.getType()));
  for (const auto &[predicate, special] :
       {std::pair{arith::CmpFPredicate::OEQ, FP_ILOGB0},
        std::pair{arith::CmpFPredicate::UNO, FP_ILOGBNAN}})
    exponent =
        builder.select(builder.make<arith::CmpFOp>(predicate, real, zero),
                       builder.i32(special), exponent);
  return exponent;
}

Value ValueTranslator::convertIntrinsic(llvm::CallInst &call) {
  if (const std::optional<StringRef> name = libmNameOf(call)) {
    const auto arguments = llvm::map_to_vector(
        call.args(), [&](llvm::Value *value) { return getReal(value); });
    const Value result = builder.make<LibmOp>(call.getType()->is16bitFPTy()
                                                  ? builder.getF32Type()
                                                  : typeOf(call.getType()),
                                              *name, arguments);
    return name == "ilogb" ? withHostExponents(builder, result, arguments[0])
                           : result;
  }
  if (call.arg_empty())
    return nullptr;
  llvm::Value *first = call.getArgOperand(0),
              *last = call.getArgOperand(call.arg_size() - 1);
  const Type type = typeOf(call.getType());
  switch (call.getIntrinsicID()) {
  // Folded, a minimum with the least value would lose its companions.
  case llvm::Intrinsic::smin:
    return builder.make<arith::MinSIOp>(getSigned(first), getSigned(last));
  case llvm::Intrinsic::smax:
    return builder.make<arith::MaxSIOp>(getSigned(first), getSigned(last));
  case llvm::Intrinsic::umin:
    return builder.make<arith::MinUIOp>(get(first), get(last));
  case llvm::Intrinsic::umax:
    return builder.make<arith::MaxUIOp>(get(first), get(last));
  case llvm::Intrinsic::minnum:
    return builder.apply(Operator::MinFloat, getReal(first), getReal(last));
  case llvm::Intrinsic::maxnum:
    return builder.apply(Operator::MaxFloat, getReal(first), getReal(last));
  case llvm::Intrinsic::ctpop:
    return builder.make<math::CtPopOp>(get(first));
  case llvm::Intrinsic::ctlz:
    return builder.sub(
        builder.make<math::CountLeadingZerosOp>(get(first)),
        builder.integer(type, type.getIntOrFloatBitWidth() -
                                  call.getType()->getIntegerBitWidth()));
  case llvm::Intrinsic::cttz: {
    const Value below = builder.bitAnd(
        builder.bitNot(get(first)),
        builder.apply(Operator::Add, get(first), builder.integer(type, -1)));
    return builder.make<math::CtPopOp>(masked(below, call.getType()));
  }
  default:
    return nullptr;
  }
}

Value ValueTranslator::convert(llvm::Instruction &instruction) {
  if (auto *step = dyn_cast<llvm::GEPOperator>(&instruction))
    return builder.add(getFor(step->getPointerOperand(), step),
                       distanceOf(*step));
  if (auto *access = dyn_cast<llvm::LoadInst>(&instruction))
    return loops.outer->contains(access) ? load(*access) : nullptr;
  if (auto *choice = dyn_cast<llvm::SelectInst>(&instruction))
    return builder.select(get(choice->getCondition()),
                          getFor(choice->getTrueValue(), choice),
                          getFor(choice->getFalseValue(), choice));
  if (isa<llvm::FreezeInst>(instruction))
    return getFor(instruction.getOperand(0), &instruction);
  if (auto *compare = dyn_cast<llvm::CmpInst>(&instruction))
    return convertCompare(*compare);

  Value result;
  if (auto *cast = dyn_cast<llvm::CastInst>(&instruction))
    result = convertCast(*cast);
  else if (auto *call = dyn_cast<llvm::CallInst>(&instruction))
    result = convertIntrinsic(*call);
  else if (!instruction.isBinaryOp() && !instruction.isUnaryOp())
    return nullptr;
  else if (instruction.getType()->isIntegerTy())
    result = convertInteger(llvm::cast<llvm::BinaryOperator>(instruction));
  else
    result = convertFloat(instruction);
  if (!result)
    return nullptr;
  if (instruction.getType()->isBFloatTy() && !result.getType().isInteger())
    return toBFloat(builder, result);
  return masked(resizeReal(result, typeOf(instruction.getType())),
                instruction.getType());
}

bool ValueTranslator::translatePrint(llvm::CallInst &call) {
  SmallVector<Value> arguments;
  for (llvm::Value *argument : llvm::drop_begin(call.args())) {
    // The host formats the line, and cannot see a device's local variables.
    if (argument->getType()->isPointerTy() &&
        isa_and_nonnull<llvm::AllocaInst>(rootOf(argument))) {
      emitError(builder.getLoc(),
                "a parallel loop cannot pass a local array to printf")
              .attachNote(builder.getLoc())
          << "print its elements one by one";
      failed = true;
    }
    arguments.push_back(getFor(argument, nullptr));
  }
  builder.make<PrintOp>(textOf(call), arguments,
                        constantOf(getFor(call.getArgOperand(0), nullptr)) !=
                            0);
  return true;
}

bool ValueTranslator::translateMarker(llvm::CallInst &call, Marker marker) {
  auto argument = [&](unsigned index) {
    return getFor(call.getArgOperand(index), nullptr);
  };
  switch (marker) {
  case Marker::Parallel:
  case Marker::Counter:
  case Marker::More:
  case Marker::Opaque:
    return true;

  case Marker::Narrow: {
    const Type type = typeOf(call.getType());
    Value narrow = builder.resize(argument(0), type, true);
    if (auto truncation = narrow.getDefiningOp<arith::TruncIOp>();
        truncation && constantOf(argument(1)) != 0)
      truncation.setOverflowFlags(arith::IntegerOverflowFlags::nsw);
    bind(&call, masked(narrow, call.getType()));
    return true;
  }
  case Marker::Check:
    builder.ifThen(builder.bitNot(argument(0)), [&] {
      builder.make<TrapOp>(
          static_cast<Ending>(constantOf(argument(1)).value_or(0)), argument(2),
          textOf(call));
    });
    return true;
  case Marker::Require:
    builder.make<RequireOp>(argument(0), textOf(call));
    return true;
  case Marker::HostLoad: {
    const Type type = typeOf(call.getType());
    const Type stored = builder.getIntegerType(
        call.getDataLayout().getTypeStoreSizeInBits(call.getType()));
    const Value value = builder.make<HostLoadOp>(
        type.isInteger() ? stored : type, argument(0), argument(1),
        textOf(call), nullptr, constantOf(argument(2)) != 0);
    bind(&call, type.isInteger()
                    ? masked(builder.resize(value, type, false), call.getType())
                    : value);
    return true;
  }
  case Marker::Readable:
    bind(&call, builder.make<ReadableOp>(argument(0), argument(1)));
    return true;
  case Marker::Resident:
    bind(&call, builder.make<ResidentOp>(argument(0)));
    return true;
  case Marker::HostStore:
    builder.make<HostStoreOp>(argument(0), argument(1), argument(2),
                              textOf(call), nullptr);
    return true;
  case Marker::Print:
    return translatePrint(call);
  case Marker::Ask:
    bind(&call, (outerLoop ? Builder(outerLoop) : builder)
                    .make<AskOp>(static_cast<Question>(
                        constantOf(argument(0)).value_or(0))));
    return true;
  case Marker::Atomic:
  case Marker::Exchange: {
    const auto [buffer, offset] = placeOf(call);
    Operation *atomic = nullptr;
    if (marker == Marker::Exchange)
      atomic = builder.make<CompareExchangeOp>(argument(1), argument(2), buffer,
                                               offset);
    else
      atomic = builder.make<AtomicOp>(
          static_cast<Operator>(constantOf(argument(2)).value_or(0)),
          argument(1), buffer, offset);
    mark(atomic, sharedAttrName);
    bind(&call, atomic->getResult(0));
    return true;
  }
  case Marker::Grid:
    bind(&call, builder.make<GridOp>(
                    static_cast<GridQuery>(constantOf(argument(1)).value_or(0)),
                    constantOf(argument(2)).value_or(0)));
    return true;
  case Marker::LocalArray:
    bind(&call, placeLocalArray(argument(0)));
    return true;
  case Marker::Barrier:
    builder.make<BarrierOp>(constantOf(argument(0)) != 0);
    return true;
  case Marker::Lane:
    bind(&call, builder.make<LaneOp>(argument(0), argument(1)));
    return true;
  case Marker::Ballot:
    bind(&call, builder.make<BallotOp>(builder.compare(
                    arith::CmpIPredicate::ne, argument(0), builder.i32(0))));
    return true;
  }
  llvm_unreachable("covered switch");
}

bool ValueTranslator::translateEffect(llvm::Instruction &instruction) {
  if (auto *access = dyn_cast<llvm::StoreInst>(&instruction);
      access && loops.outer->contains(access)) {
    store(*access);
    return true;
  }
  const std::optional<Marker> marker = markerOf(&instruction);
  return marker && translateMarker(cast<llvm::CallInst>(instruction), *marker);
}

void ValueTranslator::reject(llvm::Instruction &instruction) {
  auto isWide = [](llvm::Value *value) {
    return value->getType()->isIntegerTy() &&
           value->getType()->getIntegerBitWidth() > 64;
  };
  const bool wide =
      isWide(&instruction) || llvm::any_of(instruction.operands(), isWide);
  InFlightDiagnostic error = emitError(locationOf(instruction));
  error << (wide
                ? "a parallel loop cannot do this with an integer wider than "
                  "64 bits"
                : "a parallel loop cannot use this built-in operation or type");
  error.attachNote(fallback) << "in this parallel loop";
  error.attachNote(locationOf(instruction))
      << "write it with standard arithmetic on standard types";
  failed = true;
}

void ValueTranslator::translate(llvm::Instruction &instruction) {
  auto *intrinsic = dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (intrinsic &&
      intrinsic->getIntrinsicID() == llvm::Intrinsic::lifetime_start)
    declarations.emplace_back(intrinsic->getArgOperand(0),
                              builder.make<UndefinedOp>(builder.getI1Type()));
  if (isa<llvm::AllocaInst>(instruction) ||
      (intrinsic && intrinsic->getType()->isVoidTy() &&
       (intrinsic->isAssumeLikeIntrinsic() ||
        intrinsic->getIntrinsicID() == llvm::Intrinsic::prefetch)))
    return;
  builder.setLoc(locationOf(instruction));
  const bool hasKnownTypes =
      (instruction.getType()->isVoidTy() || typeOf(instruction.getType())) &&
      llvm::all_of(instruction.operands(), [&](llvm::Value *operand) {
        return typeOf(operand->getType());
      });
  if (hasKnownTypes && translateEffect(instruction))
    return;
  if (const Value value = hasKnownTypes ? convert(instruction) : nullptr)
    bind(&instruction, value);
  else
    reject(instruction);
}

} // namespace tornado::extract
