#ifndef TORNADO_RUNTIME_MEMORY_LAYOUT_H
#define TORNADO_RUNTIME_MEMORY_LAYOUT_H

#include "Support/Range.h"

namespace tornado {

/// Places host ranges in device buffers. Ranges that overlap stay together, so
/// aliasing works as on the host, and each keeps its alignment.
class Layout {
public:
  /// The widest access that a kernel makes.
  static constexpr std::uint64_t alignment = 16;

  struct Segment {
    Range host;
    std::uint32_t buffer;
    std::uint64_t offset;

    /// Wraps around for an address before the segment, as pointers do.
    std::uint64_t offsetOf(std::uint64_t address) const {
      return offset + (address - host.begin);
    }
  };

  /// One buffer for each group of overlapping ranges.
  static Layout separate(std::vector<Range> ranges);

  /// One buffer for everything, after `reserved` bytes.
  static Layout packed(std::vector<Range> ranges, std::uint64_t reserved);

  /// The segment that holds a range, which must be one that was placed.
  const Segment &find(Range range) const;

  std::vector<Segment> segments;
  std::vector<std::uint64_t> bufferSizes;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_MEMORY_LAYOUT_H
