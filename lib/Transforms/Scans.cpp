// Scans on the device. Each work-group has one stretch of the iterations. A
// first kernel sums each stretch. The second starts from the sums before its
// own, and goes through it a round at a time, with a butterfly in each. No step
// depends on timing, so the bits are the same on every run.

#include "Lanes.h"

using namespace mlir;

namespace tornado {
namespace {

class ScanEmitter {
public:
  ScanEmitter(Kernel &kernel, NestOp nest)
      : kernel(kernel), builder(kernel.builder), nest(nest),
        scans(nest.getOps<ScanOp>()), items(kernel.variant.maxGroupSize),
        lanes(kernel.variant.lanes) {
    const Value chunk = kernel.parameter(abi::Parameter::Chunk);
    begin = builder.named(
        builder.mul(kernel.grid(GridQuery::GroupId, 0), chunk), "begin");
    end = builder.named(
        builder.min(builder.add(begin, chunk), nest.getCounts()[0]), "end");
    const std::int64_t round = std::int64_t{items} * lanes;
    middle = lanes == 1
                 ? begin
                 : builder.add(
                       begin,
                       builder.mul(builder.udiv(builder.sub(end, begin), round),
                                   round));
  }

  void emitSums() {
    auto sum = [&](Value from, Value to, unsigned width) {
      builder.forRange(builder.add(from, builder.mul(item(), width)), to,
                       builder.i64(std::int64_t{items} * width),
                       [&](Value first) {
                         LaneEmitter emitter(kernel, nest, first, width, 1);
                         emitter.run(head());
                         for (const IRMapping &lane : emitter.lanes)
                           for (ScanOp scan : scans)
                             builder.make<ContributeOp>(
                                 scan.getAccumulator(),
                                 lane.lookupOrDefault(scan.getShare()));
                       });
    };
    if (lanes > 1)
      sum(begin, middle, lanes);
    sum(middle, end, 1);
  }

  void emitScan() {
    carries = startTotals();
    const Value groups = kernel.parameter(abi::Parameter::Groups);
    builder.forRange(
        item(), kernel.grid(GridQuery::GroupId, 0), builder.i64(items),
        [&](Value group) {
          const Value record =
              builder.mul(builder.add(builder.add(groups, group), 1),
                          kernel.plan.resultSlots);
          for (auto [scan, carry] : llvm::zip(scans, carries)) {
            const Value bits = builder.load(
                builder.getI64Type(),
                kernel.parameter(abi::Parameter::Partials),
                builder.mul(builder.add(record, kernel.plan.slotOf(
                                                    scan.getAccumulator())),
                            sizeof(abi::U64)));
            carry.set(builder, combine(scan, carry.get(builder),
                                       builder.fromBits(bits, scan.getType())));
          }
        });
    spread(carries);
    if (lanes > 1)
      builder.forRange(begin, middle, builder.i64(std::int64_t{items} * lanes),
                       [&](Value first) { emitWholeRound(first); });
    builder.forRange(middle, end, builder.i64(items),
                     [&](Value first) { emitPartialRound(first); });
  }

private:
  Value item() {
    return items == 1 ? builder.i64(0) : kernel.grid(GridQuery::LocalId, 0);
  }
  iterator_range<Block::iterator> head() {
    return {nest.getBody()->begin(), scans.front()->getIterator()};
  }
  iterator_range<Block::iterator> tail() {
    return {std::next(scans.back()->getIterator()), nest.getBody()->end()};
  }

  static AccumulatorOp accumulatorOf(ScanOp scan) {
    return scan.getAccumulator().getDefiningOp<AccumulatorOp>();
  }
  Value combine(ScanOp scan, Value earlier, Value later) {
    return accumulatorOf(scan).buildCombine(builder, earlier, later)[0];
  }

  SmallVector<Variable> startTotals() {
    return llvm::map_to_vector(scans, [&](ScanOp scan) {
      return Variable(builder, accumulatorOf(scan).buildIdentity(builder)[0],
                      accumulatorOf(scan).getName());
    });
  }

  /// Makes each total the whole group's, and returns what the work-items before
  /// this one had.
  SmallVector<Variable> spread(ArrayRef<Variable> totals) {
    SmallVector<Variable> before = startTotals();
    if (items > 1)
      butterfly(kernel, builder.i32(0), builder.i32(llvm::Log2_32(items)),
                totals, [&](ValueRange others, Value isEarlier) {
                  for (auto [scan, total, prefix, other] :
                       llvm::zip(scans, totals, before, others)) {
                    const Value own = prefix.get(builder);
                    prefix.set(builder,
                               builder.select(isEarlier,
                                              combine(scan, other, own), own));
                    total.set(builder,
                              combine(scan, total.get(builder), other));
                  }
                });
    return before;
  }

  /// What comes before the work-item's first iteration of a round.
  SmallVector<Value> finishRound(ArrayRef<Variable> totals) {
    SmallVector<Value> starts;
    for (auto [scan, carry, total, before] :
         llvm::zip(scans, carries, totals, spread(totals))) {
      starts.push_back(combine(scan, carry.get(builder), before.get(builder)));
      carry.set(builder, combine(scan, carry.get(builder), total.get(builder)));
    }
    return starts;
  }

  void addShares(LaneEmitter &emitter, ArrayRef<Variable> totals) {
    emitter.run(head());
    for (const IRMapping &lane : emitter.lanes)
      for (auto [scan, total] : llvm::zip(scans, totals))
        total.set(builder, combine(scan, total.get(builder),
                                   lane.lookupOrDefault(scan.getShare())));
  }

  void runRest(LaneEmitter &emitter, SmallVector<Value> running) {
    for (IRMapping &lane : emitter.lanes)
      for (auto [scan, value] : llvm::zip(scans, running)) {
        lane.map(scan.getBefore(), value);
        value = combine(scan, value, lane.lookupOrDefault(scan.getShare()));
      }
    emitter.run(tail());
  }

  void emitWholeRound(Value first) {
    LaneEmitter emitter(
        kernel, nest, builder.add(first, builder.mul(item(), lanes)), lanes, 1);
    const SmallVector<Variable> totals = startTotals();
    addShares(emitter, totals);
    runRest(emitter, finishRound(totals));
  }

  void emitPartialRound(Value first) {
    if (items == 1)
      return emitWholeRound(first);
    const Value index = builder.add(first, item()),
                isActive = builder.less(index, end);
    const SmallVector<Variable> totals = startTotals();
    builder.ifThen(isActive, [&] {
      LaneEmitter emitter(kernel, nest, index, 1, 1);
      addShares(emitter, totals);
    });
    const SmallVector<Value> starts = finishRound(totals);
    builder.ifThen(isActive, [&] {
      LaneEmitter emitter(kernel, nest, index, 1, 1);
      emitter.run(head());
      runRest(emitter, starts);
    });
  }

  Kernel &kernel;
  Builder &builder;
  NestOp nest;
  SmallVector<ScanOp> scans;
  const unsigned items, lanes;
  /// Rounds with several lanes end at `middle`.
  Value begin, middle, end;
  /// The totals before the current round.
  SmallVector<Variable> carries;
};

} // namespace

void emitScanSums(Kernel &kernel, NestOp nest) {
  ScanEmitter(kernel, nest).emitSums();
}
void emitScan(Kernel &kernel, NestOp nest) {
  ScanEmitter(kernel, nest).emitScan();
}

} // namespace tornado
