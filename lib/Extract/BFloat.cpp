#include "BFloat.h"

using namespace mlir;

namespace tornado::extract {

Value fromBFloat(Builder &builder, Value bits) {
  const Value word = builder.resize(bits, builder.getI32Type(), false);
  return builder.fromBits(builder.fold<arith::ShLIOp>(word, builder.i32(16)),
                          builder.getF32Type());
}

/// The bits of a float that rounds as the double does: the next towards zero,
/// made odd if that is inexact.
static Value roundToOdd(Builder &builder, Value real) {
  const Value near = builder.make<arith::TruncFOp>(builder.getF32Type(), real);
  const Value back = builder.make<arith::ExtFOp>(real.getType(), near);
  auto count = [&](Builder::Predicate predicate) {
    const Value holds =
        builder.compare(predicate, builder.toBits(back), builder.toBits(real));
    return builder.resize(holds, builder.getI32Type(), false);
  };
  const Value inner = builder.fold<arith::SubIOp>(
      builder.toBits(near), count(Builder::Predicate::ugt));
  return builder.bitOr(inner, count(Builder::Predicate::ne));
}

Value toBFloat(Builder &builder, Value real) {
  const Value bits =
      real.getType().isF64() ? roundToOdd(builder, real) : builder.toBits(real);
  auto upperHalf = [&](Value word) {
    return builder.fold<arith::ShRUIOp>(word, builder.i32(16));
  };
  const Value bias =
      builder.add(builder.bitAnd(upperHalf(bits), builder.i32(1)), 0x7fff);
  const Value rounded = upperHalf(builder.apply(Operator::Add, bits, bias)),
              quiet = builder.bitOr(upperHalf(bits), builder.i32(0x40));
  const Value isNan =
      builder.make<arith::CmpFOp>(arith::CmpFPredicate::UNO, real, real);
  return builder.resize(builder.select(isNan, quiet, rounded),
                        builder.getI16Type(), false);
}

} // namespace tornado::extract
