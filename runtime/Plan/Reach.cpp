#include "Plan/Reach.h"

#include "Residency/Holdings.h"

#include <set>

namespace tornado {

std::vector<const abi::Loop *> loopsReachedBy(const detail::Task &task) {
  std::vector<const abi::Loop *> loops;
  std::set<const void *> seen{nullptr};
  std::vector<const void *> waiting{reinterpret_cast<const void *>(task.run),
                                    task.function};
  while (!waiting.empty()) {
    const void *function = waiting.back();
    waiting.pop_back();
    const abi::EntryPrefix *prefix =
        seen.insert(function).second ? holdings::prefixOf(function) : nullptr;
    if (!prefix || !prefix->reach)
      continue;
    const auto *reach =
        hostPointer<const abi::Reach>(hostAddress(function) + prefix->reach);
    const std::span pointers(reinterpret_cast<const void *const *>(reach + 1),
                             reach->loops + reach->functions);
    for (const void *pointer : pointers.first(reach->loops))
      if (const auto *loop = static_cast<const abi::Loop *>(pointer);
          loop->version <= TORNADO_ABI_VERSION && seen.insert(loop).second)
        loops.push_back(loop);
    std::ranges::copy(pointers.subspan(reach->loops),
                      std::back_inserter(waiting));
  }
  return loops;
}

} // namespace tornado
