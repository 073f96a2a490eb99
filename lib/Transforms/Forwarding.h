// Loads and stores of one element, in a nest whose roots are disjoint.

#ifndef TORNADO_LIB_TRANSFORMS_FORWARDING_H
#define TORNADO_LIB_TRANSFORMS_FORWARDING_H

#include "tornado/Analysis/Elements.h"

namespace tornado {

bool isSameElement(mlir::Operation *a, mlir::Operation *b);
/// Whether the two offsets differ by a constant that keeps them apart.
bool isOtherField(mlir::Operation *a, mlir::Operation *b);

/// Within each block, gives a load the value that was stored before it, and
/// removes a store that is overwritten unseen.
void forwardStores(NestOp nest);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_FORWARDING_H
