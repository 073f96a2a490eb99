#ifndef TORNADO_RUNTIME_RESIDENCY_PRIVATEBLOCKS_H
#define TORNADO_RUNTIME_RESIDENCY_PRIVATEBLOCKS_H

#include "Support/RangeSet.h"

#include <map>

namespace tornado {

/// The blocks of one thread's heap whose addresses, as the compiler has proved,
/// no unknown code and no other thread can get.
class PrivateBlocks {
public:
  /// A smaller one costs little to move.
  static constexpr std::uint64_t leastSize = 4096;

  void add(Range block) {
    ends[block.begin] = block.end;
    all.add(block);
  }

  bool has(std::uint64_t begin) const { return ends.contains(begin); }

  void remove(std::uint64_t begin) {
    if (const auto block = ends.extract(begin))
      all.remove({begin, block.mapped()});
  }

  const RangeSet &ranges() const { return all; }

private:
  std::map<std::uint64_t, std::uint64_t> ends;
  RangeSet all;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_PRIVATEBLOCKS_H
