#ifndef TORNADO_RUNTIME_VERIFY_SNAPSHOT_H
#define TORNADO_RUNTIME_VERIFY_SNAPSHOT_H

#include "Support/Range.h"

#include <optional>

namespace tornado {

/// What some ranges of host memory held at one moment.
class Snapshot {
public:
  explicit Snapshot(const std::vector<Range> &ranges);

  /// Stores only bytes that differ, since the others may be read-only.
  void restore() const;

  /// Takes the part of a range that it covers from memory again.
  void refresh(Range wanted);

  /// The first address, from `start` on, where memory now holds something else.
  std::optional<std::uint64_t> findChange(std::uint64_t start) const;

  /// What memory would hold in a range after `restore`.
  void read(Range wanted, void *into) const;

private:
  struct Part {
    Range range;
    std::vector<std::byte> bytes;
  };

  /// By address.
  std::vector<Part> parts;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_VERIFY_SNAPSHOT_H
