#include "Launch/LaunchCache.h"

#include "Launch/LoopState.h"

#include <bit>

namespace tornado {

static std::uint64_t hashOf(const LoopState &state,
                            std::span<const abi::U64> shape) {
  std::uint64_t hash = hostAddress(&state);
  for (const abi::U64 value : shape)
    hash = std::rotl((hash ^ value) * 0x9e3779b97f4a7c15, 29);
  return hash;
}

template <typename Matches>
void LaunchCache::dropIf(Matches matches) {
  if (std::erase_if(entries,
                    [&](const auto &entry) { return matches(entry.second); }))
    latest = nullptr;
}

PreparedLaunch *LaunchCache::find(const LoopState &state, const abi::Loop &loop,
                                  const abi::U64 *values) {
  auto matches = [&](const Entry &entry) {
    return entry.state == &state &&
           std::ranges::equal(entry.launch->shape(),
                              std::span(values, loop.shapeValues)) &&
           entry.launch->allowsCells(values);
  };
  if (!latest || !matches(*latest)) {
    const auto found = entries.find(hashOf(state, {values, loop.shapeValues}));
    if (found == entries.end() || !matches(found->second))
      return nullptr;
    latest = &found->second;
  }
  latest->lastUse = ++uses;
  latest->lastRound = round;
  return latest->launch.get();
}

void LaunchCache::add(const LoopState &state,
                      std::unique_ptr<PreparedLaunch> launch) {
  if (isFull()) {
    std::vector<std::uint64_t> times;
    times.reserve(entries.size());
    for (const auto &[hash, entry] : entries)
      times.push_back(entry.lastUse);
    const auto median = times.begin() + (std::ssize(times) - 1) / 2;
    std::ranges::nth_element(times, median);
    dropIf([&](const Entry &entry) { return entry.lastUse <= *median; });
  }
  latest = &entries[hashOf(state, launch->shape())];
  *latest = {&state,
             this == &state.launches ? nullptr : state.shared_from_this(),
             std::move(launch), ++uses, round};
}

void LaunchCache::startRound(std::uint64_t keptRounds) {
  ++round;
  dropIf(
      [&](const Entry &entry) { return round - entry.lastRound > keptRounds; });
}

void LaunchCache::clear() {
  entries.clear();
  latest = nullptr;
}

} // namespace tornado
