// Gives each iteration the place that it would take from a counter of its own
// choosing. A stable radix sort orders the iterations by counter, in two
// passes, so that no spread of the keys makes it slow.
//
//   p = next[key(i)]++   ==>   p = next[key(i)] + (earlier iterations with that
//   key)

#include "Stages.h"
#include "tornado/Analysis/Domain.h"
#include "tornado/Transforms/Utils/Evaluate.h"

using namespace mlir;

namespace tornado {
namespace {

constexpr std::int64_t mostChunks = 1 << 14, mostKeys = 1 << 30;

class Ranker {
public:
  Ranker(Stages &stages, AtomicOp counter)
      : stages(stages), builder(stages.builder), host(stages.host),
        counter(counter), i32(host.getI32Type()),
        width(byteWidth(counter.getType())), count(stages.loop.getUpperBound()),
        least(host.query(Query::LeastOffset, 0, counter.getBuffer())),
        noKey(host.udiv(host.query(Query::SpanBytes, 0, counter.getBuffer()),
                        width)),
        digits(findRadix()),
        length(host.max(host.ceilDiv(count, mostChunks), host.mul(digits, 2))),
        chunks(host.ceilDiv(count, length)),
        keys(stages.allocate(i32, count, "keys")),
        places(stages.allocate(i32, host.mul(digits, chunks), "places")),
        totals(stages.allocate(i32, digits, "totals")) {}

  void run() {
    assume(stages.variant,
           host.less(host.max(count, noKey), host.i64(mostKeys)),
           "it has fewer than 2^30 iterations and counters");
    stages.add(count, [&](Value iteration) { findKey(iteration); });
    const Column byLow =
        sort([](Value place) { return place; },
             [&](Value key) { return builder.urem(key, digits); });
    const Column order =
        sort([&](Value place) { return read(byLow, place); },
             [&](Value key) { return builder.udiv(key, digits); });
    const Column olds = findOlds(order);
    Builder own(counter);
    counter.replaceAllUsesWith(olds.get(own, stages.loop.getInductionVar()));
  }

private:
  Value findRadix() {
    Value radix = host.i64(1 << 15);
    for (const std::int64_t smaller : {1 << 12, 1 << 10, 1 << 7, 1 << 4})
      radix = host.select(host.less(noKey, host.i64(smaller * smaller)),
                          host.i64(smaller), radix);
    return radix;
  }

  Value read(const Column &column, Value index) {
    return builder.widen(column.get(builder, index));
  }

  void findKey(Value iteration) {
    keys.set(builder, iteration, builder.narrow(noKey));
    auto evaluate = [&](Value value) {
      IRMapping mapping;
      mapping.map(stages.loop.getInductionVar(), iteration);
      return evaluateWithoutEffects(builder, value, mapping, stages.loop);
    };
    const OpBuilder::InsertionGuard guard(builder);
    for (const Literal test : llvm::reverse(guardsOf(counter, stages.loop))) {
      const Value condition = evaluate(test.condition);
      builder.setInsertionPointToStart(
          builder
              .make<scf::IfOp>(
                  test.holds ? condition : builder.bitNot(condition), false)
              .thenBlock());
    }
    keys.set(builder, iteration,
             builder.narrow(builder.udiv(
                 builder.sub(evaluate(counter.getOffset()), least), width)));
  }

  /// Replaces some counts by the sums of those before each, and gives their
  /// total.
  Value addUp(const Column &counts, Value first, Value size) {
    const Variable total(builder, builder.i32(0), "total");
    builder.forRange(builder.i64(0), size, builder.i64(1), [&](Value step) {
      const Value index = builder.add(first, step),
                  own = counts.get(builder, index), before = total.get(builder);
      counts.set(builder, index, before);
      total.set(builder, builder.add(before, own));
    });
    return total.get(builder);
  }

  Column sort(function_ref<Value(Value)> iterationAt,
              function_ref<Value(Value)> digitOf) {
    auto takePlaces =
        [&](function_ref<void(Value iteration, Value digit, Value place)> use) {
          stages.add(chunks, [&](Value chunk) {
            stages.forPart(chunk, length, count, [&](Value position) {
              const Value iteration = iterationAt(position),
                          digit = digitOf(read(keys, iteration)),
                          cell = builder.add(builder.mul(digit, chunks), chunk),
                          place = places.get(builder, cell);
              places.set(builder, cell, builder.add(place, 1));
              use(iteration, digit, place);
            });
          });
        };
    stages.add(host.mul(digits, chunks),
               [&](Value cell) { places.set(builder, cell, builder.i32(0)); });
    takePlaces([](Value, Value, Value) {});
    stages.add(digits, [&](Value digit) {
      totals.set(builder, digit,
                 addUp(places, builder.mul(digit, chunks), chunks));
    });
    stages.add(host.i64(1),
               [&](Value) { addUp(totals, builder.i64(0), digits); });
    const Column sorted = stages.allocate(i32, count, "sorted");
    takePlaces([&](Value iteration, Value digit, Value place) {
      const Value position = builder.add(totals.get(builder, digit), place);
      sorted.set(builder, position, builder.narrow(iteration));
    });
    return sorted;
  }

  Column findOlds(const Column &order) {
    const Column firsts = stages.allocate(i32, host.add(noKey, 1), "firsts"),
                 olds = stages.allocate(counter.getType(), count, "olds");
    auto keyAt = [&](Value position) {
      return read(keys, read(order, position));
    };
    stages.add(count, [&](Value position) {
      const Value key = keyAt(position), zero = builder.i64(0),
                  before = keyAt(builder.max(builder.add(position, -1), zero));
      const Value changes = builder.bitNot(builder.equal(before, key));
      builder.ifThen(
          builder.bitOr(builder.equal(position, zero), changes),
          [&] { firsts.set(builder, key, builder.narrow(position)); });
    });
    stages.add(count, [&](Value position) {
      const Value key = keyAt(position);
      builder.ifThen(builder.less(key, noKey), [&] {
        const Value rank =
                        builder.resize(builder.sub(position, read(firsts, key)),
                                       olds.type, false),
                    start = builder.load(
                        olds.type, counter.getBuffer(),
                        builder.add(least, builder.mul(key, width)));
        IRMapping none;
        const Value step = evaluate(builder, counter.getValue(), none,
                                    stages.loop),
                    old =
                        builder.apply(Operator::Add, start,
                                      builder.apply(Operator::Mul, rank, step));
        olds.set(builder, read(order, position), old);
      });
    });
    return olds;
  }

  Stages &stages;
  Builder &builder, &host;
  AtomicOp counter;
  const Type i32;
  const std::int64_t width;
  /// `noKey` follows all keys, for the iterations that take no place.
  const Value count, least, noKey, digits, length, chunks;
  const Column keys, places, totals;
};

} // namespace

void computeRanks(Stages &stages) {
  SmallVector<AtomicOp> counters;
  stages.loop.walk([&](AtomicOp atomic) {
    if (atomic->hasAttr(rankedAttrName))
      counters.push_back(atomic);
  });
  for (const AtomicOp counter : counters)
    Ranker(stages, counter).run();
}

} // namespace tornado
