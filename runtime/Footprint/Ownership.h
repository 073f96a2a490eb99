// Settles whether two iterations meet, by a table that says which iteration has
// touched each piece of the contenders' memory.

#ifndef TORNADO_RUNTIME_FOOTPRINT_OWNERSHIP_H
#define TORNADO_RUNTIME_FOOTPRINT_OWNERSHIP_H

#include "Footprint/Inspector.h"

namespace tornado {

struct Collision : NotParallel {
  explicit Collision(const abi::Access &access)
      : NotParallel(concat("one iteration changes an element of ", access.name,
                           " that another uses, so their order matters")) {}
};

/// The layout of such a table. Its words are as abi::Owner says.
struct OwnerTable {
  OwnerTable(const LoopCall &call, const Footprint &footprint,
             std::span<const abi::U32> contenders);

  /// The index of the range that holds the bytes, if one does.
  std::optional<std::size_t> find(Range bytes) const;

  /// An abi::Manner for each access.
  std::vector<abi::U16> manners;
  std::vector<Range> ranges;
  /// The number of the word for the start of each range.
  std::vector<std::uint64_t> firstPieces;
  std::uint64_t pieces = 0;
  unsigned pieceShift = 0;
};

/// Fills the table on the host, and throws Collision if there is one.
/// `inspector` is asked for only if a contender needs it.
void checkOwnership(const LoopCall &call, const Footprint &footprint,
                    const OwnerTable &table,
                    const std::function<Inspector &()> &inspector);

} // namespace tornado

#endif // TORNADO_RUNTIME_FOOTPRINT_OWNERSHIP_H
