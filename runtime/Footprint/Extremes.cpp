// A branch-and-bound search over all counters. It tries the ends of each first,
// since that is where a linear offset has its extremes.

#include "Footprint/Extremes.h"

#include <array>

namespace tornado {
namespace {

/// The counters that an access depends on, or nothing if it depends on data.
std::optional<std::vector<abi::U32>> countersOf(const abi::Loop &loop,
                                                const abi::Access &access) {
  std::vector<bool> isUsed(loop.nodes.size);
  isUsed[access.guardNode] = isUsed[access.offsetNode] = true;
  std::vector<abi::U32> counters;
  for (abi::U32 index = loop.nodes.size; index-- > 0;) {
    const abi::Node &node = loop.nodes[index];
    if (!isUsed[index] || node.op == abi::Op::Value)
      continue;
    if (node.op == abi::Op::Unknown)
      return std::nullopt;
    if (node.op == abi::Op::Counter) {
      counters.push_back(node.a);
      continue;
    }
    isUsed[node.a] = true;
    if (node.op != abi::Op::Resize && node.op != abi::Op::ZeroExtend)
      isUsed[node.b] = true;
    if (node.op == abi::Op::Select)
      isUsed[node.c] = true;
  }
  std::ranges::sort(counters);
  return counters;
}

class Search {
public:
  Search(const LoopCall &call, const abi::Access &access,
         std::vector<abi::U32> counters, Range &reached)
      : call(call), access(access), counters(std::move(counters)),
        reached(reached),
        // A step costs as much as some hundred of the loop's operations.
        steps(std::clamp<std::uint64_t>(call.work() >> 14, 128, 1 << 15)) {}

  bool run() {
    Box all = call.box();
    while (!counters.empty() && all.size() <= counters.back())
      all.push_back({0, static_cast<std::int64_t>(std::clamp<std::uint64_t>(
                            call.bounds.maxCount(all.size()), 1, INT64_MAX)) -
                            1});
    return explore(all);
  }

private:
  bool explore(Box box) {
    if (steps == 0)
      return false;
    --steps;
    const Bounds bounds(call.loop, call.values, box);
    const Range possible = possibleRange(call, access, bounds);
    if (reached.contains(possible))
      return true;
    const auto open = std::ranges::find_if(
        counters, [&](abi::U32 counter) { return !box[counter].isPoint(); });
    if (open == counters.end()) {
      if (!bounds[access.guardNode].isTrue() || possible.size() != access.width)
        return false;
      reached = reached.hull(possible);
      return true;
    }
    Interval whole = box[*open];
    whole.high = static_cast<std::int64_t>(
        std::min<Wide>(whole.high, Wide(bounds.maxCount(*open)) - 1));
    const std::int64_t middle = whole.low + (whole.high - whole.low) / 2;
    const std::array<Interval, 4> parts{
        {{whole.low, std::min(whole.low, whole.high)},
         {std::max(whole.high, whole.low + 1), whole.high},
         {whole.low + 1, middle},
         {middle + 1, whole.high - 1}}};
    return std::ranges::all_of(parts, [&](Interval part) {
      box[*open] = part;
      return part.low > part.high || explore(box);
    });
  }

  const LoopCall &call;
  const abi::Access &access;
  /// From the outermost.
  const std::vector<abi::U32> counters;
  Range &reached;
  std::uint64_t steps;
};

} // namespace

Range possibleRange(const LoopCall &call, const abi::Access &access,
                    const Bounds &bounds) {
  if (bounds[access.guardNode].isFalse())
    return {};
  const Interval offset = bounds[access.offsetNode];
  const Wide root = static_cast<std::int64_t>(call.rootAddress(access.root));
  const Wide begin = root + offset.low, end = root + offset.high + access.width;
  if (begin < 0 || end > INT64_MAX)
    return {0, INT64_MAX};
  return {static_cast<std::uint64_t>(begin), static_cast<std::uint64_t>(end)};
}

bool reachExtremes(const LoopCall &call, const abi::Access &access,
                   Range &reached) {
  auto counters = countersOf(call.loop, access);
  return counters && Search(call, access, std::move(*counters), reached).run();
}

} // namespace tornado
