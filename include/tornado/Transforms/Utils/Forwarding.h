// Loads and stores of one element, where arrays are disjoint.

#ifndef TORNADO_TRANSFORMS_UTILS_FORWARDING_H
#define TORNADO_TRANSFORMS_UTILS_FORWARDING_H

#include "tornado/Dialect/Elements.h"

namespace tornado {

bool isSameElement(mlir::Operation *a, mlir::Operation *b);
/// False for other arrays, and for offsets that a constant keeps apart.
bool mayOverlap(mlir::Operation *a, mlir::Operation *b);

/// Gives a load the value that was stored before it, and removes a store that
/// is overwritten unseen. Returns whether it changed anything.
bool forwardStores(mlir::Operation *scope);

/// Gives a load from an array that is never written the value of an earlier
/// one.
bool reuseLoads(mlir::Operation *scope);

} // namespace tornado

#endif // TORNADO_TRANSFORMS_UTILS_FORWARDING_H
