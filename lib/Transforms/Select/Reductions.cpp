// Inner loops become threads where their data is contiguous, or where the nest
// has too few iterations to fill the device.

#include "Selector.h"

#include "tornado/Analysis/ByteSums.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {

/// About as many threads as a GPU's multiprocessor holds.
static constexpr std::int64_t threadsPerUnit = 2048;
/// With more, adjacent iterations would no longer use a whole sector of memory.
static constexpr std::int64_t mostInterleaved = gpuGroupSize / 8;

/// The exponent of the power of two at or below a size, within a group.
static Formula levelsOf(Formula size) {
  Formula levels = (size >= 2).choose(1, 0);
  for (int level = 2; 1 << level <= gpuGroupSize; ++level)
    levels = (size >= (1 << level)).choose(level, levels);
  return levels;
}

static bool isShort(const SharedLoop &shared) {
  return countOperations(shared.loop) <= 128;
}

Formula Selector::lengthOf(const Cooperation &team) {
  const scf::ForOp rows = team.rowsAround(team.main);
  return rows ? model.tripsOf(team.main) * model.tripsOf(rows)
              : model.tripsOf(team.main);
}

Formula Selector::threadsToFill(unsigned jam) {
  return ceilDiv(model.units() * threadsPerUnit,
                 max(model.iterations() / jam, 1));
}

/// A thread gets a few steps, and enough for four vector loads once it shares
/// with a whole warp, unless that would leave the device part idle. With
/// several rows, one step gives as many loads and takes more registers.
Formula Selector::membersFor(const Cooperation &team, unsigned jam) {
  const Formula length = lengthOf(team), toFill = threadsToFill(jam);
  if (team.interleaves)
    return min(min(toFill, length / (toFill >= 17).choose(4, 16)),
               mostInterleaved);
  unsigned width = 4;
  for (const Access &access : analysis.accesses)
    if (access.op->getParentOfType<scf::ForOp>())
      width = std::min(width, access.width());
  // A step is then several vectors already.
  if (!findByteSums(team.main).empty())
    return min(min(max(toFill / 4, 32), length), gpuGroupSize);
  // Sizes are rounded down to a power of two, and these should be to the
  // nearest.
  auto share = [&](Formula steps) { return length * 3 / 2 / steps; };
  // Beyond a warp, each round of a scan would wait at barriers.
  if (llvm::any_of(team.loops,
                   [](const SharedLoop &one) { return one.isScan; }))
    return min(min(max(toFill / 2, 32), share(8)), gpuGroupSize);
  // Each member takes part in combining every row's sum, which a few steps
  // would not repay. Smaller teams of a tile share more of their group's cache.
  const Formula wanted =
      jam > 1
          ? max(toFill / 4, min(max(share(64 / width), 4), jam > 4 ? 16 : 32))
          : max(max(share(128) * width, 32), toFill);
  // Every member of a team loads a row's bounds, where data sets those.
  const bool isRagged = !isInvariant(countOf(team.main), nest);
  // Smaller teams have measured faster for that on PTX, and slower on OpenCL.
  const Formula most =
      isRagged ? (query(Query::Generation) >= 1).choose(16, 8) : 8;
  const Formula steps = width == 4 ? (toFill >= 5).choose(4, most) : 8;
  // Even short rows gain from a pair, since some will be long.
  const Formula members =
      isRagged ? max(share(steps), min(share(8), 2)) : share(steps);
  return min(min(wanted, members), gpuGroupSize);
}

/// The one loop of a nest that only sums, if that may be reordered.
static const SharedLoop *soleSum(const Cooperation &cooperation,
                                 const AccessAnalysis &analysis) {
  const std::optional<ReductionLoops> loops = findReductionLoops(analysis);
  const SharedLoop &first = cooperation.loops[0];
  return loops && first.loop == loops->outer() && !first.isScan &&
                 first.loop == cooperation.main &&
                 first.loop->getParentOp() == analysis.scope &&
                 isInvariant(countOf(first.loop), analysis.scope)
             ? &first
             : nullptr;
}

void Selector::offerSplit() {
  const SharedLoop *sum =
      cooperation && !sliding && cooperation->loops.size() == 1
          ? soleSum(*cooperation, analysis)
          : nullptr;
  if (!sum || (shared && shared->axes.y != noAxis) ||
      llvm::any_of(scf::ForOp(sum->loop).getResultTypes(),
                   [](Type type) { return type.isInteger(1); }))
    return;
  Offer &made = offer("split",
                      "each sum is split over many groups, and a second kernel "
                      "combines its parts",
                      nest);
  const Formula length = model.tripsOf(sum->loop), toFill = threadsToFill(1);
  const Formula threads = max(
      min(max(min(toFill, length / 16), min(toFill * 2, length / 64)), 1 << 16),
      1);
  const bool inTeams = !cooperation->interleaves;
  const std::int64_t most = inTeams ? gpuGroupSize : mostInterleaved;
  const Formula parts = inTeams ? ceilDiv(threads, groupSize) : threads;
  made.plan.split = inTeams ? 1 : 2;
  made.plan.owner = static_cast<int>(Owner::Groups);
  made.plan.cooperation = made.plan.vectorLoops = inTeams;
  made.plan.unroll = inTeams ? 4 : 1;
  // Of equal keys the first wins, so their parts must be in order.
  made.plan.stretches = inTeams || !sum->isSimple();
  made.factors = {levelsOf(inTeams ? parts : parts / 4).get(host),
                  parts.get(host)};
  if (made.plan.stretches)
    made.factors.insert(made.factors.begin() + 1, (length / parts).get(host));
  made.localBytes += (made.plan.stretches ? 32 : 8) * gpuGroupSize *
                     sum->loop->getNumResults();
  made.needsDisjoint = true;
  requireShort(made, sum->loop);
  made.isWorthwhile =
      (min(threads, toFill) >= (inTeams ? 2 * most : most / 2)) &
      (length >= 128 * most);
  made.cost =
      model.inCooperation(*cooperation, order[0], threads) + CostModel::launch;
}

Offer &Selector::offerTeams(const Cooperation &team, StringRef name,
                            const Twine &description, Pair jams) {
  Offer &made = offer(name, description, nest);
  const int jam = jams[0] * jams[1];
  const Formula members = membersFor(team, jam);
  made.plan.jam = jams;
  made.plan.owner = static_cast<int>(Owner::Groups);
  made.plan.cooperation = team.interleaves ? 2 : 1;
  made.plan.unroll = 4;
  made.plan.vectorLoops = !team.interleaves;
  // Several rows need many registers for their loads, while too many groups
  // with several passes push their rows out of the cache.
  if (const SharedLoop &first = team.loops[0]; jam > 1) {
    const bool sumsBytes = !findByteSums(first.loop).empty();
    made.plan.unroll =
        sumsBytes || jam > 4 || !findRun(first, 4).dividends.empty() ? 1 : 2;
    made.plan.occupancy = sumsBytes && isShort(first) ? 3 : 2;
  } else if (team.loops.size() > 1) {
    made.plan.occupancy = 4;
  }
  made.factors = {levelsOf(members).get(host)};
  made.needsDisjoint = true;
  for (const SharedLoop &one : team.loops) {
    made.localBytes +=
        16 * gpuGroupSize * std::min(jam, 8) * one.loop->getNumResults();
    requireShort(made, one.loop);
  }
  made.isWorthwhile = members >= std::max(std::min(jam, 4), 2);
  made.cost = model.inCooperation(team, order[0], max(members, 1));
  return made;
}

/// In a product with a few rows, tiles in local memory would be mostly empty,
/// and single rows would each read the other operand from memory.
void Selector::offerTeamTiles() {
  if (forCpu || !shared || shared->axes.y == noAxis || nest != boxed ||
      sliding || effort == Effort::Lean || !cooperation ||
      cooperation->interleaves || cooperation->loops.size() > 1 ||
      holds<TrapOp, AllocaOp>(nest))
    return;
  const SharedLoop *sum = soleSum(*cooperation, analysis);
  if (!sum || sum->loop->getNumResults() > 1 || shared->work > 4 ||
      shared->operands.size() > 2 || loops->loops.size() > 1 ||
      countOperations(sum->loop) > 32 || !findRun(*sum, 4).dividends.empty())
    return;
  Offer &made = offerTeams(*cooperation, "team_tiles",
                           "several threads share the inner loops of 4 x 4 "
                           "iterations, which share their loads",
                           {4, 4});
  made.placeAxis(shared->axes.y, 0);
  made.placeAxis(shared->axes.x, 1);
  // Packing takes all the dimensions that share an operand as its rows.
  Formula few = model.iterations();
  for (const SharedOperands::Operand &operand : shared->operands) {
    Formula rows(host, host.i64(1));
    for (const int dimension : order)
      if (!analysis.variesWith(operand.value, dimension))
        rows = rows * model.count(dimension);
    few = min(few, rows);
  }
  const Formula length = model.tripsOf(sum->loop);
  // Tensor cores take over sooner for integers.
  const int most = sum->loop->getResult(0).getType().isInteger() ? 8 : 16;
  // With more rows it is not even worth a trial when tuning.
  made.isLegal = made.isLegal & (few <= most);
  made.isWorthwhile =
      made.isWorthwhile &
      (min(model.count(shared->axes.x), model.count(shared->axes.y)) >= 2) &
      (few <= max(length / 32, 4)) &
      (model.iterations() >= model.units() * 12) &
      (model.iterations() * length >= model.units() * 32768);
}

/// Such an iteration is a small program, such as one system's solver. Each
/// member repeats its serial code, which only enough shared work repays.
void Selector::offerDeepTeams() {
  if (!isFree || !holds<scf::ForOp>(nest))
    return;
  auto addsTo = [](ArrayRef<SharedLoop> more, ArrayRef<SharedLoop> fewer) {
    return llvm::any_of(more, [&](const SharedLoop &one) {
      return !llvm::count(
          llvm::map_range(fewer, std::mem_fn(&SharedLoop::loop)), one.loop);
    });
  };
  const auto inStep = findDeepLoops(nest, /*isAlone=*/false),
             alone = findDeepLoops(nest, /*isAlone=*/true);
  const bool isAlone = addsTo(alone, inStep);
  const ArrayRef<SharedLoop> all = isAlone ? alone : inStep;
  if (!addsTo(all, findSharedLoops(nest)))
    return;
  const std::optional<Cooperation> team =
      findCooperation(analysis, all, order[0]);
  if (!team)
    return;
  Formula rival = model.onThreads(order[0]);
  if (cooperation)
    rival =
        min(rival, model.inCooperation(*cooperation, order[0],
                                       max(membersFor(*cooperation, 1), 1)));
  Offer &made = offerTeams(
      *team, "deep_teams",
      "several threads share the loops within each iteration's serial ones");
  made.isPartial = true;
  made.plan.deep = isAlone ? 2 : 1;
  made.plan.unroll = 2;
  // One kernel finishes the results of all schedules, for groups of one size.
  if (isAlone && !results.slots)
    made.plan.groupSize /= 2;
  const TeamArrays arrays(nest, all);
  // Every serial step waits for memory, so idle threads are better put to use.
  // Beyond a warp, though, each of its sums would wait at barriers.
  const int most =
      llvm::all_of(all,
                   [](const SharedLoop &one) { return one.reductions.empty(); })
          ? gpuGroupSize
          : 32;
  const Formula members =
      isAlone ? Formula(host, host.i64(made.plan.groupSize))
              : max(max(membersFor(*team, 1), arrays.leastMembers()),
                    min(min(threadsToFill(1), lengthOf(*team)), most));
  made.factors = {levelsOf(members).get(host)};
  made.localBytes += arrays.groupBytes(isAlone);
  made.cost = model.inCooperation(*team, order[0], members) +
              model.toRepeat(*team, members);
  made.isWorthwhile = (members >= 2) & (made.cost < rival);
}

/// Whether pieces of a nest's first loop may run before all the rest.
static bool mayRunAhead(const SharedLoop &shared,
                        const AccessAnalysis &analysis) {
  scf::ForOp loop = shared.loop;
  if (loop->getParentOp() != analysis.scope || holds<ContributeOp>(loop) ||
      holds<TrapOp, AllocaOp>(analysis.scope) || !shared.isSimple() ||
      shared.reductions.size() != loop.getNumResults())
    return false;
  return llvm::none_of(
      llvm::make_range(loop->getBlock()->begin(), loop->getIterator()),
      [&](Operation &op) {
        return hasEffect(&op) || holds<scf::ForOp, scf::WhileOp>(&op) ||
               llvm::any_of(accessesIn(&op), [&](Operation *load) {
                 return analysis.writes(bufferOf(load), loop);
               });
      });
}

/// Where data sets a loop's count, a few iterations may have most of the steps.
void Selector::offerBalanced() {
  const SharedLoop &first = cooperation->loops[0];
  if (Domain domain(nest);
      effort == Effort::Lean || groupSize != gpuGroupSize ||
      hasBound(first.loop, domain) || isInvariant(countOf(first.loop), nest) ||
      !mayRunAhead(first, analysis))
    return;
  Offer &made = offerTeams(*cooperation, "balanced",
                           "several threads share each iteration's inner "
                           "loops, and many groups share a long one");
  const Formula usual = model.tripsOf(first.loop),
                total = (usual + 1) * model.iterations(),
                longest = min(max(usual * 8, 256), 16 * splitLength);
  const Formula room =
      min(total / longest + total / splitLength + 1024, maxShortCount);
  made.plan.balance = 1;
  made.factors.append({longest.get(host), room.get(host)});
  made.isWorthwhile = total >= 1 << 20;
}

/// Teams alone would leave most of the device idle.
void Selector::offerSplitScans() {
  const SharedLoop &first = cooperation->loops[0];
  if (!first.isScan || effort == Effort::Lean || groupSize != gpuGroupSize ||
      !mayRunAhead(first, analysis))
    return;
  Offer &made =
      offerTeams(*cooperation, "split_scans",
                 "each row's running totals are split over many groups");
  // Down a column, a part is a thread's rather than a warp's.
  const int team = cooperation->interleaves ? 1 : 32;
  made.plan.splitScans = cooperation->interleaves ? 64 : splitLength;
  const Formula parts = (model.tripsOf(first.loop) + -1) / made.plan.splitScans;
  made.factors.push_back(parts.get(host));
  made.isWorthwhile =
      (parts >= 32) & (model.iterations() <=
                       model.units() * (cooperation->interleaves ? 256 : 2));
  made.cost = model.inCooperation(*cooperation, order[0], parts * team) * 2 +
              3 * CostModel::launch;
}

/// Adjacent threads have different rows, so each should use whole sectors of
/// its own.
void Selector::offerRecurrences() {
  const auto found =
      isFree ? findRecurrences(nest) : SmallVector<SharedLoop, 1>();
  if (llvm::none_of(found, [&](const SharedLoop &one) {
        return llvm::any_of(one.contiguous, [&](Operation *access) {
          return analysis.variesWith(offsetOf(access), order[0]) ||
                 analysis.variesWith(bufferOf(access), order[0]);
        });
      }))
    return;
  Offer &made =
      offerThreads("recurrences",
                   "one iteration to a thread, which moves its row as vectors");
  made.plan.vectorLoops = 1;
  made.needsDisjoint = true;
  // Such nests have few iterations, and small groups spread them.
  if (!results.slots)
    made.plan.groupSize = 64;
  for (const SharedLoop &one : found) {
    requireShort(made, one.loop);
    made.isWorthwhile = made.isWorthwhile & (model.tripsOf(one.loop) >= 48);
  }
}

void Selector::offerCooperation() {
  // No team is worthwhile for fewer.
  constexpr std::int64_t leastSteps = 6;
  if (!cooperation || sliding ||
      constantOf(countOf(cooperation->main)).value_or(leastSteps) < leastSteps)
    return;
  offerSplitScans();
  offerBalanced();
  // As in the product of a matrix and a vector.
  const SharedLoop *sum = soleSum(*cooperation, analysis);
  auto servesAllRows = [&](Operation *access) {
    return !analysis.variesWith(offsetOf(access), order[0]) &&
           !analysis.variesWith(bufferOf(access), order[0]);
  };
  if (sum && effort != Effort::Lean && !cooperation->interleaves &&
      cooperation->loops.size() == 1 && !holds<TrapOp, AllocaOp>(nest) &&
      ((isShort(*sum) && llvm::any_of(sum->contiguous, servesAllRows)) ||
       (countOperations(sum->loop) <= 512 &&
        llvm::any_of(findSummedBytes(sum->loop), servesAllRows)))) {
    // Each row has its own copy of every sum, and of every word of bytes.
    const int jammedRows =
        sum->loop->getNumResults() > 2 || !findByteSums(sum->loop).empty() ? 2
                                                                           : 4;
    Offer &made = offerTeams(*cooperation, "team_rows",
                             "several threads share the inner loops of " +
                                 Twine(jammedRows) +
                                 " iterations, which share their loads",
                             {jammedRows, 1});
    made.isWorthwhile = made.isWorthwhile & (model.count(order[0]) >= 16) &
                        (model.iterations() * 2 >= model.units() * jammedRows);
  }
  offerTeams(*cooperation, "teams",
             "several threads share each iteration's inner loops");
}

} // namespace tornado
