// Splits the distance between two offsets into subscripts. `i * n + j` is not
// affine when n is known only at run time, but [i, j] is.

#ifndef TORNADO_ANALYSIS_SUBSCRIPTS_H
#define TORNADO_ANALYSIS_SUBSCRIPTS_H

#include "tornado/Analysis/Domain.h"

namespace tornado {

/// bytes + the sum of strides[d] * forms[d]. Every form is affine.
struct Subscripts {
  /// Empty if the distance has no such form, or the host cannot bound it.
  /// `splitsConstants` gives the rows of `float a[][64]` a subscript too.
  static std::optional<Subscripts> of(LinearForm distance, Domain &domain,
                                      bool splitsConstants);

  /// Whether each stride exceeds, by `width` bytes, all that the smaller ones
  /// can add up to. Then the distance is below that width only if every form is
  /// zero.
  mlir::Value buildCheck(Builder &host, Domain &domain, unsigned width) const;

  bool operator==(const Subscripts &) const = default;

  LinearForm bytes;
  /// Those with the most symbols come first.
  llvm::SmallVector<Polynomial, 2> strides;
  llvm::SmallVector<LinearForm, 2> forms;
};

} // namespace tornado

#endif // TORNADO_ANALYSIS_SUBSCRIPTS_H
