// Finds the iterations that change one computed element in an order that
// matters.

#ifndef TORNADO_RUNTIME_FOOTPRINT_OWNERSHIP_H
#define TORNADO_RUNTIME_FOOTPRINT_OWNERSHIP_H

#include "Footprint/Inspector.h"

namespace tornado {

/// Whether two writes give the same result in either order.
template <typename A, typename B>
bool commute(const A &a, const B &b) {
  return a.mode == b.mode && a.width == b.width && a.commutesAs &&
         a.commutesAs == b.commutesAs;
}

/// Whether two accesses may touch one byte: in different iterations, if
/// `dimensions` has the trip counts, and otherwise in any.
bool mayMeet(const LoopCall &call, const Footprint &footprint, abi::U32 first,
             abi::U32 second, std::span<const std::int64_t> dimensions);

/// The accesses by which iterations may read and then change one element, other
/// than by updates that commute, and for which no formula settles that.
std::vector<abi::U32> findContenders(const LoopCall &call,
                                     const Footprint &footprint);

/// Visits every iteration, and throws Failure if two do meet through those.
void checkOwnership(const LoopCall &call, const Footprint &footprint,
                    std::span<const abi::U32> contenders, Inspector &inspector);

} // namespace tornado

#endif // TORNADO_RUNTIME_FOOTPRINT_OWNERSHIP_H
