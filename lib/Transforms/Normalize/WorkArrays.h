// A work array is one in which every iteration of some loop has the same
// addresses, whatever the data is. One iteration then shows whether any carries
// something to the next, and the host runs that one's addresses before the
// launch. This serves where no formula does, as for the butterflies of an FFT,
// or where one loop fills `n + 2` elements and another reads `m`.

#ifndef TORNADO_LIB_TRANSFORMS_NORMALIZE_WORKARRAYS_H
#define TORNADO_LIB_TRANSFORMS_NORMALIZE_WORKARRAYS_H

#include "tornado/Dialect/Builder.h"

namespace tornado {

/// Makes a local array of one from outside the nest. The last iteration leaves
/// its values in the original. False if it is no work array.
bool privatizeWorkArray(RootOp root, NestOp nest);

/// Declares a local one in the loop that it carries nothing through.
void narrowWorkArray(AllocaOp array, VariantOp variant);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_NORMALIZE_WORKARRAYS_H
