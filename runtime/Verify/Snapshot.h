#ifndef TORNADO_RUNTIME_VERIFY_SNAPSHOT_H
#define TORNADO_RUNTIME_VERIFY_SNAPSHOT_H

#include "Launch/LaunchRecord.h"

#include <optional>

namespace tornado {

/// A copy of some ranges of host memory, for a device to work on in their
/// place.
class Snapshot {
public:
  explicit Snapshot(const std::vector<Range> &ranges);

  BackingStore backingStore();

  /// Takes the part of a range that it covers from memory again.
  void refresh(Range wanted);

  /// The first address, from `start` on, where memory now holds something else.
  std::optional<std::uint64_t> findChange(std::uint64_t start) const;

  /// A range as the copy has it, or where it does not, as memory does.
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
