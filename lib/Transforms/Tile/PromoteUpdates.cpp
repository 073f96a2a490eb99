// Collects a group's updates of a small array in its own memory. A histogram
// with room to spare has up to 32 copies of each element, side by side, so that
// the threads of a warp never meet in one bank. Where each row of the nest
// updates its own part of a large array, a group takes a stretch of one row,
// and collects the updates that fall in a window from that part's start.

#include "Transformations.h"

#include "tornado/Transforms/Utils/Evaluate.h"

using namespace mlir;

namespace tornado {
namespace {

constexpr unsigned maxCopyLevels = 5;
/// Twice as many as have room for their histograms at once.
constexpr std::int64_t groupsPerUnit = 12;

class Histogram {
public:
  /// Unless `window` is null, it is the first offset of the only part.
  Histogram(Kernel &kernel, const Access &access, std::int64_t room,
            Value window = nullptr)
      : kernel(kernel), builder(kernel.builder), root(access.buffer),
        type(access.type), width(access.width()),
        kind(access.update->kind.value_or(Operator::Add)), isWindow(window) {
    Builder &host = kernel.host;
    const std::string name = access.name().str() + "_table";
    copies = host.i32(1);
    if (window) {
      memory = kernel.allocateShared(room, name);
      start = window;
      length = host.i64(room / width);
      return;
    }
    memory = builder.allocate(room, Space::Local, name);
    start = host.named(host.query(Query::LeastOffset, 0, root), "table_start");
    const Value bytes = host.query(Query::SpanBytes, 0, root);
    length = host.udiv(bytes, width);
    for (unsigned level = 1; level <= maxCopyLevels && !kernel.forCpu; ++level)
      copies = host.select(host.less(host.i64(room >> level), bytes), copies,
                           host.i32(1 << level));
  }

  void clear() {
    forShare(kernel.host.mul(length, kernel.host.widen(copies)),
             [&](Value index) {
               builder.store(builder.constant(identityOf(kind, type)), memory,
                             builder.mul(index, width));
             });
  }

  /// The low bits of a thread's number differ within a warp, whatever the shape
  /// of its group.
  void redirect(const AccessAnalysis &analysis) {
    const Value thread =
        builder.add(builder.mul(builder.make<GridOp>(GridQuery::LocalId, 1),
                                builder.make<GridOp>(GridQuery::LocalSize, 0)),
                    builder.make<GridOp>(GridQuery::LocalId, 0));
    const Value ownCopy = builder.mul(copyFor(builder.narrow(thread)), width);
    for (const Access &access : analysis.accesses) {
      if (access.buffer != root)
        continue;
      Builder at(access.update->steps.back());
      const Value operand = operandOf(at, *access.update);
      const Value offset = at.sub(access.offset, start);
      if (isWindow)
        updateEither(at, operand, access.offset);
      else if (kernel.forCpu)
        at.store(at.apply(kind, at.load(type, memory, offset), operand), memory,
                 offset);
      else
        at.make<AtomicOp>(
            kind, operand, memory,
            at.widen(at.add(at.mul(at.narrow(offset), copies), ownCopy)));
      for (Operation *step : llvm::reverse(access.update->steps))
        step->erase();
      access.op->erase();
    }
  }

  /// An element that no update reached may not be the program's to write.
  void flush() {
    forShare(length, [&](Value wide) {
      const Value identity = builder.constant(identityOf(kind, type)),
                  index = builder.narrow(wide);
      const Variable total(builder, identity, "total");
      builder.forRange(builder.i32(0), copies, builder.i32(1), [&](Value copy) {
        const Value place = builder.add(builder.mul(index, copies),
                                        copyFor(builder.add(copy, index)));
        const Value part = builder.load(
            type, memory, builder.mul(builder.widen(place), width));
        total.set(builder, builder.apply(kind, total.get(builder), part));
      });
      const Value sum = total.get(builder);
      builder.ifThen(
          builder.bitNot(
              builder.equal(builder.toBits(sum), builder.toBits(identity))),
          [&] {
            updateArray(builder, sum,
                        builder.add(start, builder.mul(wide, width)));
          });
    });
  }

private:
  void updateArray(Builder &at, Value operand, Value offset) {
    auto load = at.make<LoadOp>(type, root, offset);
    Operation *step = at.apply(kind, load, operand).getDefiningOp();
    auto store = at.make<StoreOp>(step->getResult(0), root, offset);
    makeAtomic({.load = load,
                .stores = {store},
                .steps = {step, store},
                .kind = kind,
                .operand = operand},
               kernel.forCpu);
  }

  void updateEither(Builder &at, Value operand, Value offset) {
    const Value own = at.fold<arith::SubIOp>(offset, start);
    at.ifThen(
        at.bitAnd(
            at.compare(Builder::Predicate::ult, own, at.mul(length, width)),
            at.equal(at.urem(own, width), at.i64(0))),
        [&] { at.make<AtomicOp>(kind, operand, memory, own); },
        [&] { updateArray(at, operand, offset); });
  }

  Value copyFor(Value number) {
    return builder.bitAnd(number, builder.add(copies, -1));
  }

  void forShare(Value count, function_ref<void(Value)> body) {
    auto tiles = builder.make<TilesOp>(Owner::Members, count, nullptr);
    builder.fill(tiles.getRegion(), count.getType(),
                 [&](ValueRange index) { body(index[0]); });
  }

  Kernel &kernel;
  Builder &builder;
  Value root;
  Type type;
  unsigned width;
  Operator kind;
  bool isWindow;
  Value memory, start, length, copies;
};

/// An offset with zero for all that changes along `x`. Any other value would be
/// as right, and only slower.
Value findRowStart(Builder &builder, const AccessAnalysis &analysis, unsigned x,
                   Value value, IRMapping &row) {
  auto isSafe = [&](Value part) {
    Operation *op = part.getDefiningOp();
    return !op || isHarmless(op) ||
           (isa<LoadOp>(op) && op->getParentOp() == analysis.scope);
  };
  if (!analysis.variesWith(value, x) &&
      llvm::all_of(backwardSlice(value, analysis.scope), isSafe))
    return evaluate(builder, value, row, analysis.scope);
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::AddIOp, arith::MulIOp, arith::ShLIOp,
                       arith::OrIOp, arith::ExtSIOp, arith::ExtUIOp,
                       arith::TruncIOp>(op))
    return builder.zero(value.getType());
  IRMapping operands;
  for (const Value operand : op->getOperands())
    operands.map(operand, findRowStart(builder, analysis, x, operand, row));
  Operation *copy = builder.clone(*op, operands);
  if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(copy))
    copy->setAttr(flags.getIntegerOverflowAttrName(),
                  builder.getAttr<arith::IntegerOverflowFlagsAttr>(
                      arith::IntegerOverflowFlags::none));
  return copy->getResult(0);
}

} // namespace

void promoteRowUpdates(Kernel &kernel, NestOp nest, Value stretch) {
  constexpr int points = 8;
  Builder &builder = kernel.builder, &host = kernel.host;
  const int x = kernel.plan.axes[0], round = points * kernel.plan.groupSize;
  const ArrayRef<int> others = ArrayRef(kernel.plan.axes).drop_front();
  const Value count = nest.getCounts()[x],
              stretches = host.ceilDiv(count, stretch);
  const ValueRange counters = nest.getBody()->getArguments();
  kernel.forTiles(
      host.mul(stretches, countOf(host, nest, others)), nullptr,
      [&](ValueRange tile) {
        SmallVector<Value> indices(counters.size());
        decode(builder, nest, builder.udiv(tile[0], stretches), others,
               indices);
        const Value begin = indices[x] =
            builder.mul(builder.urem(tile[0], stretches), stretch);
        IRMapping row;
        row.map(counters, indices);
        const AccessAnalysis analysis(nest);
        SmallVector<Histogram, 1> windows;
        for (const Access &access : analysis.accesses)
          if (auto room =
                  access.op->getAttrOfType<IntegerAttr>(histogramAttrName))
            windows.emplace_back(
                kernel, access, room.getInt(),
                findRowStart(builder, analysis, x, access.offset, row));
        for (Histogram &window : windows) {
          window.clear();
          window.redirect(AccessAnalysis(nest));
        }
        makeUpdatesAtomic(nest, /*forCpu=*/false);
        const Value end = builder.min(builder.add(begin, stretch), count);
        builder.forUnrolled(
            begin, end, builder.i64(round), 1, [&](Value first) {
              const Value left =
                  builder.min(builder.sub(end, first), builder.i64(round));
              kernel.forall(
                  Order::Interleaved, {{round, 1}, {kernel.plan.groupSize, 1}},
                  {builder.narrow(left), builder.i32(1)},
                  [&](Position place, Value) {
                    indices[x] = builder.add(first, builder.widen(place[0]));
                    IRMapping mapping;
                    mapping.map(counters, indices);
                    for (Operation &op : *nest.getBody())
                      builder.clone(op, mapping);
                  });
            });
        for (Histogram &window : windows)
          window.flush();
      });
}

void promoteUpdates(Kernel &kernel, NestOp nest, function_ref<void()> body) {
  const AccessAnalysis analysis(nest);
  SmallVector<Histogram, 1> histograms;
  for (const Access &access : analysis.accesses)
    if (auto room = access.op->getAttrOfType<IntegerAttr>(histogramAttrName))
      histograms.emplace_back(kernel, access, room.getInt());
  for (Histogram &histogram : histograms) {
    histogram.clear();
    histogram.redirect(AccessAnalysis(nest));
    if (!kernel.forCpu)
      kernel.limitGroups(groupsPerUnit);
  }
  body();
  for (Histogram &histogram : histograms)
    histogram.flush();
}

} // namespace tornado
