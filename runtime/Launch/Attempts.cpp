#include "Launch/Attempts.h"

#include "Footprint/Inspector.h"
#include "Launch/BareKernel.h"
#include "Launch/LoopState.h"
#include "Launch/ThreadLevel.h"
#include "Residency/State.h"

#include <cctype>
#include <cstdlib>

namespace tornado {
namespace {

constexpr std::uint64_t growth = 8, maxCapacity = 1 << 21;
/// A search that leaves early should not pay for all of a long loop.
constexpr std::uint64_t firstStretch = 1 << 20,
                        longestStretch = std::uint64_t{1} << 32;

thread_local bool retries = false, isAbandoned = false;

thread_local struct {
  std::uint64_t limit = firstStretch;
  /// Iteration `limit` leaves.
  bool leaves = false;
  /// Fewer iterations than that remained.
  bool hasEnded = false;
  /// Unreadable memory lies ahead.
  bool isNearEdge = false;
} search;

bool hasPlainLetters() {
  for (int letter = 128; letter < 256; ++letter)
    if (std::isgraph(letter) || std::isspace(letter) || std::iscntrl(letter))
      return false;
  return std::toupper('i') == 'I' && std::tolower('I') == 'i';
}

/// lcong48 changes the multiplier and the addend of the whole family.
bool hasPlainRandom() {
  std::array<unsigned short, 3> state{1, 0, 0};
  nrand48(state.data());
  return state == std::array<unsigned short, 3>{0xe678, 0xdeec, 5};
}

} // namespace

void react(const abi::Loop &loop, const Abandoned &outcome) {
  std::atomic<std::uint64_t> &capacity = LoopState::of(loop).capacity;
  if (outcome.ending == abi::Ending::Thrown) {
    isAbandoned = true;
  } else if (outcome.ending == abi::Ending::Left) {
    search.limit = outcome.iteration;
    retries = search.leaves = true;
  } else if (const std::uint64_t had = capacity;
             outcome.ending == abi::Ending::Exhausted && had < maxCapacity) {
    capacity = had * growth;
    retries = true;
  } else {
    capacity = LoopState::firstCapacity;
    throw Failure(outcome.what());
  }
}

DeviceDriver *attemptLaunch(LaunchMemory &memory, LaunchCache &cache,
                            const abi::Loop &loop, const abi::U64 *values,
                            abi::U64 *results) try {
  if (loop.isSearch)
    search.hasEnded =
        std::cmp_less(LoopCall(loop, values).iterations, search.limit);
  return launch(memory, cache, loop, values, results);
} catch (const Abandoned &outcome) {
  react(loop, outcome);
  return nullptr;
} catch (const UnreadableMemory &) {
  if (!loop.isSearch)
    throw;
  search.limit = LoopCall(loop, values).iterations / 2;
  retries = search.isNearEdge = true;
  return nullptr;
} catch (const Failure &) {
  LoopState::of(loop).capacity = LoopState::firstCapacity;
  throw;
}

bool takeAbandonment() { return std::exchange(isAbandoned, false); }

bool willRetry() { return retries; }

bool isSettled(const abi::Loop &loop) {
  return loop.isSearch && search.leaves && !loop.resultSlots && !loop.print &&
         std::ranges::all_of(loop.accesses, [](const abi::Access &access) {
           return access.mode == abi::Mode::Read;
         });
}

abi::U64 answer(const abi::Loop &loop, abi::Question question) {
  switch (question) {
  case abi::Question::Capacity:
    return LoopState::of(loop).capacity;
  case abi::Question::Limit:
    return search.limit;
  case abi::Question::HasPlainLetters:
    return hasPlainLetters();
  case abi::Question::HasPlainRandom:
    return hasPlainRandom();
  default:
    break;
  }
  std::optional<WorkerGrid> grid;
  if (tornado_bare_kernel)
    grid = gridOf(*tornado_bare_kernel);
  else if (residency::context() && residency::context()->grid())
    grid = *residency::context()->grid();
  // Without a grid, the launch will fail.
  if (!grid)
    return 1;
  const int axis =
      static_cast<int>(question) - static_cast<int>(abi::Question::LocalSize);
  return axis < 3 ? groupSizeOf(*grid)[axis] : grid->getGlobalWork()[axis - 3];
}

bool takeRetry() { return std::exchange(retries, false); }

bool extendSearch(bool starts) {
  if (starts)
    search = {};
  else if (!search.isNearEdge)
    search.limit = std::min(search.limit * growth, longestStretch);
  return !search.leaves && !search.hasEnded;
}

} // namespace tornado
