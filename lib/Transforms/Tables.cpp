// Collects a work-group's updates of a small array in its own memory. A table
// with room to spare has up to 32 copies of each element, side by side, so that
// the work-items of a warp never meet in one bank.

#include "Kernel.h"

using namespace mlir;

namespace tornado {
namespace {

constexpr unsigned maxCopyLevels = 5;

class Table {
public:
  Table(Kernel &kernel, const Access &access)
      : kernel(kernel), builder(kernel.builder), root(access.buffer),
        type(access.type), width(access.width()),
        kind(access.update->kind.value_or(Operator::Add)),
        memory(kernel.allocateLocal(kernel.plan.tableBytes,
                                    nameOf(root.getLoc()).str() + "_table")),
        start(kernel.parameter(abi::Parameter::TableStart, root)) {
    const Value bytes =
        builder.narrow(kernel.parameter(abi::Parameter::TableBytes, root));
    length = builder.udiv(bytes, width);
    levels = builder.i32(0);
    for (unsigned level = 1; level <= maxCopyLevels && !kernel.variant.forCpu;
         ++level)
      levels = builder.select(
          builder.less(builder.i32(kernel.plan.tableBytes >> level), bytes),
          levels, builder.i32(level));
    copies = builder.fold<arith::ShLIOp>(builder.i32(1), levels);
    ownCopy =
        builder.mul(copyFor(builder.narrow(flatten(kernel, GridQuery::LocalId,
                                                   GridQuery::LocalSize))),
                    width);
  }

  void clear() {
    forShare(builder.mul(length, copies), [&](Value index) {
      builder.store(builder.constant(identityOf(kind, type)), memory,
                    builder.mul(builder.widen(index), width));
    });
  }

  void redirectUpdates() {
    for (const Access &access : kernel.plan.analysis.accesses) {
      if (access.buffer != root)
        continue;
      const auto steps =
          llvm::map_to_vector(access.update->steps, [&](Operation *op) {
            return kernel.mapping.lookup(op);
          });
      auto load = cast<LoadOp>(kernel.mapping.lookup(access.op));
      Builder at(steps.back());
      const Value operand = operandOf(at, *access.update, kernel.mapping);
      const Value offset = at.widen(at.add(
          at.mul(at.narrow(at.sub(load.getOffset(), start)), copies), ownCopy));
      if (kernel.variant.forCpu)
        at.store(at.apply(kind, at.load(type, memory, offset), operand), memory,
                 offset);
      else
        at.make<LocalAtomicOp>(kind, operand, memory, offset);
      for (Operation *step : llvm::reverse(steps))
        step->erase();
      load.erase();
    }
  }

  /// An element that no update reached may not be the program's to write.
  void flush() {
    forShare(length, [&](Value index) {
      const Value identity = builder.constant(identityOf(kind, type));
      const Variable total(builder, identity, "total");
      builder.forRange(builder.i32(0), copies, builder.i32(1), [&](Value copy) {
        const Value place = builder.add(builder.mul(index, copies),
                                        copyFor(builder.add(copy, index)));
        total.set(builder,
                  builder.apply(
                      kind, total.get(builder),
                      builder.load(type, memory,
                                   builder.mul(builder.widen(place), width))));
      });
      const Value sum = total.get(builder);
      builder.ifThen(
          builder.bitNot(
              builder.equal(builder.toBits(sum), builder.toBits(identity))),
          [&] {
            const Value buffer = kernel.mapping.lookup(root),
                        offset = builder.add(
                            start, builder.mul(builder.widen(index), width));
            auto load = builder.make<LoadOp>(type, buffer, offset);
            Operation *step = builder.apply(kind, load, sum).getDefiningOp();
            auto store =
                builder.make<StoreOp>(step->getResult(0), buffer, offset);
            makeAtomic(kernel, {.load = load,
                                .stores = {store},
                                .steps = {step, store},
                                .kind = kind,
                                .operand = sum});
          });
    });
  }

private:
  Value copyFor(Value number) {
    return builder.bitAnd(number, builder.add(copies, -1));
  }

  void forShare(Value count, function_ref<void(Value)> body) {
    Value items = builder.i64(1);
    for (const unsigned axis : {0, 1, 2})
      items = builder.mul(kernel.grid(GridQuery::LocalSize, axis), items);
    builder.forUnrolled(builder.narrow(flatten(kernel, GridQuery::LocalId,
                                               GridQuery::LocalSize)),
                        count, builder.narrow(items), 1, body);
  }

  Kernel &kernel;
  Builder &builder;
  Value root;
  Type type;
  unsigned width;
  Operator kind;
  Value memory, start, length, levels, copies, ownCopy;
};

} // namespace

void collectInTables(Kernel &kernel, function_ref<void()> body) {
  auto synchronize = [&] {
    if (!kernel.variant.forCpu)
      kernel.builder.make<BarrierOp>();
  };
  SmallVector<Table, 1> tables;
  for (const Access *access : kernel.plan.tables) {
    tables.emplace_back(kernel, *access).clear();
    tables.back().redirectUpdates();
  }
  synchronize();
  body();
  synchronize();
  for (Table &table : tables)
    table.flush();
}

} // namespace tornado
