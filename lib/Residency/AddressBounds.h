#ifndef TORNADO_LIB_RESIDENCY_ADDRESSBOUNDS_H
#define TORNADO_LIB_RESIDENCY_ADDRESSBOUNDS_H

#include "llvm/Analysis/ScalarEvolution.h"

namespace tornado::residency {

using AddressBounds = std::pair<const llvm::SCEV *, const llvm::SCEV *>;

/// How an address moves in a loop.
struct Steps {
  const llvm::SCEV *first = nullptr, *stride = nullptr;
  /// The last iteration's number, or more.
  const llvm::SCEV *last = nullptr;
};

/// Nulls unless it moves evenly, and the loop is counted.
Steps stepsOf(llvm::ScalarEvolution &scalars, const llvm::SCEV *address,
              llvm::Loop *loop);

/// The least and the greatest value of an address in a loop, or nulls. It must
/// take short steps, unless it is that of a row.
AddressBounds boundsOf(llvm::ScalarEvolution &scalars,
                       const llvm::SCEV *address, llvm::Loop *loop, bool isRow);

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_ADDRESSBOUNDS_H
