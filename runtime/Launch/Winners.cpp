#include "Launch/Winners.h"

#include "Abi/Images.h"
#include "Launch/Capabilities.h"
#include "Launch/DiskCache.h"
#include "Support/Options.h"

#include <bit>
#include <sstream>

namespace tornado {

static std::string sizesOf(const LoopCall &call) {
  std::string text;
  for (abi::U32 counter = 0; counter < call.loop.countNodes.size; ++counter)
    text += concat(std::bit_width(call.bounds.maxCount(counter)), ",");
  return text;
}

static std::string keyOf(const DeviceInfo &device, const abi::Loop &loop) {
  std::string code = "winners\n";
  std::set<const char *> seen;
  forEachLaunch(loop, [&](const abi::Launch &launch) {
    if (const char *source = sourceOf(launch, device);
        source && seen.insert(source).second)
      code += source;
  });
  return cacheKeyOf(device, code);
}

/// A line has the sizes, the size of a group, the variant and its schedules.
Winners::Table &Winners::tableOf(const DeviceInfo &device,
                                 const abi::Loop &loop) {
  const auto [entry, isNew] = tables.try_emplace(&device);
  const std::string &folder = Options::get().cacheFolder;
  if (!isNew || folder.empty())
    return entry->second;
  std::istringstream lines(
      DiskCache(folder).load(keyOf(device, loop)).value_or(""));
  for (std::string line, sizes; std::getline(lines, line);) {
    std::istringstream words(line);
    Preference winner;
    words >> sizes >> winner.groupSize >> winner.variant;
    for (abi::U32 number = 0; words >> number;)
      winner.schedules.push_back(number);
    if (winner.groupSize)
      entry->second[sizes] = std::move(winner);
  }
  return entry->second;
}

std::optional<Preference> Winners::find(const DeviceInfo &device,
                                        const LoopCall &call) {
  const std::scoped_lock lock(mutex);
  const Table &table = tableOf(device, call.loop);
  const auto found = table.empty() ? table.end() : table.find(sizesOf(call));
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

void Winners::add(const DeviceInfo &device, const LoopCall &call,
                  const Preference &winner) {
  const std::scoped_lock lock(mutex);
  Table &table = tableOf(device, call.loop);
  table[sizesOf(call)] = winner;
  std::string text;
  for (const auto &[sizes, each] : table) {
    text += concat(sizes, " ", each.groupSize, " ", each.variant);
    for (const abi::U32 number : each.schedules)
      text += concat(" ", number);
    text += '\n';
  }
  const std::string &folder = Options::get().cacheFolder;
  if (const DiskCache cache(folder); !folder.empty() && cache.isWritable())
    cache.store(keyOf(device, call.loop), text);
}

bool Winners::claimTuning(const DeviceInfo &device, const LoopCall &call) {
  const std::scoped_lock lock(mutex);
  return tuned.emplace(&device, sizesOf(call)).second;
}

} // namespace tornado
