// The two schedules. Both are right for any launch size.
//
// Grid:    for (i = global id; i < n; i += global size) body(i)
// Chunked: for (i = global id * chunk; i < (global id + 1) * chunk; ++i)
// body(i)

#include "Kernel.h"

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
    const Value end = axis < 2 ? count(axis) : product(axis);
    builder.forRange(builder.mul(globalId(axis), lanes), end,
                     builder.mul(size, lanes), [&](Value index) {
                       builder.named(index, Twine(StringRef("xyz")[axis]));
                       if (axis < 2)
                         counters[order[axis]] = index;
                       else
                         decode(index, axis);
                       if (axis)
                         emitGrid(axis - 1);
                       else if (kernel.variant.lanes > 1)
                         emitSeveral(0, kernel.variant.lanes);
                       else if (kernel.variant.rows > 1)
                         emitSeveral(1, kernel.variant.rows);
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
    Value total = builder.i64(1);
    for (unsigned rank = firstRank; rank < order.size(); ++rank)
      total = builder.mul(count(rank), total);
    return total;
  }

  Value globalId(unsigned axis) {
    return builder.add(builder.mul(kernel.grid(GridQuery::GroupId, axis),
                                   kernel.grid(GridQuery::LocalSize, axis)),
                       kernel.grid(GridQuery::LocalId, axis));
  }

  /// Sets the counters of the slower dimensions from their flat index.
  void decode(Value index, unsigned firstRank) {
    for (unsigned rank = firstRank; rank + 1 < order.size(); ++rank) {
      counters[order[rank]] = builder.urem(index, count(rank));
      index = builder.udiv(index, count(rank));
    }
    counters[order.back()] = index;
  }

  /// At the end of a dimension there may be fewer than `lanes` left.
  void emitSeveral(unsigned rank, unsigned lanes) {
    const Value first = counters[order[rank]];
    builder.ifThen(
        builder.compare(arith::CmpIPredicate::sle,
                        builder.add(first, builder.i64(lanes)), count(rank)),
        [&] { emitLanes(kernel, nest, counters, order[rank], lanes); },
        [&] { emitRun(first, count(rank), rank); });
  }

  void emitRun(Value begin, Value end, unsigned rank = 0) {
    builder.forRange(begin, end, builder.i64(1), [&](Value index) {
      counters[order[rank]] = builder.named(index, rank ? "y" : "x");
      emitBody();
    });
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
