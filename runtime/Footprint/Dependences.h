#ifndef TORNADO_RUNTIME_FOOTPRINT_DEPENDENCES_H
#define TORNADO_RUNTIME_FOOTPRINT_DEPENDENCES_H

#include "Footprint/Footprint.h"

namespace tornado {

enum class Sharing : std::uint8_t {
  /// No two iterations update one element, apart from always-atomic updates.
  Exclusive,
  Shared,
};

/// The launch-time overlap check. Throws Failure when it can show that two
/// iterations collide, or when an assumption of the stub does not hold.
Sharing checkDependences(const LoopCall &call, const Footprint &footprint);

/// Whether it is certain, for a loop that passes that check, that no iteration
/// depends on another.
bool areIterationsApart(const LoopCall &call, const Footprint &footprint);

/// Whether nothing that is written through one base pointer can be touched
/// through another. Rows have one base if they have one view and one slot.
bool areBasesDisjoint(const LoopCall &call, const Footprint &footprint);

/// The same, if `root` counts as the one other root that has its address.
bool areBasesDisjointInPlace(const LoopCall &call, const Footprint &footprint,
                             abi::U32 root);

} // namespace tornado

#endif // TORNADO_RUNTIME_FOOTPRINT_DEPENDENCES_H
