// Finds the accesses by which two iterations may meet, as far as formulas and
// extents can tell.

#ifndef TORNADO_RUNTIME_FOOTPRINT_CONTENDERS_H
#define TORNADO_RUNTIME_FOOTPRINT_CONTENDERS_H

#include "Footprint/Footprint.h"

namespace tornado {

/// Whether two writes give the same result in either order.
template <typename A, typename B>
bool commute(const A &a, const B &b) {
  return a.mode == b.mode && a.width == b.width && a.commutesAs &&
         a.commutesAs == b.commutesAs;
}

/// See abi::Access::apartValue.
inline bool isProved(const LoopCall &call, const abi::Access &access) {
  return access.apartValue != abi::none && call.values[access.apartValue];
}

/// Whether two accesses may touch one byte: in different iterations, if
/// `dimensions` has the trip counts, and otherwise in any.
bool mayMeet(const LoopCall &call, const Footprint &footprint, abi::U32 first,
             abi::U32 second, std::span<const std::int64_t> dimensions);

/// Each is one of a pair whose order may matter, and for which only a visit to
/// every iteration can settle that.
std::vector<abi::U32> findContenders(const LoopCall &call,
                                     const Footprint &footprint);

} // namespace tornado

#endif // TORNADO_RUNTIME_FOOTPRINT_CONTENDERS_H
