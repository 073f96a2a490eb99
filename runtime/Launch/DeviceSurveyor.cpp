#include "Launch/DeviceSurveyor.h"

#include "Abi/Abandoned.h"
#include "Launch/Capabilities.h"
#include "Launch/LoopState.h"
#include "Launch/SurveyRun.h"
#include "Summary/Summary.h"

#include <bit>

namespace tornado {

/// The host replays less work than this sooner than a survey returns.
static constexpr std::uint64_t leastWork = 1 << 16;
/// A binary search takes a round for each level. A walk along a list takes one
/// for each element, and is better left to the host.
static constexpr unsigned maxRounds = 96;
/// A tree of objects takes a few for each level, and for each branch that few
/// iterations take. It gets more for as long as it has so many rows for each.
static constexpr unsigned rowsPerRound = 2, maxRoundsForRows = 4096;

/// A sample takes this many adjacent iterations at a time.
static constexpr std::uint64_t stretch = 256;

/// What a known row costs the host in each round.
static constexpr std::uint64_t workPerRow = 256;

/// The host cannot read the program's own memory on the device.
static bool insists(const LaunchContext &context) {
  return context.forcedVariant || !context.onDevice.empty();
}

/// A CPU's vector maths may round otherwise in the loop's own kernels.
bool DeviceSurveyor::isUseful() const {
  constexpr abi::U32 needs = abi::Atomics64 | abi::AtomicMaximum;
  const abi::Loop &loop = call.loop;
  const DeviceInfo &device = context.device.info;
  return loop.surveys.size && sourceOf(loop.surveys[device.isCpu], device) &&
         (device.features & needs) == needs &&
         !(device.isCpu && loop.inexactCalls) &&
         !(isInPlace && hasRows(loop)) &&
         std::cmp_less(call.iterations, std::uint64_t{abi::Several}) &&
         (call.work() >= leastWork || insists(context));
}

/// A long loop first surveys one stretch of iterations in many. Those find most
/// of the extents, so that the rest mostly run just once.
static std::uint64_t leftOutOfSample(const LoopCall &call,
                                     const LaunchContext &context) {
  constexpr std::uint64_t sampleWork = 1 << 26;
  const std::uint64_t share =
      context.forcedVariant
          ? 2
          : std::min<std::uint64_t>(call.work() / sampleWork,
                                    call.iterations / (16 * stretch));
  return call.loop.hasScan || share == 0
             ? 0
             : (std::bit_floor(share) - 1) * stretch;
}

/// Few iterations do not repay many rounds, as for each letter of a string.
static std::uint64_t roundsFor(const LoopCall &call,
                               const LaunchContext &context,
                               std::uint64_t rows) {
  constexpr std::uint64_t fewRounds = 24, iterationsPerRound = 32;
  const std::uint64_t most = std::clamp<std::uint64_t>(
      rows / rowsPerRound, maxRounds, maxRoundsForRows);
  return insists(context)
             ? most
             : std::clamp<std::uint64_t>(call.iterations / iterationsPerRound,
                                         fewRounds, most);
}

static void explain(const std::string &cause) {
  summary::remark("a survey gave way to the host: " + cause);
}

std::optional<Surveyor::Extents>
DeviceSurveyor::findExtents(const std::vector<Range> &safe, bool doubts) try {
  SurveyRun survey(call, values, context, isInPlace, doubts);
  std::vector<Row> &known = LoopState::of(call.loop).rows;
  survey.rows.recall(std::exchange(known, {}), CopyTable::of(context.device));
  survey.admit(safe);
  survey.header.postponed =
      survey.rows.size() ? 0 : leftOutOfSample(call, context);
  std::uint64_t spent = 0;
  for (unsigned round = 0; round < roundsFor(call, context, survey.rows.size());
       ++round) {
    spent += survey.rows.size() * workPerRow;
    if (spent > call.work() && !context.forcedVariant)
      throw Failure("it finds too many rows for its work");
    const std::uint64_t finding = survey.run();
    if (finding == abi::Exhausted)
      throw Abandoned(
          abi::Ending::Exhausted,
          "an iteration needs more memory than a device has room for");
    if (finding == abi::Trapped)
      throw Failure("an iteration would stop the program");
    if (finding == abi::Missed) {
      survey.admit(survey.seen);
      survey.header.resumes = true;
    } else if (std::exchange(survey.header.postponed, 0)) {
      survey.header.resumes = true;
    } else if (!call.loop.hasScan ||
               std::exchange(survey.header.hasTotals, true)) {
      known = survey.rows.list(call.loop);
      return Extents{std::move(survey.seen), known, std::move(survey.wide)};
    } else {
      survey.header.resumes = false;
    }
  }
  throw Failure("each index that it loads leads to another");
} catch (const Failure &failure) {
  explain(failure.what());
  return std::nullopt;
}

bool DeviceSurveyor::checkOwnership(const Footprint &footprint,
                                    const OwnerTable &table, bool doubts) try {
  const abi::Table<abi::Access> &accesses = call.loop.accesses;
  std::vector<Range> ranges;
  for (abi::U32 index = 0; index < accesses.size; ++index) {
    if (table.manners[index] != abi::Unclaimed &&
        !(accesses[index].flags & abi::Claims))
      return false;
    ranges.push_back(footprint.accesses[index].range);
  }
  // The host fills only the pages of its table that it needs.
  if (table.pieces / 16 > std::max(call.work(), leastWork))
    return false;

  SurveyRun survey(call, values, context, isInPlace, doubts);
  auto run = [&] {
    const std::uint64_t finding = survey.run();
    if (finding >= abi::Contested)
      throw Collision(accesses[finding - abi::Contested]);
    if (finding != abi::Complete)
      throw Failure("an iteration would not reach its end");
  };
  for (const Row &row : footprint.rows)
    survey.rows.add(row.pointer, row.range);
  survey.admit(ranges);
  if (call.loop.hasScan) {
    run();
    survey.header.hasTotals = true;
  }
  // Iterations that far outnumber the elements mostly collide, and a sample
  // shows that sooner.
  constexpr std::uint64_t share = 64;
  if (!call.loop.hasScan &&
      std::cmp_greater(call.iterations,
                       std::max(4 * table.pieces, 4 * share * stretch))) {
    survey.useOwners(table, footprint);
    survey.claim(/*reads=*/false);
    survey.header.postponed = (share - 1) * stretch;
    run();
    survey.header.postponed = 0;
  }
  survey.useOwners(table, footprint);
  survey.claim(/*reads=*/false);
  run();
  if (std::ranges::count(table.manners, abi::Reading)) {
    survey.claim(/*reads=*/true);
    run();
  }
  return true;
} catch (const Collision &) {
  throw;
} catch (const Failure &failure) {
  explain(failure.what());
  return false;
}

} // namespace tornado
