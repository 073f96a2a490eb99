// Makes a kernel of a loop's inspector, for a GPU and for a CPU. It finds the
// extents of the accesses that no formula gives, or else whether two iterations
// meet. It loads only inside the windows that the runtime has filled. The
// address of any other load is reported all the same, so that the next run gets
// further.
//
//   y[index[f(i)]] = x[i]
//     ==>   note index[f(i)]; if (f(i) is outside its window) leave
//           note y[index[f(i)]]

#include "SurveyLoops.h"
#include "SurveyRows.h"
#include "Tiling.h"
#include "tornado/Analysis/WideExtents.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Evaluate.h"

#include <cstddef>
#include <numeric>

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_BUILDSURVEYS
#include "tornado/Transforms/Passes.h.inc"

namespace {

using Predicate = Builder::Predicate;

/// Each thread ends with some atomic updates, so it should have many
/// iterations.
constexpr std::int64_t gpuGroup = 256, groupsPerUnit = 4, chunksPerUnit = 16;
/// With a running total, each thread adds up the shares of all before it.
constexpr std::int64_t leastRun = 64, mostRuns = 8192;

class SurveyBuilder {
public:
  SurveyBuilder(const AccessAnalysis &analysis, const Inspector &inspector,
                ScheduleOp schedule, const Plan &plan)
      : analysis(analysis), inspector(inspector),
        source(cast<NestOp>(analysis.scope)), kernel(schedule, plan),
        builder(kernel.builder), host(kernel.host),
        survey(host.service(Service::Survey)),
        extents(inspector.numberExtents()), wide(analysis, inspector),
        dimensions(source.getCounts().size()) {
    std::iota(dimensions.rbegin(), dimensions.rend(), 0);
  }

  void run() {
    copy = inspector.build(mapping);
    declareTallies();
    isClaiming = isSet(offsetof(abi::SurveyHeader, claims));
    loadWindows();
    noteWideExtents();
    if (holds<RowOp>(copy))
      rows.emplace(host, builder,
                   word(builder, offsetof(abi::SurveyHeader, knownMask)),
                   word(builder, offsetof(abi::SurveyHeader, missedMask)));
    const Value iterations = countOf(host, source, dimensions);
    if (holds<ScanOp>(copy))
      forRuns(iterations);
    else
      forIterations(iterations);
    copy.erase();
    publishTallies();
    kernel.limitGroups(kernel.forCpu ? chunksPerUnit : groupsPerUnit);
    simplify(kernel.op);
  }

private:
  struct Window {
    Value first, room;
  };

  Value word(Builder &at, std::size_t offset) const {
    return at.load(at.getI64Type(), survey,
                   at.i64(static_cast<std::int64_t>(offset)));
  }

  Value isSet(std::size_t offset) {
    return builder.compare(Predicate::ne, word(builder, offset),
                           builder.i64(0));
  }

  Value setting(Builder &at, unsigned access, std::size_t field) const {
    return word(at, sizeof(abi::SurveyHeader) +
                        tallies.size() * sizeof(abi::Tally) +
                        access * sizeof(abi::SurveyedAccess) + field);
  }

  void declareTallies() {
    tallies.emplace_back(builder, builder.i64(abi::Complete), "finding");
    for (const unsigned extent :
         llvm::concat<const unsigned>(extents, wide.numbers))
      if (extent == tallies.size() / 2)
        for (const char *name : {"least", "greatest"})
          tallies.emplace_back(builder, builder.i64(0), name);
  }

  /// Outside its window, it makes an extent boundless. Memory that a CPU reads
  /// in place has no window to go by.
  Value loadOrSpoil(Builder &at, LoadOp load, Value offset, unsigned extent) {
    const auto found =
        windows.find({load.getBuffer(), byteWidth(load.getType())});
    const Value isSafe =
        kernel.forCpu || found == windows.end()
            ? at.boolean(false)
            : at.compare(Predicate::ult,
                         at.fold<arith::SubIOp>(offset, found->second.first),
                         found->second.room);
    raise(at, tallies[1 + 2 * extent],
          at.select(isSafe, at.i64(0), at.i64(-1)));
    return at.ifElse(
        isSafe,
        [&] {
          return SmallVector<Value>{
              at.load(load.getType(), load.getBuffer(), offset)};
        },
        at.zero(load.getType()))[0];
  }

  void noteWideExtents() {
    SmallVector<NoteOp> notes;
    copy.walk([&](NoteOp note) { notes.push_back(note); });
    for (NoteOp note : notes)
      if (const unsigned number = note.getAccess();
          wide.numbers[number] != abi::none) {
        auto [at, offset] = WideExtents::hoist(
            note, [&](Builder &here, LoadOp load, Value place) {
              return loadOrSpoil(here, load, place, wide.numbers[number]);
            });
        widen(at, wide.numbers[number], number, offset);
      }
  }

  static void raise(Builder &at, const Variable &tally, Value value) {
    tally.set(at, at.apply(Operator::MaxUnsigned, tally.get(at), value));
  }

  void find(Builder &at, std::uint64_t finding) const {
    raise(at, tallies[0], at.i64(static_cast<std::int64_t>(finding)));
  }

  void publishTallies() {
    const Value stripe = builder.urem(
        builder.make<GridOp>(
            kernel.forCpu ? GridQuery::GroupId : GridQuery::LocalId, 0),
        abi::Tally::stripes);
    for (auto [number, tally] : llvm::enumerate(tallies)) {
      const Value share = tally.get(builder);
      const Value offset =
          builder.add(builder.mul(stripe, sizeof(abi::U64)),
                      static_cast<std::int64_t>(sizeof(abi::SurveyHeader) +
                                                number * sizeof(abi::Tally)));
      builder.ifThen(builder.compare(Predicate::ne, share, builder.i64(0)),
                     [&] {
                       builder.make<AtomicOp>(Operator::MaxUnsigned, share,
                                              survey, offset);
                     });
    }
  }

  bool mayMiss(const Access &access) const {
    return access.root() && inspector.keeps(access.op) &&
           !analysis.isExact(access);
  }

  bool canMiss() const { return rows || !windows.empty(); }

  void miss(Builder &at) const {
    find(at, abi::Missed);
    if (isFinished)
      isFinished->set(at, at.zero(isFinished->type));
    at.make<LeaveOp>();
  }

  void loadWindows() {
    for (auto [number, access] : llvm::enumerate(analysis.accesses))
      if (mayMiss(access) && !windows.contains({access.buffer, access.width()}))
        windows[{access.buffer, access.width()}] = {
            setting(builder, number, offsetof(abi::SurveyedAccess, first)),
            setting(builder, number, offsetof(abi::SurveyedAccess, room))};
  }

  void forTiles(Value count, function_ref<void(Value)> body) {
    const Value chunk = host.ceilDiv(
        count, host.mul(host.query(Query::ComputeUnits), chunksPerUnit));
    kernel.forTiles(count, chunk,
                    [&](ValueRange numbers) { body(numbers[0]); });
  }

  void forIterations(Value iterations) {
    const Value postponed =
        word(builder, offsetof(abi::SurveyHeader, postponed));
    auto testDue = [&](Value number) {
      return builder.equal(builder.bitAnd(number, postponed), builder.i64(0));
    };
    if (!canMiss())
      return forTiles(iterations, [&](Value number) {
        builder.ifThen(testDue(number), [&] { inspect(number); });
      });
    const Value finished = host.make<TemporaryOp>(iterations, "finished");
    const Value resumes = isSet(offsetof(abi::SurveyHeader, resumes));
    const Type byte = builder.getI8Type();
    forTiles(iterations, [&](Value number) {
      const Value flag = builder.ifElse(
          resumes,
          [&] {
            return SmallVector<Value>{builder.load(byte, finished, number)};
          },
          builder.zero(byte))[0];
      builder.ifThen(builder.equal(flag, builder.zero(byte)), [&] {
        const Value isDue = testDue(number);
        isFinished.emplace(builder, builder.resize(isDue, byte, false),
                           "is_finished");
        const Variable outcome = *isFinished;
        builder.ifThen(isDue, [&] { inspect(number); });
        builder.store(outcome.get(builder), finished, number);
      });
    });
  }

  /// A thread takes a run of iterations, so that it can keep their totals.
  void forRuns(Value iterations) {
    const Value runs =
        host.min(host.ceilDiv(iterations, leastRun), host.i64(mostRuns));
    const Value length = host.ceilDiv(iterations, runs);
    const auto scans = llvm::to_vector(copy.getOps<ScanOp>());
    const auto recordBytes =
        static_cast<std::int64_t>(scans.size() * sizeof(abi::U64));
    const Value shares =
        host.make<TemporaryOp>(host.mul(runs, recordBytes), "shares");
    hasTotals = isSet(offsetof(abi::SurveyHeader, hasTotals));
    auto place = [&](Value run, std::size_t scan) {
      return builder.add(builder.mul(run, recordBytes),
                         static_cast<std::int64_t>(scan * sizeof(abi::U64)));
    };
    forTiles(runs, [&](Value run) {
      const Value earlier = builder.select(hasTotals, run, builder.i64(0));
      SmallVector<Variable> totals;
      for (auto [index, scan] : llvm::enumerate(scans)) {
        auto accumulator =
            ScanOp(scan).getAccumulator().getDefiningOp<AccumulatorOp>();
        const Variable total = totals.emplace_back(
            builder, accumulator.buildIdentity(builder)[0], "total");
        auto add = [&](Builder &at, Value share) {
          total.set(at, accumulator.buildCombine(at, total.get(at), share)[0]);
        };
        builder.forRange(builder.i64(0), earlier, builder.i64(1),
                         [&, index = index](Value other) {
                           add(builder, builder.load(total.type, shares,
                                                     place(other, index)));
                         });
        passOverUnlessTotalled(scan);
        Builder at(scan);
        ScanOp(scan).replaceAllUsesWith(total.get(at));
        add(at, ScanOp(scan).getShare());
        ScanOp(scan).erase();
      }
      const Value begin = builder.mul(run, length);
      builder.forRange(begin,
                       builder.min(builder.add(begin, length), iterations),
                       builder.i64(1), [&](Value number) { inspect(number); });
      builder.ifThen(builder.bitNot(hasTotals), [&] {
        for (auto [index, total] : llvm::enumerate(totals))
          builder.store(total.get(builder), shares, place(run, index));
      });
    });
  }

  void passOverUnlessTotalled(ScanOp scan) {
    for (Operation *op : ForwardSlice(scan, copy).operations)
      if (isa<NoteOp>(op))
        needTotals.insert(op);
  }

  /// Moves the copy's body here.
  void inspect(Value iteration) {
    SmallVector<Value> counters(dimensions.size());
    decode(builder, source, iteration, dimensions, counters);
    for (auto [own, value] :
         llvm::zip(copy.getBody()->getArguments(), counters))
      own.replaceAllUsesWith(value);
    auto scope = builder.make<ScopeOp>();
    Block &body = scope.getRegion().emplaceBlock();
    body.getOperations().splice(body.end(), copy.getBody()->getOperations());
    if (canMiss())
      goOnAfterMisses(source, inspector, mapping);
    if (rows)
      rows->lower(scope, analysis, [&](Builder &at) { miss(at); });
    SmallVector<Operation *> reports;
    scope.walk([&](Operation *op) {
      if (isa<NoteOp, TrapOp>(op))
        reports.push_back(op);
    });
    for (Operation *op : reports) {
      Builder at(op);
      if (auto note = dyn_cast<NoteOp>(op); !note) {
        if (const Ending ending = cast<TrapOp>(op).getEnding();
            ending != Ending::Left)
          find(at, ending == Ending::Exhausted ? abi::Exhausted : abi::Trapped);
        at.make<LeaveOp>();
      } else if (needTotals.contains(op)) {
        at.ifThen(hasTotals, [&] { lower(at, note, iteration); });
      } else {
        lower(at, note, iteration);
      }
      op->erase();
    }
  }

  void lower(Builder &at, NoteOp note, Value iteration) {
    const unsigned number = note.getAccess();
    const Access &access = analysis.accesses[number];
    const Value offset = note.getOffset();
    if (extents[number] != abi::none && !(kernel.forCpu && noteIndex(at, note)))
      widen(at, extents[number], number, offset);
    if (inspector.claims(access))
      at.ifThen(isClaiming, [&] { claim(at, note, iteration); });
    if (!mayMiss(access))
      return;
    const Window window = windows.at({access.buffer, access.width()});
    Value isOutside =
        at.compare(Predicate::uge, at.fold<arith::SubIOp>(offset, window.first),
                   window.room);
    // A CPU that reads memory in place then has a version with no tests.
    if (kernel.forCpu)
      isOutside =
          at.bitAnd(at.less(window.room, at.i64(INT64_MAX / 2)), isOutside);
    at.ifThen(isOutside, [&] { miss(at); });
  }

  void widen(Builder &at, unsigned extent, unsigned access,
             Value offset) const {
    const Value biased = at.apply(Operator::Xor, offset, at.i64(INT64_MIN));
    raise(at, tallies[1 + 2 * extent], at.bitNot(biased));
    raise(at, tallies[2 + 2 * extent],
          at.apply(Operator::Add, biased,
                   at.i64(analysis.accesses[access].width())));
  }

  /// Where an offset grows evenly with a narrow index, a CPU follows the ends
  /// of that, of which its vectors hold many more.
  bool noteIndex(Builder &at, NoteOp note) {
    Operation *op = note.getOffset().getDefiningOp();
    while (isa_and_nonnull<arith::AddIOp, arith::MulIOp>(op) &&
           std::abs(constantOf(op->getOperand(1)).value_or(INT32_MAX)) <
               INT16_MAX)
      op = op->getOperand(0).getDefiningOp();
    if (!isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(op) ||
        op->getOperand(0).getType().isInteger(1) || !kernel.op->isAncestor(op))
      return false;
    const Value index = op->getOperand(0);
    const bool isSigned = isa<arith::ExtSIOp>(op);
    Builder top = Builder::atStartOf(kernel.op);
    SmallVector<Variable, 2> ends;
    for (const Operator kind :
         {isSigned ? Operator::MinSigned : Operator::MinUnsigned,
          isSigned ? Operator::MaxSigned : Operator::MaxUnsigned}) {
      const Variable end = ends.emplace_back(
          top, top.constant(identityOf(kind, index.getType())), "end");
      end.set(at, at.apply(kind, end.get(at), index));
    }
    Builder last = top;
    last.setInsertionPointToEnd(kernel.op.getBody());
    const Value least = ends[0].get(last), greatest = ends[1].get(last);
    last.ifThen(last.compare(isSigned ? Predicate::sle : Predicate::ule, least,
                             greatest),
                [&] {
                  for (const Value end : {least, greatest}) {
                    IRMapping own;
                    own.map(index, end);
                    widen(last, extents[note.getAccess()], note.getAccess(),
                          evaluate(last, note.getOffset(), own, kernel.op));
                  }
                });
    return true;
  }

  void claim(Builder &at, NoteOp note, Value iteration) {
    const unsigned number = note.getAccess();
    const Access &access = analysis.accesses[number];
    const Value manner =
        setting(at, number, offsetof(abi::SurveyedAccess, manner));
    const Value shift = word(at, offsetof(abi::SurveyHeader, pieceShift));
    const Value first = at.fold<arith::ShRUIOp>(
        at.apply(Operator::Add, note.getOffset(),
                 setting(at, number, offsetof(abi::SurveyedAccess, bias))),
        shift);
    const Value pieces =
        at.select(at.equal(manner, at.i64(abi::Unclaimed)), at.i64(0),
                  at.fold<arith::ShRUIOp>(at.i64(access.width()), shift));
    const Value owner =
        at.fold<arith::ShLIOp>(at.add(iteration, 1), at.i64(abi::MannerBits));
    if (!owners)
      owners = host.service(Service::Owners);
    at.forUnrolled(at.i64(0), pieces, at.i64(1), 1, [&](Value piece) {
      const Value place = at.mul(at.add(first, piece), sizeof(abi::U64));
      auto require = [&](Value fits) {
        raise(at, tallies[0],
              at.select(
                  fits, at.i64(abi::Complete),
                  at.i64(static_cast<std::int64_t>(abi::Contested + number))));
      };
      if (access.mode == abi::Mode::Read)
        require(
            isFreeOrOwn(at, at.load(at.getI64Type(), owners, place), owner));
      else
        enter(at, place, owner, manner, require);
    });
  }

  static Value isFreeOrOwn(Builder &at, Value entry, Value owner) {
    const Value holder = at.bitAnd(entry, at.i64(-(1 << abi::MannerBits)));
    return at.bitOr(at.equal(holder, at.i64(0)), at.equal(holder, owner));
  }

  void enter(Builder &at, Value place, Value owner, Value manner,
             function_ref<void(Value)> require) const {
    const Variable seen(at, at.i64(0), "seen");
    at.repeat([&] {
      const Value entry = seen.get(at), exclusive = at.i64(abi::Exclusive);
      const Value isAlike = at.bitOr(
          at.equal(entry, at.i64(0)),
          at.equal(at.bitAnd(entry, at.i64((1 << abi::MannerBits) - 1)),
                   manner));
      const Value isOwn = isFreeOrOwn(at, entry, owner);
      const Value fits = at.bitOr(
          isOwn,
          at.bitAnd(isAlike, at.compare(Predicate::ne, manner, exclusive)));
      const Value wanted =
          at.bitOr(at.select(isOwn, owner,
                             at.i64(static_cast<std::int64_t>(
                                 abi::Several << abi::MannerBits))),
                   at.select(isAlike, manner, exclusive));
      require(fits);
      const Value old = at.ifElse(
          at.bitAnd(fits, at.compare(Predicate::ne, wanted, entry)),
          [&] {
            return SmallVector<Value>{
                at.make<CompareExchangeOp>(entry, wanted, owners, place)};
          },
          entry)[0];
      seen.set(at, old);
      return at.compare(Predicate::ne, old, entry);
    });
  }

  const AccessAnalysis &analysis;
  const Inspector &inspector;
  NestOp source, copy;
  IRMapping mapping;
  Kernel kernel;
  Builder &builder, &host;
  const Value survey;
  const SmallVector<unsigned> extents;
  const WideExtents wide;
  /// The fastest first.
  Pair dimensions;
  SmallVector<Variable> tallies;
  /// By buffer and width.
  DenseMap<std::pair<Value, unsigned>, Window> windows;
  DenseSet<Operation *> needTotals;
  std::optional<Variable> isFinished;
  std::optional<SurveyRows> rows;
  Value isClaiming, hasTotals, owners;
};

struct BuildSurveys : impl::BuildSurveysBase<BuildSurveys> {
  void runOnOperation() override {
    const auto variants = llvm::to_vector(getOperation().getOps<VariantOp>());
    const NestOp nest = nestOf(getOperation());
    if (!nest || variants.empty())
      return;
    const AccessAnalysis analysis(nest);
    const Inspector inspector(analysis, Inspector::For::Survey);
    if (!inspector.canSurvey())
      return;
    Builder builder(nest);
    builder.setInsertionPointAfter(variants.back());
    for (const bool forCpu : {false, true}) {
      const Plan plan{
          .owner = static_cast<int>(forCpu ? Owner::Chunks : Owner::Threads),
          .groupSize = forCpu ? 1 : static_cast<int>(gpuGroup)};
      const Value always = builder.boolean(true), free = builder.i64(0);
      Builder inside = builder;
      inside.createBlock(
          &builder.make<VariantOp>(surveyName, forCpu).getRegion());
      inside.createBlock(&inside.make<StageOp>().getRegion());
      auto schedule = inside.make<ScheduleOp>(
          surveyName, "", always, free, ValueRange(),
          toAttribute(&getContext(), plan), /*takesGrid=*/false);
      schedule.getRegion().emplaceBlock();
      SurveyBuilder(analysis, inspector, schedule, plan).run();
    }
  }
};

} // namespace
} // namespace tornado
