// What a kernel does through buffers that the runtime provides: finding the
// device's copy of a row, and reporting traps, strays and calls of printf.

#include "Lowering.h"

#include "tornado/Abi.h"
#include "tornado/Analysis/Flow.h"
#include "tornado/Dialect/Elements.h"

#include "mlir/IR/Dominance.h"

#include <cstddef>

using namespace mlir;

namespace tornado {

/// `word` counts from the entry's start, and the table's first is its length.
static Value rowField(Builder &builder, Value table, Value entry,
                      std::int64_t word) {
  return builder.load(builder.getI64Type(), table,
                      builder.add(builder.mul(entry, 16), 8 * word));
}

/// What to add to each host address. The searches keep in step, so that their
/// loads overlap.
static SmallVector<Value> searchRows(Builder &builder, Value table, Value count,
                                     ArrayRef<RowOp> rows) {
  const auto firsts = llvm::map_to_vector(
      rows, [&](RowOp) { return Variable(builder, builder.i64(0), "first"); });
  const Variable length(builder, count, "length");
  builder.repeat([&] {
    const Value half = builder.udiv(length.get(builder), builder.i64(2));
    for (auto [index, first] : llvm::enumerate(firsts)) {
      const Value middle = builder.add(first.get(builder), half);
      first.set(builder, builder.select(builder.compare(
                                            arith::CmpIPredicate::ule,
                                            rowField(builder, table, middle, 1),
                                            RowOp(rows[index]).getAddress()),
                                        middle, first.get(builder)));
    }
    length.set(builder, builder.sub(length.get(builder), half));
    return builder.compare(arith::CmpIPredicate::ugt, length.get(builder),
                           builder.i64(1));
  });
  return llvm::map_to_vector(firsts, [&](const Variable &first) {
    return rowField(builder, table, first.get(builder), 2);
  });
}

/// The rows whose pointers are all there when the first is needed.
static SmallVector<RowOp> rowsWith(RowOp first, const DominanceInfo &order) {
  return llvm::filter_to_vector(
      first->getBlock()->getOps<RowOp>(), [&](RowOp row) {
        return !row.use_empty() &&
               order.properlyDominates(row.getAddress(), first);
      });
}

/// Rows mostly lie in a few stretches of memory, whose entries stay in
/// registers. Several rows share one branch, so that their loads overlap.
void lowerRows(KernelOp kernel) {
  if (!holds<RowOp>(kernel))
    return;
  const Value table = Builder::hostOf(kernel).service(Service::RowTable),
              rows = Builder::hostOf(kernel).service(Service::Rows);
  Builder top = Builder::atStartOf(kernel);
  const Value count = rowField(top, table, top.i64(0), 0),
              areMany = top.less(top.i64(abi::nearRows), count);
  SmallVector<std::pair<Value, Value>> near;
  for (const std::int64_t entry : llvm::seq(abi::nearRows))
    near.emplace_back(entry ? rowField(top, table, top.i64(entry), 1) : nullptr,
                      rowField(top, table, top.i64(entry), 2));
  SmallVector<RowOp> all;
  kernel.walk([&](RowOp row) { all.push_back(row); });
  for (RowOp first : all) {
    if (first.use_empty())
      continue;
    SmallVector<RowOp> group = rowsWith(first, DominanceInfo());
    Builder builder(first);
    auto shifts = llvm::map_to_vector(group, [&](RowOp row) {
      Value shift = near.front().second;
      for (const auto &[border, own] : llvm::drop_begin(near))
        shift = builder.select(builder.compare(arith::CmpIPredicate::ult,
                                               row.getAddress(), border),
                               shift, own);
      return shift;
    });
    shifts = builder.ifElse(
        areMany, [&] { return searchRows(builder, table, count, group); },
        shifts);
    for (auto [row, shift] : llvm::zip(group, shifts))
      row.getResult().replaceAllUsesWith(builder.make<DisplaceOp>(
          rows, builder.apply(Operator::Add, row.getAddress(), shift)));
  }
  for (RowOp row : all)
    row.erase();
}

/// Not every device has an atomic maximum of 64 bits.
static void raise(Builder &builder, Value log, Value offset, Value value) {
  const Variable seen(builder, builder.i64(0), "seen");
  builder.repeat([&] {
    const Value expected = seen.get(builder);
    const Value old =
        builder.make<CompareExchangeOp>(expected, value, log, offset);
    seen.set(builder, old);
    return builder.bitAnd(
        builder.compare(arith::CmpIPredicate::ne, old, expected),
        builder.compare(arith::CmpIPredicate::ult, old, value));
  });
}

void lowerWindows(KernelOp kernel) {
  if (!holds<NoteOp>(kernel))
    return;
  Builder host = Builder::hostOf(kernel);
  const Value log = host.service(Service::Log);
  DenseMap<Value, std::pair<Value, Value>> windows;
  kernel.walk([&](NoteOp note) {
    auto &[least, span] = windows[note.getBuffer()];
    if (!least) {
      least = host.query(Query::LeastOffset, 0, note.getBuffer());
      span = host.query(Query::SpanBytes, 0, note.getBuffer());
    }
    const std::int64_t width =
        note->getAttrOfType<IntegerAttr>(windowedAttrName).getInt();
    const Value room = host.max(host.add(span, 1 - width), host.i64(0));
    Builder at(note);
    at.ifThen(
        at.compare(arith::CmpIPredicate::uge,
                   at.fold<arith::SubIOp>(note.getOffset(), least), room),
        [&] {
          const Value words = at.resize(
              at.load(at.getI32Type(), log,
                      at.i64(offsetof(abi::LogHeader, capacityWords))),
              at.getI64Type(), false);
          const Value stray =
                          at.add(at.mul(words, sizeof(abi::U64)),
                                 static_cast<std::int64_t>(
                                     sizeof(abi::LogHeader) +
                                     note.getAccess() * sizeof(abi::Stray))),
                      biased = at.apply(Operator::Xor, note.getOffset(),
                                        at.i64(INT64_MIN));
          raise(at, log, stray, at.bitNot(biased));
          const Value end = at.apply(Operator::Add, biased, at.i64(width));
          raise(at, log, at.add(stray, offsetof(abi::Stray, greatest)), end);
          at.make<LeaveOp>();
        });
    note.erase();
  });
}

/// Keeps the lowest report in the log, as the greatest complement.
static void lowerTrap(TrapOp trap, SiteOp site, Value log) {
  Builder builder(trap);
  constexpr std::int64_t lastIteration = UINT64_MAX >> abi::IterationShift;
  const Value iteration = builder.fold<arith::ShLIOp>(
      builder.min(site.getIteration(), builder.i64(lastIteration - 1)),
      builder.i64(abi::IterationShift));
  const Value status =
      builder.bitAnd(builder.widen(trap.getStatus()), builder.i64(0xff));
  const Value report = builder.bitNot(builder.bitOr(
      builder.bitOr(iteration, status),
      builder.i64(std::int64_t{site.getNumber()} << abi::SiteShift |
                  static_cast<std::int64_t>(trap.getEnding())
                      << abi::EndingShift)));
  raise(builder, log, builder.i64(offsetof(abi::LogHeader, trap)), report);
  // Beside a running total, every point must reach the barriers. The only traps
  // there are those of private arrays, after which it is safe to go on.
  if (trap->getParentOfType<ScopeOp>())
    builder.make<LeaveOp>();
  trap.erase();
}

static void lowerPrint(PrintOp print, SiteOp site, Value log) {
  Builder builder(print);
  const Type i32 = builder.getI32Type();
  SmallVector<Value> words{
      site.getIteration(), builder.i64(site.getNumber()),
      builder.i64(static_cast<std::int64_t>(print.getArguments().size()))};
  for (const Value argument : print.getArguments())
    words.push_back(
        builder.resize(builder.toBits(argument), builder.getI64Type(), false));

  const Value size =
      builder.integer(i32, static_cast<std::int64_t>(words.size()));
  const Value start = builder.resize(
      builder.make<AtomicOp>(Operator::Add, size, log,
                             builder.i64(offsetof(abi::LogHeader, usedWords))),
      builder.getI64Type(), false);
  const Value capacity = builder.load(
      i32, log, builder.i64(offsetof(abi::LogHeader, capacityWords)));
  auto wide = [&](Value value) {
    return builder.resize(value, builder.getI64Type(), false);
  };
  builder.ifThen(
      builder.compare(arith::CmpIPredicate::sle, builder.add(start, wide(size)),
                      wide(capacity)),
      [&] {
        for (auto [index, word] : llvm::enumerate(words))
          builder.store(word, log,
                        builder.add(builder.mul(start, builder.i64(8)),
                                    builder.i64(static_cast<std::int64_t>(
                                        sizeof(abi::LogHeader) + 8 * index))));
      },
      [&] {
        builder.make<AtomicOp>(
            Operator::Or, builder.integer(i32, 1), log,
            builder.i64(offsetof(abi::LogHeader, overflowed)));
      });
  print.erase();
}

void lowerLogging(KernelOp kernel) {
  SmallVector<SiteOp> sites;
  SmallVector<Operation *> reports;
  kernel.walk([&](Operation *op) {
    if (auto site = dyn_cast<SiteOp>(op))
      sites.push_back(site);
    else if (isa<TrapOp, PrintOp>(op))
      reports.push_back(op);
  });
  if (sites.empty())
    return;
  const Value log = Builder::hostOf(kernel).service(Service::Log);
  for (auto [site, report] : llvm::zip_equal(sites, reports)) {
    if (auto trap = dyn_cast<TrapOp>(report))
      lowerTrap(trap, site, log);
    else
      lowerPrint(cast<PrintOp>(report), site, log);
    site.erase();
  }
}

} // namespace tornado
