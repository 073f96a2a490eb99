// Exchanges values within a work-group: by shuffles as far as the device has
// them, and through local memory beyond that.

#include "Lowering.h"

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

void lowerButterfly(ButterflyOp butterfly) {
  Builder builder(butterfly);
  auto kernel = butterfly->getParentOfType<KernelOp>();
  const Value first = butterfly.getFirst(), last = butterfly.getLast();
  Block &body = *butterfly.getBody();
  SmallVector<Variable> sent;
  for (auto [buffer, other] :
       llvm::zip(butterfly.getVariables(), body.getArguments()))
    sent.emplace_back(other.getType(), buffer);
  auto step = [&](ValueRange others, Value isLower) {
    IRMapping mapping;
    mapping.map(body.getArguments(), others);
    mapping.map(body.getArguments().back(), isLower);
    for (Operation &op : body)
      builder.clone(op, mapping);
  };
  const Value warp = builder.narrow(builder.make<WarpLevelsOp>()),
              item = threadNumber(builder);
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
          buffers.push_back(allocateLocal(kernel,
                                          std::uint64_t{kernel.getGroupSize()} *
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
  butterfly.erase();
}

void scanPoints(Builder &builder, ArrayRef<ScanOp> scans,
                ArrayRef<Variable> carries, int threads,
                MutableArrayRef<SmallVector<Value>> shares) {
  auto accumulatorOf = [](ScanOp scan) {
    return scan.getAccumulator().getDefiningOp<AccumulatorOp>();
  };
  auto combine = [&](std::size_t scan, Value earlier, Value later) {
    return accumulatorOf(scans[scan]).buildCombine(builder, earlier, later)[0];
  };
  SmallVector<Variable> totals, prefixes;
  SmallVector<Type> types;
  for (auto [index, scan] : llvm::enumerate(scans)) {
    const Value identity = accumulatorOf(scan).buildIdentity(builder)[0];
    Value total = shares[0][index];
    for (const SmallVector<Value> &point : shares.drop_front())
      total = combine(index, total, point[index]);
    totals.emplace_back(builder, total, "total");
    prefixes.emplace_back(builder, identity, "before");
    types.push_back(total.getType());
  }
  if (threads > 1) {
    types.push_back(builder.getI1Type());
    auto butterfly = builder.make<ButterflyOp>(
        builder.i32(0), builder.i32(llvm::Log2_32(threads)),
        llvm::map_to_vector(totals,
                            [](Variable total) { return total.buffer; }));
    builder.fill(butterfly.getRegion(), types, [&](ValueRange others) {
      for (auto [index, total, prefix] : llvm::enumerate(totals, prefixes)) {
        const Value own = prefix.get(builder);
        prefix.set(builder,
                   builder.select(others.back(),
                                  combine(index, others[index], own), own));
        total.set(builder, combine(index, total.get(builder), others[index]));
      }
    });
  }
  for (auto [index, carry] : llvm::enumerate(carries)) {
    const Value old = carry.get(builder);
    Value running = combine(index, old, prefixes[index].get(builder));
    carry.set(builder, combine(index, old, totals[index].get(builder)));
    for (SmallVector<Value> &point : shares)
      point[index] =
          std::exchange(running, combine(index, running, point[index]));
  }
}

} // namespace tornado
