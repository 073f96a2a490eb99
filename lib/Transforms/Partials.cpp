// Reductions on the device. A work-item combines its own iterations, a tree
// combines a work-group, and a second kernel combines the work-groups. Every
// step joins neighbours, earlier with later, and none depends on timing.

#include "Kernel.h"

using namespace mlir;

namespace tornado {

void allowReassociation(Value step) {
  if (Operation *op = step.getDefiningOp();
      isa_and_nonnull<arith::AddFOp, arith::MulFOp>(op))
    op->setAttr("fastmath",
                arith::FastMathFlagsAttr::get(op->getContext(),
                                              arith::FastMathFlags::reassoc));
}

Partials::Partials(Kernel &kernel) : kernel(kernel), builder(kernel.builder) {
  for (AccumulatorOp accumulator : kernel.plan.accumulators)
    for (const Value identity : accumulator.buildIdentity(builder)) {
      state.emplace_back(builder, identity, accumulator.getName());
      if (kernel.variant.maxGroupSize > 1)
        shared.push_back(builder.allocate(
            std::uint64_t{kernel.variant.maxGroupSize} *
                byteWidth(identity.getType()),
            Space::Local, (accumulator.getName() + "_tree").str()));
    }
}

void Partials::combine(Builder &at, AccumulatorOp accumulator,
                       ValueRange later) {
  const auto variables =
      ArrayRef(state).slice(kernel.plan.slotOf(accumulator), later.size());
  const auto earlier = llvm::map_to_vector(
      variables, [&](const Variable &v) { return v.get(at); });
  for (auto [variable, value] :
       llvm::zip(variables, accumulator.buildCombine(at, earlier, later))) {
    if (kernel.variant.forCpu)
      allowReassociation(value);
    variable.set(at, value);
  }
}

void Partials::combineAll(function_ref<Value(unsigned, Type)> later) {
  unsigned slot = 0;
  for (AccumulatorOp accumulator : kernel.plan.accumulators)
    combine(builder, accumulator,
            llvm::map_to_vector(accumulator.getStateTypes(), [&](Type type) {
              return later(slot++, type);
            }));
}

void Partials::lowerContributions() {
  kernel.function.walk([&](ContributeOp share) {
    Builder at(share);
    combine(at, share.getAccumulator().getDefiningOp<AccumulatorOp>(),
            share.getValues());
    share.erase();
  });
}

Value Partials::slotOffset(Value record, unsigned slot) {
  return builder.mul(
      builder.add(builder.mul(record, builder.i64(kernel.plan.resultSlots)),
                  builder.i64(slot)),
      builder.i64(sizeof(abi::U64)));
}

void Partials::gatherGroups() {
  const Value one = builder.i64(1);
  const Value item = kernel.grid(GridQuery::LocalId, 0);
  const Value items = kernel.grid(GridQuery::LocalSize, 0);
  Value begin = item, end = kernel.parameter(abi::Parameter::Groups),
        step = items;
  if (kernel.variant.schedule == abi::Schedule::Chunked) {
    const Value share =
        builder.udiv(builder.add(end, builder.sub(items, one)), items);
    begin = builder.mul(item, share);
    end = builder.min(builder.add(begin, share), end);
    step = one;
  }
  builder.forRange(begin, end, step, [&](Value group) {
    const Value record = builder.add(builder.named(group, "group"), one);
    combineAll([&](unsigned slot, Type type) {
      return builder.fromBits(
          builder.load(builder.getI64Type(),
                       kernel.parameter(abi::Parameter::Partials),
                       slotOffset(record, slot)),
          type);
    });
  });
}

void Partials::reduceGroup(Value item) {
  Value items = builder.i64(1);
  for (const unsigned axis : {0, 1, 2})
    items = builder.mul(kernel.grid(GridQuery::LocalSize, axis), items);
  auto element = [&](Value index, Type type) {
    return builder.mul(index, builder.i64(byteWidth(type)));
  };
  auto share = [&] {
    for (auto [variable, buffer] : llvm::zip(state, shared)) {
      const Value value = variable.get(builder);
      builder.store(value, buffer, element(item, value.getType()));
    }
  };
  share();
  builder.forRange(
      builder.i64(0), builder.i64(llvm::Log2_32(kernel.variant.maxGroupSize)),
      builder.i64(1), [&](Value level) {
        builder.make<BarrierOp>();
        const Value distance =
            builder.named(builder.fold<arith::ShLIOp>(
                              builder.i64(1), builder.named(level, "level")),
                          "distance");
        const Value partner =
            builder.named(builder.add(item, distance), "partner");
        const Value lowBits = builder.bitAnd(
            item, builder.sub(builder.add(distance, distance), builder.i64(1)));
        builder.ifThen(builder.bitAnd(builder.compare(arith::CmpIPredicate::eq,
                                                      lowBits, builder.i64(0)),
                                      builder.compare(arith::CmpIPredicate::slt,
                                                      partner, items)),
                       [&] {
                         combineAll([&](unsigned slot, Type type) {
                           return builder.load(type, shared[slot],
                                               element(partner, type));
                         });
                         share();
                       });
      });
}

void Partials::publish(Value record) {
  const Value item = builder.named(
      flatten(kernel, GridQuery::LocalId, GridQuery::LocalSize), "item");
  if (!shared.empty())
    reduceGroup(item);
  builder.ifThen(
      builder.compare(arith::CmpIPredicate::eq, item, builder.i64(0)), [&] {
        for (auto [slot, variable] : llvm::enumerate(state))
          builder.store(builder.resize(builder.toBits(variable.get(builder)),
                                       builder.getI64Type(), false),
                        kernel.parameter(abi::Parameter::Partials),
                        slotOffset(record, slot));
      });
}

} // namespace tornado
