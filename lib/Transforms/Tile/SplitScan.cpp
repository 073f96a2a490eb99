// Splits a scan over groups. Each has one stretch of the iterations, and goes
// through it a tile at a time. No step depends on timing, so the bits are the
// same on every run.

#include "Transformations.h"

#include "tornado/Analysis/Summary.h"

using namespace mlir;

namespace tornado {
namespace {

class Stretch {
public:
  /// Calls `body` inside the loop over the groups' stretches.
  static void forEach(Kernel &kernel, NestOp nest, Value chunk,
                      function_ref<void(Stretch &)> body) {
    const Value count = nest.getCounts()[0];
    kernel.forTiles(kernel.host.ceilDiv(count, chunk), nullptr,
                    [&](ValueRange group) {
                      Stretch stretch(kernel, nest, group[0], chunk);
                      body(stretch);
                    });
  }

  void sum() {
    forRounds(begin, end, layout, [&](Value first) {
      const Value left =
          builder.min(builder.sub(end, first), builder.i64(layout.tile[0]));
      const SmallVector<Value> limits{builder.narrow(left), builder.i32(1)};
      kernel.forall(Order::Interleaved, layout, limits,
                    [&](Position place, Value) {
                      const IRMapping mapping =
                          runHead(builder.add(first, builder.widen(place[0])));
                      for (ScanOp scan : scans)
                        builder.make<ContributeOp>(
                            scan.getAccumulator(),
                            mapping.lookupOrDefault(scan.getShare()));
                    });
    });
  }

  /// Scans the sums of the groups before this one, for the total that it
  /// leaves.
  void startFrom(Value sums) {
    const Results results(nest->getParentOfType<func::FuncOp>());
    kernel.forall(Order::Interleaved, single(), {}, [&](Position place, Value) {
      SmallVector<Variable> totals;
      for (const Value identity : identities())
        totals.emplace_back(builder, identity, "total");
      builder.forRange(
          builder.widen(place[0]), group, builder.i64(layout.threads[0]),
          [&](Value other) {
            const Value record =
                builder.mul(builder.add(other, 1), results.slots);
            for (auto [scan, total] : llvm::zip(scans, totals)) {
              const Value slot =
                  builder.add(record, results.slotOf(scan.getAccumulator()));
              const Value bits =
                  builder.load(builder.getI64Type(), sums,
                               builder.mul(slot, sizeof(abi::U64)));
              const Value earlier = total.get(builder);
              total.set(builder,
                        accumulatorOf(scan).buildCombine(
                            builder, earlier,
                            builder.fromBits(bits, scan.getType()))[0]);
            }
          });
      scanAll(llvm::map_to_vector(
          totals, [&](Variable total) { return total.get(builder); }));
    });
  }

  void scan() {
    Value middle = begin;
    if (layout.vector[0] > 1 || layout.threads[0] == 1) {
      middle = builder.sub(
          end, builder.urem(builder.sub(end, begin), layout.tile[0]));
      forRounds(begin, middle, layout, [&](Value first) {
        kernel.forall(
            Order::Interleaved, layout, {}, [&](Position place, Value) {
              IRMapping mapping =
                  runHead(builder.add(first, builder.widen(place[0])));
              runRest(mapping, scanAll(sharesIn(mapping)));
            });
      });
    }
    if (layout.threads[0] > 1)
      forRounds(middle, end, single(), [&](Value first) { scanPartly(first); });
  }

private:
  Stretch(Kernel &kernel, NestOp nest, Value group, Value chunk)
      : kernel(kernel), builder(kernel.builder), layout(kernel.plan.layout),
        nest(nest), scans(nest.getOps<ScanOp>()), group(group),
        begin(builder.named(builder.mul(group, chunk), "begin")),
        end(builder.named(
            builder.min(builder.add(begin, chunk), nest.getCounts()[0]),
            "end")) {}

  static AccumulatorOp accumulatorOf(ScanOp scan) {
    return scan.getAccumulator().getDefiningOp<AccumulatorOp>();
  }

  Layout single() const { return {layout.threads, layout.threads}; }

  void forRounds(Value from, Value to, const Layout &round,
                 function_ref<void(Value)> body) {
    builder.forRange(from, to, builder.i64(round.tile[0]), body);
  }

  SmallVector<Value> identities() {
    return llvm::map_to_vector(scans, [&](ScanOp scan) {
      return accumulatorOf(scan).buildIdentity(builder)[0];
    });
  }

  SmallVector<Value> sharesIn(const IRMapping &mapping) {
    return llvm::map_to_vector(scans, [&](ScanOp scan) {
      return mapping.lookupOrDefault(scan.getShare());
    });
  }

  /// In a loop over a tile, a scan goes on from the one before.
  SmallVector<Value> scanAll(ValueRange shares) {
    SmallVector<Value> before;
    for (auto [scan, share] : llvm::zip(scans, shares))
      before.push_back(builder.make<ScanOp>(scan.getAccumulator(), share));
    return before;
  }

  IRMapping runHead(Value index) {
    IRMapping mapping;
    mapping.map(nest.getBody()->getArgument(0), index);
    for (Operation &op : llvm::make_range(nest.getBody()->begin(),
                                          scans.front()->getIterator()))
      builder.clone(op, mapping);
    return mapping;
  }

  void runRest(IRMapping &mapping, ValueRange before) {
    for (auto [scan, value] : llvm::zip(scans, before))
      mapping.map(scan.getBefore(), value);
    for (Operation &op : llvm::make_range(
             std::next(scans.back()->getIterator()), nest.getBody()->end()))
      builder.clone(op, mapping);
  }

  /// The threads beyond the end must still take part in the scan.
  void scanPartly(Value first) {
    kernel.forall(Order::Interleaved, single(), {}, [&](Position place, Value) {
      const Value index = builder.add(first, builder.widen(place[0])),
                  isActive = builder.less(index, end);
      const SmallVector<Value> before = scanAll(builder.ifElse(
          isActive, [&] { return sharesIn(runHead(index)); }, identities()));
      builder.ifThen(isActive, [&] {
        IRMapping mapping = runHead(index);
        runRest(mapping, before);
      });
    });
  }

  Kernel &kernel;
  Builder &builder;
  const Layout &layout;
  NestOp nest;
  SmallVector<ScanOp> scans;
  Value group, begin, end;
};

} // namespace

Value sumChunks(Kernel &kernel, NestOp nest, Value chunk) {
  Builder &host = kernel.host;
  const Results results(nest->getParentOfType<func::FuncOp>());
  const Value records = host.add(host.ceilDiv(nest.getCounts()[0], chunk), 2);
  const Value sums = host.named(
      host.make<TemporaryOp>(
          host.mul(records, results.slots * sizeof(abi::U64)), "sums"),
      "sums");
  Stretch::forEach(kernel, nest, chunk,
                   [](Stretch &stretch) { stretch.sum(); });
  kernel.builder.make<PublishOp>(sums);
  return sums;
}

void scanChunks(Kernel &kernel, NestOp nest, Value chunk, Value sums) {
  Stretch::forEach(kernel, nest, chunk, [&](Stretch &stretch) {
    stretch.startFrom(sums);
    stretch.scan();
  });
}

} // namespace tornado
