// A loop's results on the device. A thread combines its own iterations, a tree
// combines a group, and a last kernel combines the groups. Every step joins
// neighbours, earlier with later, and none depends on timing.

#include "Lowering.h"

#include "tornado/Analysis/Summary.h"
#include "tornado/Transforms/Utils/Accumulators.h"
#include "tornado/Transforms/Utils/Evaluate.h"
#include "tornado/Transforms/Utils/Vectors.h"

using namespace mlir;

namespace tornado {
namespace {

class Partials {
public:
  explicit Partials(PublishOp publish)
      : kernel(publish->getParentOfType<KernelOp>()), builder(publish),
        results(publish->getParentOfType<func::FuncOp>()),
        records(publish.getBuffer()) {
    Builder top = Builder::atStartOf(kernel);
    for (AccumulatorOp accumulator : results.accumulators)
      for (const Value identity : accumulator.buildIdentity(top)) {
        state.emplace_back(top, identity, accumulator.getName());
        if (kernel.getGroupSize() > 1)
          shared.push_back(top.allocate(
              std::uint64_t{kernel.getGroupSize()} *
                  byteWidth(identity.getType()),
              Space::Local, (accumulator.getName() + "_tree").str()));
      }
  }

  void run() {
    SmallVector<ContributeOp> shares;
    kernel.walk([&](ContributeOp share) { shares.push_back(share); });
    if (isForCpu(kernel) && shares.size() == 1)
      screen(shares[0]);
    kernel.walk([&](ContributeOp share) {
      Builder at(share);
      combine(at, share.getAccumulator().getDefiningOp<AccumulatorOp>(),
              share.getValues());
      share.erase();
    });
    if (kernel.getCombines())
      gatherGroups();
    publish(kernel.getCombines()
                ? builder.i64(0)
                : builder.add(flatten(builder, kernel, GridQuery::GroupId,
                                      GridQuery::GroupCount),
                              1));
  }

private:
  /// A CPU first tests a block of candidates for a best value, which it can do
  /// on vectors. Nearly always they all lose.
  void screen(ContributeOp share) {
    constexpr std::int64_t block = 256;
    auto accumulator = share.getAccumulator().getDefiningOp<AccumulatorOp>();
    auto loop = dyn_cast<scf::ForOp>(share->getParentOp());
    const std::optional<Literal> test = findScreen(accumulator);
    if (!test || !loop || loop.getNumResults() ||
        constantOf(loop.getStep()) != 1 ||
        llvm::any_of(*loop.getBody(), [&](Operation &op) {
          return &op != share &&
                 (hasEffect(&op) || holds<scf::ForOp, scf::WhileOp>(&op));
        }))
      return;
    Builder at(loop);
    const Value end = loop.getUpperBound();
    const auto arguments = accumulator.getCombiner().getArguments();
    const std::size_t size = arguments.size() / 2;
    at.forRange(
        loop.getLowerBound(), end, at.integer(end.getType(), block),
        [&](Value first) {
          const Value last = at.min(at.add(first, block), end);
          IRMapping mapping;
          for (auto [argument, variable] : llvm::zip(
                   arguments,
                   ArrayRef(state).slice(results.slotOf(accumulator), size)))
            mapping.map(argument, variable.get(at));
          const Variable passed(at, at.i32(0), "passed");
          at.forRange(first, last, loop.getStep(), [&](Value number) {
            mapping.map(loop.getInductionVar(), number);
            for (auto [argument, value] :
                 llvm::zip(arguments.drop_front(size), share.getValues()))
              mapping.map(argument, evaluate(at, value, mapping, loop));
            const Value own =
                evaluate(at, test->condition, mapping, accumulator);
            passed.set(
                at, at.bitOr(passed.get(at), at.select(own, at.i32(test->holds),
                                                       at.i32(!test->holds))));
          });
          at.ifThen(at.less(at.i32(0), passed.get(at)), [&] {
            loop->remove();
            at.insert(loop);
          });
          loop.setLowerBound(first);
          loop.setUpperBound(last);
        });
  }

  void combine(Builder &at, AccumulatorOp accumulator, ValueRange later) {
    const auto variables =
        ArrayRef(state).slice(results.slotOf(accumulator), later.size());
    const auto earlier = llvm::map_to_vector(
        variables, [&](const Variable &one) { return one.get(at); });
    for (auto [variable, value] :
         llvm::zip(variables, accumulator.buildCombine(at, earlier, later))) {
      if (isForCpu(kernel))
        allowReassociation(value);
      variable.set(at, value);
    }
  }

  void combineAll(function_ref<Value(unsigned, Type)> later) {
    unsigned slot = 0;
    for (AccumulatorOp accumulator : results.accumulators)
      combine(builder, accumulator,
              llvm::map_to_vector(accumulator.getStateTypes(), [&](Type type) {
                return later(slot++, type);
              }));
  }

  Value slotOffset(Value record, unsigned slot) {
    return builder.mul(builder.add(builder.mul(record, results.slots), slot),
                       sizeof(abi::U64));
  }

  void gatherGroups() {
    Value begin = builder.make<GridOp>(GridQuery::LocalId, 0),
          step = builder.make<GridOp>(GridQuery::LocalSize, 0),
          end = Builder::hostOf(kernel).service(Service::Groups);
    if (results.areOrdered) {
      const Value share = builder.ceilDiv(end, step);
      begin = builder.mul(begin, share);
      end = builder.min(builder.add(begin, share), end);
      step = builder.i64(1);
    }
    builder.forRange(begin, end, step, [&](Value group) {
      const Value record = builder.add(builder.named(group, "group"), 1);
      combineAll([&](unsigned slot, Type type) {
        return builder.fromBits(builder.load(builder.getI64Type(), records,
                                             slotOffset(record, slot)),
                                type);
      });
    });
  }

  void reduceGroup(Value item) {
    const Value items = groupSizeOf(builder), zero = builder.i64(0);
    auto share = [&] {
      for (auto [variable, buffer] : llvm::zip(state, shared))
        builder.store(variable.get(builder), buffer,
                      builder.mul(item, byteWidth(variable.type)));
    };
    share();
    builder.forRange(
        zero, builder.i64(llvm::Log2_32(kernel.getGroupSize())), builder.i64(1),
        [&](Value level) {
          builder.make<BarrierOp>();
          const Value distance =
              builder.named(builder.fold<arith::ShLIOp>(
                                builder.i64(1), builder.named(level, "level")),
                            "distance");
          const Value partner =
              builder.named(builder.add(item, distance), "partner");
          const Value lowBits = builder.bitAnd(
              item, builder.add(builder.add(distance, distance), -1));
          const Value takes = builder.equal(lowBits, zero);
          builder.ifThen(
              builder.bitAnd(takes, builder.less(partner, items)), [&] {
                combineAll([&](unsigned slot, Type type) {
                  return builder.load(type, shared[slot],
                                      builder.mul(partner, byteWidth(type)));
                });
                share();
              });
        });
  }

  void publish(Value record) {
    const Value item = builder.named(
        flatten(builder, kernel, GridQuery::LocalId, GridQuery::LocalSize),
        "item");
    if (!shared.empty())
      reduceGroup(item);
    builder.ifThen(builder.equal(item, builder.i64(0)), [&] {
      for (auto [slot, variable] : llvm::enumerate(state)) {
        const Value bits = builder.toBits(variable.get(builder));
        builder.store(builder.resize(bits, builder.getI64Type(), false),
                      records, slotOffset(record, slot));
      }
    });
  }

  KernelOp kernel;
  Builder builder;
  const Results results;
  Value records;
  /// The thread's running state of every accumulator, and the group's.
  SmallVector<Variable> state;
  SmallVector<Value> shared;
};

} // namespace

void lowerPublish(PublishOp publish) {
  Partials(publish).run();
  publish.erase();
}

} // namespace tornado
