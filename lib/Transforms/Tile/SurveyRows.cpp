#include "SurveyRows.h"

#include <cstddef>

using namespace mlir;

namespace tornado {
namespace {

using Predicate = Builder::Predicate;

constexpr std::int64_t maxProbes = 4;
/// Most threads miss the same few rows, and would queue up to report them.
constexpr std::int64_t maxReports = 32;

/// The fields that one block uses of an element are reported together, which
/// saves a run for each.
struct Fields {
  NoteOp note;
  Value base;
  /// From the note's own offset.
  std::int64_t own, first, end;
};

SmallVector<Fields> groupNotes(RowOp row, Operation *scope,
                               const AccessAnalysis &analysis) {
  SmallVector<Fields> groups;
  scope->walk([&](NoteOp note) {
    if (note.getBuffer() != row)
      return;
    const auto [base, constant] = splitConstant(note.getOffset());
    const std::int64_t width = analysis.accesses[note.getAccess()].width();
    Fields *group = llvm::find_if(groups, [&, base = base](const Fields &one) {
      return one.base == base && one.note->getBlock() == note->getBlock();
    });
    if (group == groups.end()) {
      groups.push_back({note, base, constant, 0, width});
      return;
    }
    group->first = std::min(group->first, constant - group->own);
    group->end = std::max(group->end, constant - group->own + width);
    note.erase();
  });
  return groups;
}

Value hashOf(Builder &at, Value key) {
  return at.fold<arith::ShRUIOp>(
      at.apply(Operator::Mul, key,
               at.i64(static_cast<std::int64_t>(abi::rowHashFactor))),
      at.i64(32));
}

} // namespace

SurveyRows::SurveyRows(Builder &host, Builder &top, Value knownMask,
                       Value missedMask)
    : rows(host.service(Service::Rows)),
      known(host.service(Service::KnownRows)),
      missed(host.service(Service::MissedRows)), knownMask(knownMask),
      missedMask(missedMask), reports(top, top.i64(0), "reports") {}

Value SurveyRows::field(Builder &at, Value entry, std::size_t offset) const {
  return at.load(at.getI64Type(), known,
                 at.add(entry, static_cast<std::int64_t>(offset)));
}

Value SurveyRows::lookUp(Builder &at, Value key) const {
  const Variable next(at, hashOf(at, key), "next"),
      entry(at, at.i64(0), "entry");
  at.repeat([&] {
    const Value number = next.get(at);
    entry.set(at, at.mul(at.bitAnd(number, knownMask), sizeof(abi::KnownRow)));
    next.set(at, at.add(number, 1));
    const Value other = field(at, entry.get(at), offsetof(abi::KnownRow, key));
    return at.bitNot(
        at.bitOr(at.equal(other, key), at.equal(other, at.i64(0))));
  });
  return entry.get(at);
}

void SurveyRows::report(Builder &at, Value key, Value first, Value end) const {
  auto raise = [&](Value entry, std::size_t member, Value value) {
    at.make<AtomicOp>(Operator::MaxUnsigned, value, missed,
                      at.add(entry, static_cast<std::int64_t>(member)));
  };
  reports.set(at, at.add(reports.get(at), 1));
  const Value zero = at.i64(0), sign = at.i64(INT64_MIN),
              hash = hashOf(at, key);
  const Variable probes(at, zero, "probes");
  at.repeat([&] {
    const Value count = probes.get(at);
    const Value entry = at.mul(at.bitAnd(at.add(hash, count), missedMask),
                               sizeof(abi::MissedRow));
    const Value owner = at.make<CompareExchangeOp>(zero, key, missed, entry);
    const Value isOwn = at.bitOr(at.equal(owner, zero), at.equal(owner, key));
    at.ifThen(isOwn, [&] {
      raise(entry, offsetof(abi::MissedRow, least),
            at.bitNot(at.apply(Operator::Xor, first, sign)));
      raise(entry, offsetof(abi::MissedRow, greatest),
            at.apply(Operator::Xor, end, sign));
    });
    probes.set(at, at.add(count, 1));
    return at.bitAnd(at.bitNot(isOwn), at.less(count, at.i64(maxProbes - 1)));
  });
}

void SurveyRows::lower(Operation *scope, const AccessAnalysis &analysis,
                       function_ref<void(Builder &)> miss) const {
  SmallVector<RowOp> all;
  scope->walk([&](RowOp row) { all.push_back(row); });
  for (RowOp row : all) {
    Builder builder(row);
    const Value key = builder.bitNot(row.getAddress()),
                entry = lookUp(builder, key),
                least = field(builder, entry, offsetof(abi::KnownRow, first)),
                limit = field(builder, entry, offsetof(abi::KnownRow, end));
    for (Fields &fields : groupNotes(row, scope, analysis)) {
      Builder at(fields.note);
      const Value offset = fields.note.getOffset(),
                  first = at.apply(Operator::Add, offset, at.i64(fields.first)),
                  end = at.apply(Operator::Add, offset, at.i64(fields.end));
      const Value isOutside =
          at.bitOr(at.bitOr(at.less(first, least), at.less(limit, end)),
                   at.less(end, first));
      at.ifThen(isOutside, [&] {
        at.ifThen(at.less(reports.get(at), at.i64(maxReports)),
                  [&] { report(at, key, first, end); });
        miss(at);
      });
      fields.note.erase();
    }
    row.replaceAllUsesWith(
        builder
            .make<DisplaceOp>(
                rows, field(builder, entry, offsetof(abi::KnownRow, place)))
            .getResult());
    row.erase();
  }
}

} // namespace tornado
