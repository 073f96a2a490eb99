#include "Group.h"

using namespace mlir;

namespace tornado {

static constexpr int lanes = 32;

SmallVector<Value> askSizes(Builder &host, Question first) {
  return llvm::map_to_vector(llvm::seq(3U), [&](unsigned axis) -> Value {
    return host.make<AskOp>(
        static_cast<Question>(static_cast<unsigned>(first) + axis));
  });
}

void Group::prepare() {
  if (block)
    return;
  auto function = kernel->getParentOfType<func::FuncOp>();
  Builder host(nestOf(function));
  auto known = function.getOps<LocalMemoryOp>();
  LocalMemoryOp memory =
      known.empty()
          ? host.make<LocalMemoryOp>(
                BufferType::get(host.getContext(), Space::Local), host.i64(0))
          : *known.begin();
  host.setInsertionPoint(memory);
  const SmallVector<Value> sizes = askSizes(host, Question::LocalSizeX);
  const Value count = host.mul(host.mul(sizes[0], sizes[1]), sizes[2]);
  block = memory;
  start = memory.getBytes();
  memory.getBytesMutable().assign(host.add(start, host.mul(count, 4)));
  lastThread = host.narrow(host.add(count, -1));

  Builder top = Builder::atStartOf(kernel);
  thread = top.i64(0);
  for (const unsigned axis : {2, 1, 0})
    thread = top.add(top.mul(thread, sizes[axis]),
                     top.make<GridOp>(GridQuery::LocalId, axis));
  thread = top.named(top.narrow(thread), "thread");
}

Value Group::wordAt(Builder &builder, Value index) const {
  return builder.add(builder.mul(builder.widen(index), 4), start);
}

static Value byDevice(Builder &builder, function_ref<Value()> withShuffles,
                      function_ref<Value()> without) {
  const Variable result(builder, builder.getI32Type(), "shared");
  builder.ifThen(
      builder.less(builder.i64(0), builder.make<WarpLevelsOp>()),
      [&] { result.set(builder, withShuffles()); },
      [&] { result.set(builder, without()); });
  return result.get(builder);
}

Value Group::lane(Builder &builder, Value value, Value number) {
  prepare();
  number = builder.bitAnd(number, builder.i32(lanes - 1));
  return byDevice(
      builder, [&] { return builder.make<LaneOp>(value, number); },
      [&] {
        builder.store(value, block, wordAt(builder, thread));
        builder.make<BarrierOp>();
        const Value source = builder.min(
            builder.add(builder.bitAnd(thread, builder.i32(-lanes)), number),
            lastThread);
        const Value other =
            builder.load(value.getType(), block, wordAt(builder, source));
        builder.make<BarrierOp>();
        return other;
      });
}

/// The bitwise or over the threads that have the same leader.
Value Group::gather(Builder &builder, Value bits, Value leader) {
  builder.store(builder.i32(0), block, wordAt(builder, thread));
  builder.make<BarrierOp>();
  builder.make<AtomicOp>(Operator::Or, bits, block, wordAt(builder, leader));
  builder.make<BarrierOp>();
  const Value all =
      builder.load(bits.getType(), block, wordAt(builder, leader));
  builder.make<BarrierOp>();
  return all;
}

Value Group::ballot(Builder &builder, Value vote) {
  prepare();
  return byDevice(
      builder, [&] { return builder.make<BallotOp>(vote); },
      [&] {
        const Value bit = builder.fold<arith::ShLIOp>(
            builder.resize(vote, builder.getI32Type(), false),
            builder.bitAnd(thread, builder.i32(lanes - 1)));
        return gather(builder, bit,
                      builder.bitAnd(thread, builder.i32(-lanes)));
      });
}

Value Group::any(Builder &builder, Value vote, bool isForLanes) {
  prepare();
  auto ofAll = [&] {
    const Value bit = builder.resize(vote, builder.getI32Type(), false);
    return gather(builder, bit, builder.i32(0));
  };
  const Value votes =
      isForLanes
          ? byDevice(
                builder, [&] { return builder.make<BallotOp>(vote); }, ofAll)
          : ofAll();
  return builder.compare(arith::CmpIPredicate::ne, votes, builder.i32(0));
}

} // namespace tornado
