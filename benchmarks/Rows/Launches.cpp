// What a launch costs, and whether that stays so in a long run.

#include "Rows.h"
#include "TinyLoop.h"

#include <algorithm>
#include <limits>
#include <malloc.h>

namespace tornado::bench {

constexpr int totalCount = 256;

static Milliseconds perThousand(Milliseconds elapsed, int launches) {
  return elapsed * 1000 / launches;
}

static void expectTotals(const Words &totals, const Words &first,
                         std::uint64_t launches) {
  const std::uint32_t added = launches * (launches - 1) / 2;
  for (std::size_t i = 0; i < totals.size(); ++i)
    expectNear(i, totals[i], first[i] + added, 0);
}

Timing launch(Trial &trial) {
  const int launches = trial.size(/*onGpu=*/20000, /*onCpu=*/20000);
  const Words first = trial.randomWords(totalCount);
  Words totals;
  const auto run = [&](Contender &on) {
    return perThousand(on.launch(totals, launches), launches);
  };
  return trial.measure({[&] { totals = first; }, run,
                        [&] { expectTotals(totals, first, launches); }});
}

Timing flatness(Trial &trial) {
  const int few = trial.size(/*onGpu=*/100000, /*onCpu=*/100000),
            many = 10 * few;
  // A CPU's driver takes ten times as long over a launch.
  const int runs = trial.isOnCpu() ? 1 : 3;
  const Words first = trial.randomWords(totalCount);
  Words totals = first;
  launchTinyLoops(totals, few / 10, /*early=*/0);
  // Free memory that is still resident would absorb a leak.
  malloc_trim(0);

  std::vector<Milliseconds> overFew, overMany;
  std::int64_t growth = std::numeric_limits<std::int64_t>::min();
  for (int run = 0; run < runs; ++run) {
    totals = first;
    const auto [early, last] = launchTinyLoops(totals, many, few);
    expectTotals(totals, first, many);
    overFew.push_back(perThousand(early.elapsed, few));
    overMany.push_back(perThousand(last.elapsed, many));
    growth = std::max(growth, last.residentBytes - early.residentBytes);
  }
  return {.ours = median(overMany),
          .peer =
              trial.wantsPeer ? std::optional(median(overFew)) : std::nullopt,
          .memoryGrowth = growth};
}

} // namespace tornado::bench
