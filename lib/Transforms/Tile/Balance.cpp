// Evens out inner loops of very unequal length. Long ones claim places in a
// list of pieces, teams run the pieces, and teams add up each loop's pieces in
// order. Only the places depend on timing, so the bits are the same on every
// run.
//
//   nest i: { for k < n(i): s += f(i, k); use(s) }
//     ==>   nest i: if (n(i) is long) claim its pieces
//           nest p: part[p] = the sum of f over piece p
//           nest p: if (p is a loop's first) total[p] = the sum of its parts
//           nest i: { if (n(i) is long) s += its total; else as before; use(s)
//           }

#include "Steps.h"
#include "Transformations.h"

#include "tornado/Transforms/Utils/Evaluate.h"

#include <numeric>

using namespace mlir;

namespace tornado {
namespace {

/// A warp takes a piece.
constexpr int pieceLevels = 5;
constexpr std::int64_t groupsPerUnit = 16;

class Balancer {
public:
  Balancer(ScheduleOp schedule, NestOp nest, Value longest, Value room)
      : schedule(schedule), nest(nest), loop(loopOf(nest)),
        host(Builder::hostOf(nest)), builder(nest), longest(longest),
        room(room), kinds(operatorsOf(loop)),
        dimensions(nest.getCounts().size()) {
    std::iota(dimensions.rbegin(), dimensions.rend(), 0);
    tally = allocate(host.i64(2), 4, "tally");
    firsts = allocate(countOf(host, nest, dimensions), 4, "firsts");
    owners = allocate(room, 8, "owners");
    for (const Type type : loop.getResultTypes()) {
      parts.push_back(allocate(room, byteWidth(type), "parts"));
      totals.push_back(allocate(room, byteWidth(type), "totals"));
    }
  }

  void run() {
    runPlainly(schedule,
               makeNest(host.i64(2),
                        [&](ValueRange word) {
                          write(builder.i32(0), tally, word[0]);
                        }),
               {0}, "_reset");
    runPlainly(schedule,
               makeNest(nest.getCounts(),
                        [&](ValueRange counters) { claim(counters); }),
               fromAttribute<Plan>(schedule.getPlan()).axes, "_claims");
    forPieces("_pieces", &Balancer::runPiece);
    if (!parts.empty())
      forPieces("_totals", &Balancer::addPieces);
    skipLongLoops();
  }

private:
  struct Piece {
    Value place;
    /// Its number in its loop, and that loop's count.
    Value number, count;
    IRMapping mapping;
  };

  Value allocate(Value count, unsigned width, StringRef name) {
    return host.named(host.make<TemporaryOp>(host.mul(count, width), name),
                      name);
  }

  Value read(Type type, Value array, Value index) {
    return builder.load(type, array, builder.mul(index, byteWidth(type)));
  }

  void write(Value value, Value array, Value index) {
    builder.store(value, array, builder.mul(index, byteWidth(value.getType())));
  }

  Value readCount(Value array, Value index) {
    return builder.widen(read(builder.getI32Type(), array, index));
  }

  /// The tally has the pieces so far, and whether some had no room.
  Value allFit() {
    return builder.equal(readCount(tally, builder.i64(1)), builder.i64(0));
  }

  NestOp makeNest(ValueRange counts, function_ref<void(ValueRange)> body) {
    builder.setInsertionPoint(nest);
    auto made = builder.make<NestOp>(counts);
    builder.fill(made.getRegion(), counts.getTypes(), body);
    return made;
  }

  void claim(ValueRange counters) {
    IRMapping mapping;
    mapping.map(nest.getBody()->getArguments(), counters);
    const Value count = evaluate(builder, countOf(loop), mapping, nest);
    builder.ifThen(builder.less(longest, count), [&] {
      const Value zero = builder.i64(0),
                  number = numberOf(builder, nest, counters);
      const Value pieces = builder.min(builder.ceilDiv(count, splitLength),
                                       builder.add(room, 1));
      const Value claimed = builder.make<AtomicOp>(
          Operator::Add, builder.narrow(pieces), tally, zero);
      const Value first = builder.resize(claimed, builder.getI64Type(), false),
                  end = builder.add(first, pieces);
      builder.ifThen(
          builder.less(room, end),
          [&] {
            builder.make<AtomicOp>(Operator::Or, builder.i32(1), tally,
                                   builder.i64(4));
          },
          [&] {
            write(claimed, firsts, number);
            builder.forRange(first, end, builder.i64(1), [&](Value place) {
              write(number, owners, place);
            });
          });
    });
  }

  Value countPieces() {
    const Value zero = builder.i64(0), fits = allFit();
    return builder.select(fits, readCount(tally, zero), zero);
  }

  void forPieces(StringRef suffix, void (Balancer::*action)(Piece &)) {
    const NestOp pieces = makeNest(room, [&](ValueRange place) {
      builder.ifThen(builder.less(place[0], countPieces()), [&] {
        const Value owner = read(builder.getI64Type(), owners, place[0]);
        SmallVector<Value> counters(dimensions.size());
        decode(builder, nest, owner, dimensions, counters);
        Piece piece{place[0], builder.sub(place[0], readCount(firsts, owner))};
        piece.mapping.map(nest.getBody()->getArguments(), counters);
        piece.count = evaluate(builder, countOf(loop), piece.mapping, nest);
        (this->*action)(piece);
      });
    });
    Kernel kernel(schedule,
                  {.axes = {0},
                   .owner = static_cast<int>(Owner::Groups),
                   .groupSize = gpuGroupSize,
                   .cooperation = 1,
                   .unroll = 4},
                  suffix);
    builder.setInsertionPointToEnd(kernel.op.getBody());
    cooperate(kernel, pieces, host.i64(pieceLevels), countPieces());
    kernel.limitGroups(groupsPerUnit);
    finish(kernel, pieces);
  }

  void runPiece(Piece &piece) {
    evaluateCaptures(builder, loop, piece.mapping);
    const Value first = builder.mul(piece.number, splitLength);
    const Value count =
        builder.min(builder.sub(piece.count, first), builder.i64(splitLength));
    scf::ForOp own =
        makeLoop(builder, loop, count, identitiesOf(builder, loop),
                 [&](Value step, ValueRange running) {
                   return cloneStep(builder, loop, piece.mapping,
                                    builder.add(first, step), running);
                 });
    for (auto [result, array] : llvm::zip(own.getResults(), parts))
      write(result, array, piece.place);
  }

  SmallVector<Value> combine(ValueRange running, ValueRange arrays,
                             Value index) {
    SmallVector<Value> next;
    for (auto [value, kind, array] : llvm::zip(running, kinds, arrays))
      next.push_back(
          builder.apply(kind, value, read(value.getType(), array, index)));
    return next;
  }

  void addPieces(Piece &piece) {
    const Value zero = builder.i64(0),
                all = builder.ceilDiv(piece.count, splitLength);
    const Value count =
        builder.select(builder.equal(piece.number, zero), all, zero);
    scf::ForOp own = makeLoop(builder, loop, count, identitiesOf(builder, loop),
                              [&](Value step, ValueRange running) {
                                return combine(running, parts,
                                               builder.add(piece.place, step));
                              });
    for (auto [result, array] : llvm::zip(own.getResults(), totals))
      write(result, array, piece.place);
  }

  void skipLongLoops() {
    builder.setInsertionPoint(loop);
    const Value count = countOf(loop), no = builder.boolean(false);
    const Value isDone = builder.ifElse(
        builder.less(longest, count),
        [&] { return SmallVector<Value>{allFit()}; }, no)[0];
    loop.setUpperBound(builder.select(isDone, builder.i64(0), count));
    if (totals.empty())
      return;
    loop.getInitArgsMutable().assign(builder.ifElse(
        isDone,
        [&] {
          const Value number =
              numberOf(builder, nest, nest.getBody()->getArguments());
          return combine(loop.getInitArgs(), totals, readCount(firsts, number));
        },
        loop.getInitArgs()));
  }

  ScheduleOp schedule;
  NestOp nest;
  scf::ForOp loop;
  Builder host, builder;
  Value longest, room;
  const SmallVector<Operator> kinds;
  /// The nest's, from the last.
  Pair dimensions;
  /// `firsts` has the place of each long loop's first piece, and `owners` each
  /// piece's iteration.
  Value tally, firsts, owners;
  SmallVector<Value> parts, totals;
};

} // namespace

void balance(ScheduleOp schedule, NestOp nest, Value longest, Value room) {
  Balancer(schedule, nest, longest, room).run();
}

} // namespace tornado
