#include "Launch/Offload.h"

#include "Abi/Fallback.h"
#include "Launch/LoopState.h"
#include "Residency/State.h"
#include "Summary/Summary.h"
#include "Support/Offload.h"

namespace tornado {
namespace {

/// After so many small launches in a row, their data had better come back.
constexpr unsigned maxSmallLaunches = 32;

thread_local unsigned smallLaunches = 0;
/// Some loop has gone to a device, so its driver has started.
std::atomic<bool> hasLaunched = false;

/// Asks about one address of each access, which is enough for a choice.
template <typename Test>
bool anyAddress(const abi::Loop &loop, const abi::U64 *values, Test test) {
  return tornado_thread.holds &&
         std::ranges::any_of(loop.accesses, [&](const abi::Access &access) {
           if (access.root == abi::none)
             return false;
           const std::uint64_t root =
               values[loop.roots[access.root].addressValue];
           const std::uint64_t first =
               root +
               (access.flags & abi::Linear ? values[access.form.baseValue] : 0);
           return test(Range{first, first + access.width});
         });
}

/// What the loop reads goes one way, and what it writes mostly both.
std::uint64_t copyCost(const LoopCall &call) {
  std::uint64_t bytes = 0;
  for (const RootUse &root : estimateUse(call))
    bytes += root.range.size() * (root.isWritten ? 2 : 1);
  return std::min(bytes / bytesPerUnit, largeWork);
}

/// One run may not repay its copies, though many would. So a loop stays on the
/// host until that has cost as much as the copies will, and it starts no driver
/// for less than a large loop would.
bool hasEarnedCopies(const abi::Loop &loop, const abi::U64 *values,
                     std::uint64_t work) {
  std::atomic<std::uint64_t> &forgone = LoopState::of(loop).forgone;
  // A result takes a second kernel, and a copy that the host waits for.
  const std::uint64_t cost = loop.resultSlots ? 4 * launchCost : launchCost;
  if (work < cost ||
      (forgone += work - cost) <
          (hasLaunched ? copyCost(LoopCall(loop, values)) : largeWork))
    return false;
  forgone = 0;
  return true;
}

/// It spares a small loop the cost of a LoopCall.
std::uint64_t workOf(const abi::Loop &loop, const abi::U64 *values) {
  return loop.workValue == abi::none ? largeWork : values[loop.workValue];
}

/// A directive's loop has the host's threads otherwise.
bool isTooNarrow(const abi::Loop &loop, const abi::U64 *values) {
  constexpr std::int64_t fewIterations = 4096;
  return loop.isTrusted && loop.isCoarse &&
         LoopCall(loop, values).iterations < fewIterations;
}

/// Between launches, the next is likely to want what such a loop writes.
bool fillsBetweenLaunches(const abi::Loop &loop, std::uint64_t work) {
  constexpr std::uint64_t leastWork = 1 << 10;
  return work >= leastWork && residency::holdsCopies() && !loop.resultSlots &&
         std::ranges::all_of(loop.accesses, [](const abi::Access &access) {
           return access.mode == abi::Mode::Write;
         });
}

bool pays(const abi::Loop &loop, const abi::U64 *values) {
  if (isTooNarrow(loop, values))
    return false;
  const std::uint64_t work = workOf(loop, values);
  if (work < launchCost) {
    const bool follows = smallLaunches < maxSmallLaunches &&
                         (fillsBetweenLaunches(loop, work) ||
                          anyAddress(loop, values, residency::hasResultsNear));
    smallLaunches += follows;
    return follows;
  }
  if (work < largeWork && !fillsBetweenLaunches(loop, work) &&
      !anyAddress(
          loop, values,
          [](Range range) { return residency::heldSpans().overlaps(range); }) &&
      !hasEarnedCopies(loop, values, work))
    return false;
  smallLaunches = 0;
  hasLaunched = true;
  return true;
}

} // namespace

std::vector<RootUse> estimateUse(const LoopCall &call) {
  constexpr Wide farthest = Wide(1) << 40;
  const abi::Loop &loop = call.loop;
  std::vector<RootUse> uses(loop.roots.size + 1);
  for (const abi::Access &access : loop.accesses) {
    const bool isLinear = access.flags & abi::Linear;
    const std::uint64_t first =
        (access.root == abi::none ? 0 : call.rootAddress(access.root)) +
        (isLinear ? call.values[access.form.baseValue] : 0);
    Wide below = 0, above = isLinear ? access.width : call.work() / 2;
    for (const abi::Term &term : access.form.terms) {
      const auto stride =
          static_cast<std::int64_t>(call.values[term.strideValue]);
      const Wide steps =
          std::clamp<Wide>(call.bounds.maxCount(term.counter), 1, farthest) - 1;
      (stride < 0 ? below : above) +=
          std::min(steps * (stride < 0 ? -Wide(stride) : stride), farthest);
    }
    if (call.bounds[access.guardNode].isFalse())
      continue;
    RootUse &use = uses[std::min(access.root, loop.roots.size)];
    use.range = use.range.hull(
        {first - static_cast<std::uint64_t>(std::min<Wide>(below, first)),
         static_cast<std::uint64_t>(
             std::min<Wide>(first + above, UINT64_MAX))});
    use.isWritten |= access.mode != abi::Mode::Read;
  }
  return uses;
}

bool isWorthThreads(const abi::Loop &loop, const abi::U64 *values) {
  return workOf(loop, values) >= launchCost;
}

bool choosesDevice(const abi::Loop &loop, const abi::U64 *values) {
  const Offload mode = offloadMode(loop.isInstrumented);
  if (mode == Offload::Always || (mode == Offload::Auto && pays(loop, values)))
    return true;
  const Options &options = Options::get();
  if (!options.summary && !options.threadInfo && !options.verify &&
      !tornado_thread.holds && mode == offloadMode(/*isInstrumented=*/false))
    tornado_small_work = launchCost;
  if (loop.isFused)
    return false;
  if (options.threadInfo)
    printDiagnostic(
        concat("Host info: ", describeLoop(loop), " stays on the host: ",
               mode != Offload::Never ? "it is too small to pay for a launch"
               : options.offload
                   ? "TORNADO_OFFLOAD is 'never'"
                   : "its file was built with a sanitizer or for coverage",
               "\n"));
  const summary::Charge charge(summary::Column::Host, &loop);
  summary::count(summary::Count::HostRuns);
  return false;
}

} // namespace tornado
