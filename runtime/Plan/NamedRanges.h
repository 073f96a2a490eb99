#ifndef TORNADO_RUNTIME_PLAN_NAMEDRANGES_H
#define TORNADO_RUNTIME_PLAN_NAMEDRANGES_H

#include "Support/RangeSet.h"

namespace tornado {

/// The memory that a plan's directives name at one moment.
class NamedRanges {
public:
  struct Buffer {
    Range range;
    bool isWholeObject;
    bool operator==(const Buffer &) const = default;
  };

  NamedRanges() = default;
  /// Buffers that overlap become one. Those that only touch stay apart.
  explicit NamedRanges(std::vector<Buffer> given);

  /// The range together with the buffers of at most `maxSize` that it meets.
  Range widen(Range range, std::uint64_t maxSize) const;
  /// Empty unless the address lies in a buffer that is a whole object.
  Range objectAt(std::uint64_t address) const;
  bool has(const Buffer &buffer) const;
  bool has(Range range) const;

  /// By address.
  std::vector<Buffer> buffers;
  RangeSet all;
  /// Those that are not CUDA's managed memory.
  RangeSet ordinary;

private:
  std::vector<Buffer>::const_iterator after(std::uint64_t address) const;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_NAMEDRANGES_H
