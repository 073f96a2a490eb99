#ifndef TORNADO_TRANSFORMS_OCCUPANCY_H
#define TORNADO_TRANSFORMS_OCCUPANCY_H

#include "llvm/ADT/StringRef.h"

namespace tornado {

/// On a kernel: how many of its groups a multiprocessor should hold at once,
/// which sets how many registers a work-item has.
inline constexpr llvm::StringLiteral occupancyAttrName = "tornado.occupancy";

} // namespace tornado

#endif // TORNADO_TRANSFORMS_OCCUPANCY_H
