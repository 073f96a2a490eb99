#include "tornado/Dialect/Tornado.h"

#include "tornado/Dialect/Libm.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "tornado/Dialect/TornadoDialect.cpp.inc"
#include "tornado/Dialect/TornadoEnums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "tornado/Dialect/TornadoTypes.cpp.inc"
#define GET_OP_CLASSES
#include "tornado/Dialect/TornadoOps.cpp.inc"

namespace tornado {

void TornadoDialect::initialize() {
  addTypes<BufferType, AccumulatorType>();
  addOperations<
#define GET_OP_LIST
#include "tornado/Dialect/TornadoOps.cpp.inc"
      >();
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<TornadoDialect, arith::ArithDialect, func::FuncDialect,
                  math::MathDialect, scf::SCFDialect, vector::VectorDialect>();
}

unsigned byteWidth(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.getNumElements() * byteWidth(vector.getElementType());
  return (type.getIntOrFloatBitWidth() + 7) / 8;
}

StringRef nameOf(Location location) {
  auto named = dyn_cast<NameLoc>(location);
  return named ? named.getName().getValue() : "";
}

SmallVector<FileLineColLoc> framesOf(Location location) {
  SmallVector<FileLineColLoc> frames;
  location->walk([&](Location part) {
    if (auto frame = dyn_cast<FileLineColLoc>(part))
      frames.push_back(frame);
    return WalkResult::advance();
  });
  return frames;
}

std::string describeLocation(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "an unknown line";
  return (place.getFilename().getValue() + ":" + Twine(place.getLine())).str();
}

NestOp nestOf(func::FuncOp function) {
  auto nests = function.getOps<NestOp>();
  return nests.empty() ? nullptr : *nests.begin();
}

bool runsOnce(NestOp nest) {
  return nest->getParentOfType<func::FuncOp>()->hasAttr(followerAttrName) &&
         llvm::all_of(nest.getCounts(),
                      [](Value count) { return constantOf(count) == 1; });
}

bool isInvariant(Value value, Operation *scope) {
  return !scope->isAncestor(value.getParentRegion()->getParentOp()) ||
         matchPattern(value, m_Constant());
}

bool isHarmless(Operation *op) {
  // MLIR calls a remainder pure, though it traps as a division does.
  if (isa<arith::RemSIOp, arith::RemUIOp>(op))
    return constantOf(op->getOperand(1)).value_or(0) > 0;
  return op->getNumRegions() == 0 && isPure(op);
}

Value countOf(scf::ForOp loop) {
  return constantOf(loop.getLowerBound()) == 0 &&
                 constantOf(loop.getStep()) == 1
             ? loop.getUpperBound()
             : nullptr;
}

std::optional<std::int64_t> constantOf(Value value) {
  APInt constant;
  if (matchPattern(value, m_ConstantInt(&constant)))
    return constant.getSExtValue();
  return std::nullopt;
}

std::optional<Operator> operatorOf(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Operator>>(op)
      .Case([](arith::AddIOp) { return Operator::Add; })
      .Case([](arith::MulIOp) { return Operator::Mul; })
      .Case([](arith::AndIOp) { return Operator::And; })
      .Case([](arith::OrIOp) { return Operator::Or; })
      .Case([](arith::XOrIOp) { return Operator::Xor; })
      .Case([](arith::MinSIOp) { return Operator::MinSigned; })
      .Case([](arith::MaxSIOp) { return Operator::MaxSigned; })
      .Case([](arith::MinUIOp) { return Operator::MinUnsigned; })
      .Case([](arith::MaxUIOp) { return Operator::MaxUnsigned; })
      .Case([](arith::AddFOp) { return Operator::AddFloat; })
      .Case([](arith::MulFOp) { return Operator::MulFloat; })
      .Case([](arith::MinNumFOp) { return Operator::MinFloat; })
      .Case([](arith::MaxNumFOp) { return Operator::MaxFloat; })
      .Default(std::nullopt);
}

TypedAttr identityOf(Operator kind, Type type) {
  const unsigned bits = type.getIntOrFloatBitWidth();
  switch (kind) {
  case Operator::Add:
  case Operator::Or:
  case Operator::Xor:
  case Operator::MaxUnsigned:
    return IntegerAttr::get(type, APInt::getZero(bits));
  case Operator::Mul:
    return IntegerAttr::get(type, APInt(bits, 1));
  case Operator::And:
  case Operator::MinUnsigned:
    return IntegerAttr::get(type, APInt::getAllOnes(bits));
  case Operator::MinSigned:
    return IntegerAttr::get(type, APInt::getSignedMaxValue(bits));
  case Operator::MaxSigned:
    return IntegerAttr::get(type, APInt::getSignedMinValue(bits));
  case Operator::AddFloat:
    return FloatAttr::get(type, -0.0);
  case Operator::MulFloat:
    return FloatAttr::get(type, 1.0);
  case Operator::MinFloat:
  case Operator::MaxFloat:
    return FloatAttr::get(
        type, APFloat::getQNaN(cast<FloatType>(type).getFloatSemantics()));
  }
  llvm_unreachable("covered switch");
}

static LogicalResult verifyStorable(Operation *op, Type type) {
  const Type element = getElementTypeOrSelf(type);
  if (element.isIntOrFloat() && element.getIntOrFloatBitWidth() <= 64 &&
      llvm::isPowerOf2_32(element.getIntOrFloatBitWidth()))
    return success();
  return op->emitOpError("cannot access a value of type ") << type;
}

LogicalResult LoadOp::verify() { return verifyStorable(*this, getType()); }

LogicalResult StoreOp::verify() {
  return verifyStorable(*this, getValue().getType());
}

LogicalResult AllocaOp::verify() {
  if (getType().getSpace() == Space::Global)
    return emitOpError("cannot allocate global memory");
  return success();
}

LogicalResult AtomicOp::verify() {
  if (llvm::is_contained({Operator::Mul, Operator::MulFloat, Operator::MinFloat,
                          Operator::MaxFloat},
                         getKind()))
    return emitOpError("has an operator that no device does natively");
  return success();
}

LogicalResult NestOp::verify() {
  if (getCounts().empty() ||
      !llvm::equal(getBody()->getArgumentTypes(), getCounts().getTypes()))
    return emitOpError("needs one i64 counter for each of its counts");
  return success();
}

SmallVector<Type> AccumulatorOp::getStateTypes() {
  return llvm::map_to_vector(getIdentity().getAsRange<TypedAttr>(),
                             [](TypedAttr value) { return value.getType(); });
}

LogicalResult AccumulatorOp::verify() {
  if (!llvm::all_of(getIdentity(), llvm::IsaPred<IntegerAttr, FloatAttr>))
    return emitOpError("needs numbers as its identity");
  const SmallVector<Type> state = getStateTypes();
  Block &body = getCombiner().front();
  if (!llvm::equal(body.getArgumentTypes(),
                   llvm::concat<const Type>(state, state)) ||
      !llvm::equal(body.getTerminator()->getOperandTypes(), state))
    return emitOpError("must combine two states of its identity's types");
  return success();
}

SmallVector<Value> AccumulatorOp::buildIdentity(OpBuilder &builder) {
  return llvm::map_to_vector(
      getIdentity().getAsRange<TypedAttr>(), [&](TypedAttr value) -> Value {
        return arith::ConstantOp::create(builder, getLoc(), value);
      });
}

SmallVector<Value> AccumulatorOp::buildCombine(OpBuilder &builder,
                                               ValueRange earlier,
                                               ValueRange later) {
  Block &body = getCombiner().front();
  IRMapping mapping;
  mapping.map(body.getArguments().take_front(earlier.size()), earlier);
  mapping.map(body.getArguments().take_back(later.size()), later);
  for (Operation &op : body.without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(
      body.getTerminator()->getOperands(),
      [&](Value value) { return mapping.lookup(value); });
}

static LogicalResult verifyState(Operation *op, Value accumulator,
                                 TypeRange types) {
  auto definition = accumulator.getDefiningOp<AccumulatorOp>();
  if (!definition || !llvm::equal(definition.getStateTypes(), types))
    return op->emitOpError("does not match its accumulator's state");
  return success();
}

LogicalResult ContributeOp::verify() {
  return verifyState(*this, getAccumulator(), getValues().getTypes());
}

LogicalResult ResultOp::verify() {
  return verifyState(*this, getAccumulator(), getValues().getTypes());
}

LogicalResult LibmOp::verify() {
  const LibmFunction *function = findLibmFunction(getFunction());
  if (!function || function->signature.size() != getArguments().size() + 1)
    return emitOpError("names no maths function with that many parameters");
  return success();
}

LogicalResult LeaveOp::verify() {
  if (!getOperation()->getParentOfType<ScopeOp>())
    return emitOpError("must be inside a scope");
  return success();
}

} // namespace tornado
