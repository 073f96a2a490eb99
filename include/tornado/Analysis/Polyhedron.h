// Sets of integer points, on MLIR's Presburger library.

#ifndef TORNADO_ANALYSIS_POLYHEDRON_H
#define TORNADO_ANALYSIS_POLYHEDRON_H

#include "tornado/Analysis/LinearForm.h"

namespace tornado {

/// Forms that are all at least zero.
using Constraints = llvm::SmallVector<LinearForm, 2>;

/// Its variables are counters and products of symbols. It leaves out what is
/// not affine in those, so it may have more points than it was told.
class Polyhedron {
public:
  void require(const LinearForm &natural);
  void require(llvm::ArrayRef<LinearForm> constraints);
  void requireZero(const LinearForm &form);

  bool isEmpty() const;
  /// The counters of the point that comes first when they are compared in the
  /// order of their numbers. The set must be bounded.
  std::optional<std::map<unsigned, std::int64_t>> findLeast() const;

private:
  Constraints naturals, zeros;
};

} // namespace tornado

#endif // TORNADO_ANALYSIS_POLYHEDRON_H
