// Splits a scan over groups. Each has one stretch of the iterations, and goes
// through it a tile at a time. No step depends on timing, so the bits are the
// same on every run. A stretch starts from the sums of those before it, which
// come from an earlier kernel, or from their groups as they run.

#include "Transformations.h"

#include "tornado/Analysis/Summary.h"

using namespace mlir;

namespace tornado {
namespace {

/// Of one group's or block's sums.
std::int64_t postedBytes(NestOp nest) {
  std::int64_t bytes = 0;
  for (ScanOp scan : nest.getOps<ScanOp>())
    bytes += byteWidth(scan.getType()) > 4 ? 16 : 8;
  return bytes;
}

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
    forShares(layout, [&](ValueRange shares, Value) {
      for (auto [scan, share] : llvm::zip(scans, shares))
        builder.make<ContributeOp>(scan.getAccumulator(), share);
    });
  }

  /// Groups form blocks. Each posts its sum, and the last of a block the
  /// block's too. None waits for more than the first steps of earlier groups,
  /// which a GPU has started already. The stretch is then still in the cache.
  void lookBack(Value board, Value groups) {
    const int threads = layout.threads[0];
    const SmallVector<Variable> own = declareTotals(),
                                earlier = declareTotals();
    addUpShares(own);
    kernel.forall(Order::Interleaved, single(), {}, [&](Position place, Value) {
      const Value thread = builder.widen(place[0]),
                  block = builder.udiv(group, threads),
                  inBlock = builder.urem(group, threads);
      const Value isFirst = builder.equal(thread, builder.i64(0));
      addUpGroup(own);
      builder.ifThen(isFirst, [&] { post(own, board, group); });
      builder.ifThen(builder.less(thread, inBlock), [&] {
        add(earlier,
            await(board, builder.add(builder.mul(block, threads), thread)));
      });
      builder.ifThen(builder.equal(inBlock, builder.i64(threads - 1)), [&] {
        const SmallVector<Variable> whole = declareTotals();
        add(whole, valuesOf(earlier));
        addUpGroup(whole);
        add(whole, valuesOf(own));
        builder.ifThen(isFirst,
                       [&] { post(whole, board, builder.add(groups, block)); });
      });
      builder.forUnrolled(
          thread, block, builder.i64(threads), 1, [&](Value other) {
            add(earlier, await(board, builder.add(groups, other)));
          });
      scanAll(valuesOf(earlier));
    });
  }

  /// Scans the sums of the groups before this one, for the total that it
  /// leaves.
  void startFrom(Value sums) {
    const Results results(nest->getParentOfType<func::FuncOp>());
    kernel.forall(Order::Interleaved, single(), {}, [&](Position place, Value) {
      const SmallVector<Variable> totals = declareTotals();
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
      scanAll(valuesOf(totals));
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

  SmallVector<Variable> declareTotals() {
    return llvm::map_to_vector(identities(), [&](Value identity) {
      return Variable(builder, identity, "total");
    });
  }

  SmallVector<Value> valuesOf(ArrayRef<Variable> totals) {
    return llvm::map_to_vector(
        totals, [&](Variable total) { return total.get(builder); });
  }

  void add(ArrayRef<Variable> totals, ValueRange shares) {
    for (auto [scan, total, share] : llvm::zip(scans, totals, shares)) {
      const Value old = total.get(builder);
      total.set(builder,
                accumulatorOf(scan).buildCombine(builder, old, share)[0]);
    }
  }

  void forShares(const Layout &round,
                 function_ref<void(ValueRange, Value element)> action) {
    forRounds(begin, end, round, [&](Value first) {
      const Value left =
          builder.min(builder.sub(end, first), builder.i64(round.tile[0]));
      const SmallVector<Value> limits{builder.narrow(left), builder.i32(1)};
      kernel.forall(Order::Interleaved, round, limits,
                    [&](Position place, Value element) {
                      action(sharesIn(runHead(
                                 builder.add(first, builder.widen(place[0])))),
                             element);
                    });
    });
  }

  /// A thread has all of its loads in flight at once.
  void addUpShares(ArrayRef<Variable> totals) {
    Layout wide = layout;
    wide.tile[0] *= kernel.plan.lookBack;
    const auto arrays = llvm::map_to_vector(totals, [&](Variable total) {
      return kernel.allocateRegisters(total.type, wide, "shares");
    });
    const auto types =
        llvm::map_to_vector(totals, [](Variable total) { return total.type; });
    kernel.forall(Order::Interleaved, wide, {}, [&](Position, Value element) {
      kernel.storeElements(identities(), arrays, element);
    });
    forShares(wide, [&](ValueRange shares, Value element) {
      SmallVector<Value> sums = kernel.loadElements(arrays, types, element);
      for (auto [scan, sum, share] : llvm::zip(scans, sums, shares))
        sum = accumulatorOf(scan).buildCombine(builder, sum, share)[0];
      kernel.storeElements(sums, arrays, element);
    });
    kernel.forall(Order::Unrolled, wide, {}, [&](Position, Value element) {
      add(totals, kernel.loadElements(arrays, types, element));
    });
  }

  void addUpGroup(ArrayRef<Variable> totals) {
    SmallVector<Type> types =
        llvm::map_to_vector(totals, [](Variable total) { return total.type; });
    types.push_back(builder.getI1Type());
    auto butterfly = builder.make<ButterflyOp>(
        builder.i32(0), builder.i32(llvm::Log2_32(layout.threads[0])),
        llvm::map_to_vector(totals,
                            [](Variable total) { return total.buffer; }));
    builder.fill(butterfly.getRegion(), types,
                 [&](ValueRange others) { add(totals, others.drop_back()); });
  }

  /// A posted word has 32 bits of a sum and a mark, so it needs no fence.
  void forWords(
      Value record,
      function_ref<void(std::size_t scan, Value shift, Value offset)> action) {
    Value offset = builder.mul(record, postedBytes(nest));
    for (auto [number, scan] : llvm::enumerate(scans))
      for (unsigned shift = 0; shift < 8 * byteWidth(scan.getType());
           shift += 32) {
        action(number, builder.i64(shift), offset);
        offset = builder.add(offset, sizeof(abi::U64));
      }
  }

  void post(ArrayRef<Variable> totals, Value board, Value record) {
    forWords(record, [&](std::size_t scan, Value shift, Value offset) {
      const Value bits =
          builder.resize(builder.toBits(totals[scan].get(builder)),
                         builder.getI64Type(), false);
      const Value half = builder.bitAnd(
          builder.fold<arith::ShRUIOp>(bits, shift), builder.i64(UINT32_MAX));
      builder.make<AtomicOp>(Operator::Add,
                             builder.bitOr(half, builder.i64(INT64_MIN)), board,
                             offset);
    });
  }

  SmallVector<Value> await(Value board, Value record) {
    SmallVector<Value> sums(scans.size(), builder.i64(0));
    forWords(record, [&](std::size_t scan, Value shift, Value offset) {
      const Variable word(builder, builder.getI64Type(), "posted");
      builder.repeat([&] {
        const Value zero = builder.i64(0),
                    found = builder.make<AtomicOp>(Operator::Add, zero, board,
                                                   offset);
        word.set(builder, found);
        return builder.equal(found, zero);
      });
      const Value half =
          builder.bitAnd(word.get(builder), builder.i64(UINT32_MAX));
      sums[scan] =
          builder.bitOr(builder.fold<arith::ShLIOp>(half, shift), sums[scan]);
    });
    for (auto [sum, scan] : llvm::zip(sums, scans))
      sum = builder.fromBits(sum, scan.getType());
    return sums;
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

Value clearBoard(ScheduleOp schedule, NestOp nest, Value chunk) {
  Builder host = Builder::hostOf(nest), builder(nest);
  const Value groups = host.ceilDiv(nest.getCounts()[0], chunk);
  const Value bytes = host.mul(
      host.add(groups, host.ceilDiv(groups, gpuGroupSize)), postedBytes(nest));
  const Value board =
      host.named(host.make<TemporaryOp>(bytes, "board"), "board");
  auto clearing = builder.make<NestOp>(host.udiv(bytes, sizeof(abi::U64)));
  builder.fill(clearing.getRegion(), builder.getI64Type(),
               [&](ValueRange word) {
                 builder.store(builder.i64(0), board,
                               builder.mul(word[0], sizeof(abi::U64)));
               });
  runPlainly(schedule, clearing, {0}, "_reset");
  return board;
}

void scanChunks(Kernel &kernel, NestOp nest, Value chunk, Value sums) {
  Stretch::forEach(kernel, nest, chunk, [&](Stretch &stretch) {
    if (kernel.plan.lookBack)
      stretch.lookBack(sums, kernel.host.ceilDiv(nest.getCounts()[0], chunk));
    else
      stretch.startFrom(sums);
    stretch.scan();
  });
}

} // namespace tornado
