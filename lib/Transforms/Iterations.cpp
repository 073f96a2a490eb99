// The two schedules. Both are right for any launch size.
//
// Grid:    for (i = global id; i < n; i += global size) body(i)
// Chunked: for (i = global id * chunk; i < (global id + 1) * chunk; ++i)
// body(i)

#include "Lanes.h"

using namespace mlir;

namespace tornado {
namespace {

class IterationEmitter {
public:
  IterationEmitter(Kernel &kernel, NestOp nest)
      : kernel(kernel), builder(kernel.builder), nest(nest),
        order(kernel.plan.order), counters(order.size()) {}

  void emitGrid(unsigned axis) {
    const Value lanes = builder.i64(
        std::array{kernel.variant.lanes, kernel.variant.rows, 1U}[axis]);
    const Value size = builder.mul(kernel.grid(GridQuery::GroupCount, axis),
                                   kernel.grid(GridQuery::LocalSize, axis));
    const Value end =
        axis < 2 ? builder.add(count(axis), axis ? 0 : kernel.variant.skew)
                 : product(axis);
    builder.forRange(builder.mul(globalId(axis), lanes), end,
                     builder.mul(size, lanes), [&](Value index) {
                       builder.named(index, Twine(StringRef("xyz")[axis]));
                       if (axis < 2)
                         counters[order[axis]] = index;
                       else
                         decode(index, axis);
                       if (axis)
                         emitGrid(axis - 1);
                       else if (kernel.variant.lanes * kernel.variant.rows > 1)
                         emitSeveral();
                       else
                         emitBody();
                     });
  }

  void emitChunk() {
    const Value chunk = kernel.parameter(abi::Parameter::Chunk);
    const Value begin = builder.named(builder.mul(globalId(0), chunk), "begin");
    const Value end = builder.named(
        builder.min(builder.add(begin, chunk), product(0)), "end");
    if (order.size() == 1)
      return emitRun(begin, end);
    const Value width = count(0);
    const Value lastRow = builder.udiv(builder.sub(end, builder.i64(1)), width);
    builder.forRange(
        builder.udiv(begin, width), builder.add(lastRow, builder.i64(1)),
        builder.i64(1), [&](Value row) {
          decode(builder.named(row, "row"), 1);
          const Value start = builder.mul(row, width);
          emitRun(builder.apply(Operator::MaxSigned, builder.sub(begin, start),
                                builder.i64(0)),
                  builder.min(builder.sub(end, start), width));
        });
  }

private:
  Value count(unsigned rank) { return nest.getCounts()[order[rank]]; }

  Value product(unsigned firstRank) {
    return kernel.countOf(order.drop_front(firstRank));
  }

  Value globalId(unsigned axis) {
    return builder.add(builder.mul(kernel.grid(GridQuery::GroupId, axis),
                                   kernel.grid(GridQuery::LocalSize, axis)),
                       kernel.grid(GridQuery::LocalId, axis));
  }

  /// Sets the counters of the slower dimensions from their flat index.
  void decode(Value index, unsigned firstRank) {
    kernel.decode(index, order.drop_front(firstRank), counters);
  }

  /// At the ends of a dimension there may be fewer than a work-item's share.
  void emitSeveral() {
    const VariantPlan &variant = kernel.variant;
    const Value x = counters[order[0]] =
        builder.add(counters[order[0]], -std::int64_t{variant.skew});
    const Value y = variant.rows > 1 ? counters[order[1]] : nullptr;
    const Value right = builder.add(x, variant.lanes);
    Value isWhole = builder.compare(Builder::Predicate::sle, right, count(0));
    if (variant.skew)
      isWhole = builder.bitAnd(isWhole, builder.less(builder.i64(-1), x));
    if (y)
      isWhole = builder.bitAnd(
          isWhole, builder.less(builder.add(y, variant.rows - 1), count(1)));
    auto emitRow = [&] {
      emitRun(variant.skew ? builder.max(x, builder.i64(0)) : x,
              builder.min(right, count(0)));
    };
    builder.ifThen(
        isWhole,
        [&] {
          LaneEmitter(kernel, nest, counters, variant.lanes, variant.rows)
              .run(*nest.getBody());
        },
        [&] {
          if (!y)
            return emitRow();
          builder.forUnrolled(
              y, builder.min(builder.add(y, variant.rows), count(1)),
              builder.i64(1), 1, [&](Value row) {
                counters[order[1]] = builder.named(row, "y");
                emitRow();
              });
        });
  }

  void emitRun(Value begin, Value end) {
    auto step = [&](Value index) {
      counters[order[0]] = builder.named(index, "x");
      emitBody();
    };
    if (kernel.variant.schedule == abi::Schedule::Grid)
      return builder.forUnrolled(begin, end, builder.i64(1), 1, step);
    if (const unsigned lanes = kernel.variant.lanes; lanes > 1) {
      const Value rest = builder.sub(
          end,
          builder.urem(builder.max(builder.sub(end, begin), builder.i64(0)),
                       lanes));
      builder.forRange(
          std::exchange(begin, rest), rest, builder.i64(lanes),
          [&](Value index) {
            counters[order[0]] = builder.named(index, "x");
            LaneEmitter(kernel, nest, counters, lanes, 1).run(*nest.getBody());
          });
    }
    builder.forRange(begin, end, builder.i64(1), step);
  }

  void emitBody() {
    IRMapping mapping;
    mapping.map(nest.getBody()->getArguments(), counters);
    for (Operation &op : *nest.getBody())
      builder.clone(op, mapping);
  }

  Kernel &kernel;
  Builder &builder;
  NestOp nest;
  ArrayRef<unsigned> order;
  SmallVector<Value> counters;
};

} // namespace

void emitIterations(Kernel &kernel, NestOp nest) {
  IterationEmitter emitter(kernel, nest);
  if (kernel.variant.schedule == abi::Schedule::Chunked)
    emitter.emitChunk();
  else
    emitter.emitGrid(std::min<std::size_t>(kernel.plan.order.size(), 3) - 1);
}

} // namespace tornado
