// Exchanges values within a work-group: by shuffles as far as the device has
// them, and through local memory beyond that.

#include "Kernel.h"

using namespace mlir;

namespace tornado {

static constexpr unsigned maxLevels = 8;

static Value shuffle(Builder &builder, Value value, Value distance) {
  const Value bits = builder.toBits(value);
  auto exchange = [&](Value part) -> Value {
    return builder.make<ShuffleOp>(
        builder.resize(part, builder.getI32Type(), false), distance);
  };
  if (byteWidth(value.getType()) <= 4)
    return builder.fromBits(exchange(bits), value.getType());
  const Value half = builder.i64(32);
  const Value low = builder.resize(exchange(bits), bits.getType(), false);
  const Value high =
      builder.widen(exchange(builder.fold<arith::ShRUIOp>(bits, half)));
  return builder.fromBits(
      builder.bitOr(builder.fold<arith::ShLIOp>(high, half), low),
      value.getType());
}

void butterfly(Kernel &kernel, Value first, Value last, ArrayRef<Variable> sent,
               function_ref<void(ValueRange, Value)> step) {
  Builder &builder = kernel.builder;
  const Value warp = builder.narrow(builder.make<WarpLevelsOp>()),
              item = kernel.item();
  auto forLevels =
      [&](Value from, Value to,
          function_ref<void(SmallVector<Value> &, Value)> exchange) {
        builder.forUnrolled(
            from, to, builder.i32(1),
            constantOf(first) && constantOf(last) ? maxLevels : 1,
            [&](Value level) {
              const Value distance = builder.named(
                  builder.fold<arith::ShLIOp>(builder.i32(1),
                                              builder.named(level, "level")),
                  "distance");
              SmallVector<Value> values = llvm::map_to_vector(
                  sent, [&](const Variable &own) { return own.get(builder); });
              exchange(values, distance);
              step(values,
                   builder.equal(builder.bitAnd(item, distance), distance));
            });
      };
  forLevels(first, builder.min(last, warp),
            [&](SmallVector<Value> &values, Value distance) {
              for (Value &value : values)
                value = shuffle(builder, value, distance);
            });
  forLevels(
      builder.max(first, warp), last,
      [&](SmallVector<Value> &values, Value distance) {
        auto offset = [&](Value index, Value value) {
          return builder.mul(builder.widen(index), byteWidth(value.getType()));
        };
        SmallVector<Value> buffers;
        for (const Value value : values) {
          buffers.push_back(
              kernel.allocateLocal(std::uint64_t{kernel.variant.maxGroupSize} *
                                       byteWidth(value.getType()),
                                   "exchange"));
          builder.store(value, buffers.back(), offset(item, value));
        }
        builder.make<BarrierOp>();
        for (auto [value, buffer] : llvm::zip(values, buffers))
          value = builder.load(
              value.getType(), buffer,
              offset(builder.apply(Operator::Xor, item, distance), value));
        builder.make<BarrierOp>();
      });
}

} // namespace tornado
