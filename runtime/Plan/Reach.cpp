#include "Plan/Reach.h"

#include "Residency/State.h"

#include <cstring>
#include <set>

namespace tornado {

std::vector<const abi::Loop *> loopsReachedBy(const detail::Task &task) {
  std::vector<const abi::Loop *> loops;
  std::set<const void *> seen{nullptr};
  std::vector<const void *> waiting{reinterpret_cast<const void *>(task.run),
                                    task.function};
  // A member pointer, a std::function or a std::bind has its target in a word.
  for (std::size_t at = 0;
       at + sizeof(void *) <= std::min<std::size_t>(task.callable.size, 256);
       at += sizeof(void *)) {
    abi::U64 word = 0;
    std::memcpy(&word, static_cast<const char *>(task.callable.data) + at,
                sizeof word);
    if (tornado_readable(word - sizeof(abi::EntryPrefix),
                         sizeof(abi::EntryPrefix)))
      waiting.push_back(hostPointer(word));
  }
  while (!waiting.empty()) {
    const void *function = waiting.back();
    waiting.pop_back();
    const abi::EntryPrefix *prefix =
        seen.insert(function).second ? residency::prefixOf(function) : nullptr;
    if (!prefix || !prefix->reach)
      continue;
    const auto *reach =
        hostPointer<const abi::Reach>(hostAddress(function) + prefix->reach);
    const std::span pointers(reinterpret_cast<const void *const *>(reach + 1),
                             reach->loops + reach->functions);
    for (const void *pointer : pointers.first(reach->loops))
      if (const auto *loop = static_cast<const abi::Loop *>(pointer);
          seen.insert(loop).second && !loop->isFollower)
        loops.push_back(loop);
    std::ranges::copy(pointers.subspan(reach->loops),
                      std::back_inserter(waiting));
  }
  return loops;
}

} // namespace tornado
