// How downloaded bytes are stored, so that those which no loop wrote are left
// to whoever else may be using them.

#ifndef TORNADO_RUNTIME_MEMORY_SELECTION_H
#define TORNADO_RUNTIME_MEMORY_SELECTION_H

#include "Support/StridedRange.h"

#include <memory>

namespace tornado {

/// For a range that nobody else is writing. It never stores into a page in
/// which nothing changes, since that may be read-only.
void storeChanges(Range host, const std::byte *source);

/// Stores each byte of `source` that differs from `baseline`, and no other.
void storeDifferences(Range host, const std::byte *source,
                      const std::byte *baseline);

/// The bytes of a range that a write-back stores.
struct Selection {
  static constexpr std::uint64_t word = 4;

  struct Compared {
    Range range;
    /// What the device had there before loops wrote.
    std::shared_ptr<std::byte[]> baseline;
    /// Loops wrote all or none of each aligned word, which is faster to store.
    bool hasWholeWords = false;
  };

  /// The addresses that the other members lie in.
  Range range;
  std::vector<Range> whole = {};
  /// Those for `storeChanges`.
  std::vector<Range> exclusive = {};
  std::vector<Compared> compared = {};
  /// Each counts only inside the range beside it.
  std::vector<std::pair<StridedRange, Range>> strided = {};

  /// Stores what is selected of the bytes that lie `offset` into the range.
  /// `host` is where those go, and `source` has all of them.
  void store(std::uint64_t offset, Range host, const std::byte *source) const;
  /// Makes the baselines equal to those bytes, once the host has them for good.
  void rebase(std::uint64_t offset, std::span<const std::byte> source) const;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_MEMORY_SELECTION_H
