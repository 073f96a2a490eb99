#include "tornado/Dialect/Builder.h"

using namespace mlir;

namespace tornado {

Builder::Builder(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {
  while (auto named = dyn_cast<NameLoc>(getLoc()))
    setLoc(named.getChildLoc());
}

Builder Builder::atStartOf(Operation *owner) {
  Builder builder(owner);
  builder.setInsertionPointToStart(&owner->getRegion(0).front());
  return builder;
}

Builder Builder::hostOf(Operation *op) {
  while (!isa<func::FuncOp>(op->getParentOp()))
    op = op->getParentOp();
  return Builder(op);
}

Value Builder::service(Service service) {
  const Type buffer = BufferType::get(getContext(), Space::Global);
  return named(
      make<ServiceOp>(service == Service::Groups ? getI64Type() : buffer,
                      service),
      service == Service::Log ? "messages" : stringifyService(service));
}

Value Builder::constant(TypedAttr value) {
  return make<arith::ConstantOp>(value);
}

Value Builder::integer(Type type, std::int64_t value) {
  return constant(getIntegerAttr(
      type, APInt(64, value, true).trunc(type.getIntOrFloatBitWidth())));
}

Value Builder::bitNot(Value a) {
  return fold<arith::XOrIOp>(a, integer(a.getType(), -1));
}

Value Builder::apply(Operator kind, Value a, Value b) {
  switch (kind) {
  case Operator::Add:
    return fold<arith::AddIOp>(a, b);
  case Operator::Mul:
    return fold<arith::MulIOp>(a, b);
  case Operator::And:
    return bitAnd(a, b);
  case Operator::Or:
    return bitOr(a, b);
  case Operator::Xor:
    return fold<arith::XOrIOp>(a, b);
  case Operator::MinSigned:
    return fold<arith::MinSIOp>(a, b);
  case Operator::MaxSigned:
    return fold<arith::MaxSIOp>(a, b);
  case Operator::MinUnsigned:
    return fold<arith::MinUIOp>(a, b);
  case Operator::MaxUnsigned:
    return fold<arith::MaxUIOp>(a, b);
  case Operator::AddFloat:
    return fold<arith::AddFOp>(a, b);
  case Operator::MulFloat:
    return fold<arith::MulFOp>(a, b);
  case Operator::MinFloat:
    return fold<arith::MinNumFOp>(a, b);
  case Operator::MaxFloat:
    return fold<arith::MaxNumFOp>(a, b);
  }
  llvm_unreachable("covered switch");
}

Value Builder::resize(Value value, Type type, bool isSigned) {
  const unsigned from = value.getType().getIntOrFloatBitWidth();
  const unsigned to = type.getIntOrFloatBitWidth();
  if (from == to)
    return value;
  if (from > to)
    return fold<arith::TruncIOp>(type, value);
  return isSigned ? fold<arith::ExtSIOp>(type, value)
                  : fold<arith::ExtUIOp>(type, value);
}

Value Builder::toBits(Value value) {
  if (value.getType().isInteger())
    return value;
  return fold<arith::BitcastOp>(
      getIntegerType(value.getType().getIntOrFloatBitWidth()), value);
}

Value Builder::fromBits(Value bits, Type type) {
  bits = resize(bits, getIntegerType(type.getIntOrFloatBitWidth()), false);
  return type.isInteger() ? bits : fold<arith::BitcastOp>(type, bits);
}

Value Builder::allocate(std::uint64_t size, Space space, StringRef name) {
  return named(
      make<AllocaOp>(BufferType::get(getContext(), space), size, nullptr),
      name);
}

Value Builder::named(Value value, const Twine &name) {
  value.setLoc(NameLoc::get(getStringAttr(name), value.getLoc()));
  return value;
}

void Builder::ifThen(Value condition, function_ref<void()> body,
                     function_ref<void()> otherwise) {
  auto branch = make<scf::IfOp>(condition, static_cast<bool>(otherwise));
  const InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  body();
  if (otherwise) {
    setInsertionPointToStart(branch.elseBlock());
    otherwise();
  }
}

SmallVector<Value> Builder::ifElse(Value condition,
                                   function_ref<SmallVector<Value>()> body,
                                   ValueRange otherwise) {
  if (constantOf(condition) == -1)
    return body();
  auto branch = make<scf::IfOp>(otherwise.getTypes(), condition,
                                /*addThenBlock=*/true, /*addElseBlock=*/true);
  const InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  make<scf::YieldOp>(body());
  setInsertionPointToStart(branch.elseBlock());
  make<scf::YieldOp>(otherwise);
  return branch.getResults();
}

void Builder::fill(Region &region, TypeRange arguments,
                   function_ref<void(ValueRange)> body) {
  const InsertionGuard guard(*this);
  body(createBlock(&region, {}, arguments,
                   SmallVector<Location>(arguments.size(), getLoc()))
           ->getArguments());
}

scf::ForOp Builder::forRange(Value begin, Value end, Value step,
                             function_ref<void(Value)> body) {
  auto loop = make<scf::ForOp>(begin, end, step);
  const InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  body(loop.getInductionVar());
  return loop;
}

void Builder::forUnrolled(Value begin, Value end, Value step, unsigned times,
                          function_ref<void(Value)> body) {
  forRange(begin, end, step, body)
      ->setAttr(unrollAttrName, getI32IntegerAttr(times));
}

void Builder::repeat(function_ref<Value()> body) {
  auto loop = make<scf::WhileOp>(TypeRange(), ValueRange());
  const InsertionGuard guard(*this);
  createBlock(&loop.getAfter());
  make<scf::YieldOp>();
  createBlock(&loop.getBefore());
  const Value again = body();
  make<scf::ConditionOp>(again, ValueRange());
}

void eraseAsUndefined(ArrayRef<Operation *> operations) {
  for (Operation *op : llvm::reverse(operations)) {
    for (Value result : op->getResults())
      if (!result.use_empty())
        result.replaceAllUsesWith(
            Builder(op).make<UndefinedOp>(result.getType()));
    op->erase();
  }
}

Variable::Variable(Builder &builder, Type type, StringRef name)
    : type(type),
      buffer(builder.allocate(byteWidth(type), Space::Private, name)) {}

} // namespace tornado
