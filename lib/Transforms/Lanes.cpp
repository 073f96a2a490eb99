// Runs several iterations in one work-item. Each operation is done for every
// lane before the next. That keeps the order within an iteration, so it is
// right even when arrays alias.

#include "Kernel.h"

using namespace mlir;

namespace tornado {
namespace {

class LaneEmitter {
public:
  LaneEmitter(Kernel &kernel, NestOp nest, ValueRange counters,
              unsigned dimension, unsigned count)
      : builder(kernel.builder), nest(nest), dimension(dimension),
        lanes(count) {
    if (kernel.variant.lanes > 1)
      for (Operation *op : kernel.plan.vectorized)
        vectorized.insert(kernel.mapping.lookup(op));
    for (const Access &access : kernel.plan.analysis.accesses)
      if (access.mode == abi::Mode::Read && access.linear &&
          !access.linear->mayWrap)
        forms[kernel.mapping.lookup(access.op)] = access.linear->form;
    for (auto [lane, mapping] : llvm::enumerate(lanes)) {
      mapping.map(nest.getBody()->getArguments(), counters);
      mapping.map(nest.getBody()->getArgument(dimension),
                  builder.add(counters[dimension],
                              builder.i64(static_cast<std::int64_t>(lane))));
    }
  }

  void run() {
    for (Operation &op : *nest.getBody()) {
      auto load = dyn_cast<LoadOp>(op);
      if (op.walk([](StoreOp) {
              return WalkResult::interrupt();
            }).wasInterrupted())
        loaded.clear();
      if (vectorized.contains(&op))
        load ? loadVector(load) : storeVector(cast<StoreOp>(op));
      else if (forms.contains(&op))
        loadOnce(load);
      else
        for (IRMapping &mapping : lanes)
          builder.clone(op, mapping);
    }
  }

private:
  struct Loaded {
    Value buffer;
    LinearForm form;
    Value value;
  };

  VectorType vectorOf(Type element) const {
    return VectorType::get(static_cast<std::int64_t>(lanes.size()), element);
  }

  void loadVector(LoadOp load) {
    const Value vector =
        builder.load(vectorOf(load.getType()), load.getBuffer(),
                     lanes[0].lookupOrDefault(load.getOffset()));
    for (auto [lane, mapping] : llvm::enumerate(lanes))
      mapping.map(
          load.getResult(),
          builder
              .make<vector::ExtractOp>(vector, static_cast<std::int64_t>(lane))
              .getResult());
  }

  void storeVector(StoreOp store) {
    const auto elements =
        llvm::map_to_vector(lanes, [&](const IRMapping &mapping) {
          return mapping.lookupOrDefault(store.getValue());
        });
    builder.store(builder.make<vector::FromElementsOp>(
                      vectorOf(elements[0].getType()), elements),
                  store.getBuffer(),
                  lanes[0].lookupOrDefault(store.getOffset()));
  }

  /// Reuses an element that another lane has loaded since the last store.
  void loadOnce(LoadOp load) {
    LinearForm form = forms[load];
    for (IRMapping &mapping : lanes) {
      const auto *same = llvm::find_if(loaded, [&](const Loaded &other) {
        return other.buffer == load.getBuffer() && other.form == form &&
               other.value.getType() == load.getType();
      });
      if (same != loaded.end())
        mapping.map(load.getResult(), same->value);
      else
        loaded.push_back({load.getBuffer(), form,
                          builder.clone(*load, mapping)->getResult(0)});
      form.base = form.base + form.stride(dimension);
    }
  }

  Builder &builder;
  NestOp nest;
  unsigned dimension;
  SmallVector<IRMapping> lanes;
  DenseSet<Operation *> vectorized;
  DenseMap<Operation *, LinearForm> forms;
  SmallVector<Loaded, 0> loaded;
};

} // namespace

void emitLanes(Kernel &kernel, NestOp nest, ValueRange counters,
               unsigned dimension, unsigned lanes) {
  LaneEmitter(kernel, nest, counters, dimension, lanes).run();
}

} // namespace tornado
