// Shares an inner loop out among the members of a team, and combines their
// results.

#ifndef TORNADO_LIB_TRANSFORMS_SPREAD_H
#define TORNADO_LIB_TRANSFORMS_SPREAD_H

#include "Kernel.h"

namespace tornado {

struct Team {
  /// These are i32 values. The members' numbers differ in these bits of theirs.
  mlir::Value member, size, firstLevel, lastLevel;
  /// Whether its iteration is in the nest.
  mlir::Value isActive;
};

/// Runs the loop for each of several iterations of the nest at once, and maps
/// its results in their mappings. The whole group must take part.
void emitSpread(Kernel &kernel, const Team &team, const SpreadLoop &spread,
                llvm::MutableArrayRef<mlir::IRMapping> iterations);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_SPREAD_H
