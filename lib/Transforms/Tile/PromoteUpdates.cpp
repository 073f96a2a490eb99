// Collects a group's updates of a small array in its own memory. A histogram
// with room to spare has up to 32 copies of each element, side by side, so that
// the threads of a warp never meet in one bank.

#include "Transformations.h"

using namespace mlir;

namespace tornado {
namespace {

constexpr unsigned maxCopyLevels = 5;
/// Twice as many as have room for their histograms at once.
constexpr std::int64_t groupsPerUnit = 12;

class Histogram {
public:
  Histogram(Kernel &kernel, const Access &access, std::int64_t room)
      : kernel(kernel), builder(kernel.builder), root(access.buffer),
        type(access.type), width(access.width()),
        kind(access.update->kind.value_or(Operator::Add)) {
    Builder &host = kernel.host;
    memory =
        builder.allocate(room, Space::Local, access.name().str() + "_table");
    start = host.named(host.query(Query::LeastOffset, 0, root), "table_start");
    const Value bytes = host.query(Query::SpanBytes, 0, root);
    length = host.udiv(bytes, width);
    copies = host.i32(1);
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
      if (kernel.forCpu)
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
            const Value offset = builder.add(start, builder.mul(wide, width));
            auto load = builder.make<LoadOp>(type, root, offset);
            Operation *step = builder.apply(kind, load, sum).getDefiningOp();
            auto store =
                builder.make<StoreOp>(step->getResult(0), root, offset);
            makeAtomic({.load = load,
                        .stores = {store},
                        .steps = {step, store},
                        .kind = kind,
                        .operand = sum},
                       kernel.forCpu);
          });
    });
  }

private:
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
  Value memory, start, length, copies;
};

} // namespace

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
