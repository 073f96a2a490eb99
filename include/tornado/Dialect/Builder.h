#ifndef TORNADO_DIALECT_BUILDER_H
#define TORNADO_DIALECT_BUILDER_H

#include "tornado/Dialect/Tornado.h"

namespace tornado {

/// Short spellings for the IR that passes build most. Arithmetic is folded.
class Builder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Value = mlir::Value;
  using Predicate = mlir::arith::CmpIPredicate;

  /// Inserts before `op`, with its location but not its name.
  explicit Builder(mlir::Operation *op);
  /// Inserts at the start of `owner`'s first block, which may be empty.
  static Builder atStartOf(mlir::Operation *owner);
  /// Inserts in the function's own block, before what holds `op`. Kernels get
  /// what is computed there as arguments.
  static Builder hostOf(mlir::Operation *op);

  template <typename Op, typename... Arguments>
  Op make(Arguments &&...arguments) {
    return Op::create(*this, getLoc(), std::forward<Arguments>(arguments)...);
  }

  template <typename Op, typename... Arguments>
  Value fold(Arguments &&...arguments) {
    return createOrFold<Op>(std::forward<Arguments>(arguments)...);
  }

  Value constant(mlir::TypedAttr value);
  Value integer(mlir::Type type, std::int64_t value);
  Value i64(std::int64_t value) { return integer(getI64Type(), value); }
  Value i32(std::int64_t value) { return integer(getI32Type(), value); }
  Value boolean(bool value) { return constant(getBoolAttr(value)); }

  /// For counts and offsets, which do not overflow. `apply` wraps around.
  Value add(Value a, Value b) { return fold<mlir::arith::AddIOp>(a, b, exact); }
  Value sub(Value a, Value b) { return fold<mlir::arith::SubIOp>(a, b, exact); }
  Value mul(Value a, Value b) { return fold<mlir::arith::MulIOp>(a, b, exact); }

  Value udiv(Value a, Value b) { return fold<mlir::arith::DivUIOp>(a, b); }
  Value urem(Value a, Value b) { return fold<mlir::arith::RemUIOp>(a, b); }
  Value min(Value a, Value b) { return fold<mlir::arith::MinSIOp>(a, b); }
  Value max(Value a, Value b) { return fold<mlir::arith::MaxSIOp>(a, b); }
  Value less(Value a, Value b) { return compare(Predicate::slt, a, b); }
  Value equal(Value a, Value b) { return compare(Predicate::eq, a, b); }

  /// The same with a constant of the first operand's type.
  Value add(Value a, std::int64_t b) { return add(a, integer(a.getType(), b)); }
  Value mul(Value a, std::int64_t b) { return mul(a, integer(a.getType(), b)); }
  Value udiv(Value a, std::int64_t b) {
    return udiv(a, integer(a.getType(), b));
  }
  Value urem(Value a, std::int64_t b) {
    return urem(a, integer(a.getType(), b));
  }
  Value ceilDiv(Value a, Value b) { return udiv(add(a, add(b, -1)), b); }
  Value ceilDiv(Value a, std::int64_t b) { return udiv(add(a, b - 1), b); }
  Value widen(Value a) { return resize(a, getI64Type(), true); }
  Value narrow(Value a) { return resize(a, getI32Type(), true); }

  Value bitAnd(Value a, Value b) { return fold<mlir::arith::AndIOp>(a, b); }
  Value bitOr(Value a, Value b) { return fold<mlir::arith::OrIOp>(a, b); }
  Value bitNot(Value a);
  Value compare(Predicate predicate, Value a, Value b) {
    return fold<mlir::arith::CmpIOp>(predicate, a, b);
  }
  Value select(Value condition, Value a, Value b) {
    return fold<mlir::arith::SelectOp>(condition, a, b);
  }
  Value apply(Operator kind, Value a, Value b);

  /// Truncates or extends an integer.
  Value resize(Value value, mlir::Type type, bool isSigned);
  /// The bits of a scalar as an integer of the same width, and back.
  Value toBits(Value value);
  Value fromBits(Value bits, mlir::Type type);

  Value load(mlir::Type type, Value buffer, Value offset) {
    return make<LoadOp>(type, buffer, offset);
  }
  void store(Value value, Value buffer, Value offset) {
    make<StoreOp>(value, buffer, offset);
  }
  Value allocate(std::uint64_t size, Space space, llvm::StringRef name);

  Value query(Query query, unsigned index = 0, Value base = nullptr) {
    return make<QueryOp>(query, index, base);
  }
  Value service(Service service);

  /// Gives a value a name in the printed code.
  Value named(Value value, const llvm::Twine &name);

  void ifThen(Value condition, llvm::function_ref<void()> body,
              llvm::function_ref<void()> otherwise = {});
  /// What `body` gives if the condition holds, and `otherwise` if not.
  llvm::SmallVector<Value>
  ifElse(Value condition, llvm::function_ref<llvm::SmallVector<Value>()> body,
         mlir::ValueRange otherwise);
  Value zero(mlir::Type type) { return constant(getZeroAttr(type)); }
  /// Adds the block of an operation that needs no terminator, and fills it.
  void fill(mlir::Region &region, mlir::TypeRange arguments,
            llvm::function_ref<void(mlir::ValueRange)> body);
  mlir::scf::ForOp forRange(Value begin, Value end, Value step,
                            llvm::function_ref<void(Value)> body);
  /// Likewise, and has the device's compiler unroll it so many times.
  void forUnrolled(Value begin, Value end, Value step, unsigned times,
                   llvm::function_ref<void(Value)> body);
  /// Runs `body` once, and again for as long as it returns true.
  void repeat(llvm::function_ref<Value()> body);

private:
  static constexpr auto exact = mlir::arith::IntegerOverflowFlags::nsw;
};

/// Erases operations, given in program order. What still uses their results
/// gets an undefined value.
void eraseAsUndefined(llvm::ArrayRef<mlir::Operation *> operations);

/// A scalar in private memory. Device compilers keep it in a register, and it
/// spares a pass from threading a value through every enclosing operation.
class Variable {
public:
  Variable(Builder &builder, mlir::Type type, llvm::StringRef name);
  Variable(Builder &builder, mlir::Value initial, llvm::StringRef name)
      : Variable(builder, initial.getType(), name) {
    set(builder, initial);
  }

  /// For one that exists.
  Variable(mlir::Type type, mlir::Value buffer) : type(type), buffer(buffer) {}

  mlir::Value get(Builder &builder) const {
    return builder.load(type, buffer, builder.i64(0));
  }
  void set(Builder &builder, mlir::Value value) const {
    builder.store(value, buffer, builder.i64(0));
  }

  mlir::Type type;
  mlir::Value buffer;
};

} // namespace tornado

#endif // TORNADO_DIALECT_BUILDER_H
