// How a survey follows pointers. It looks each row up among those that the
// device has, and reports any other, so that the next run gets further.

#ifndef TORNADO_LIB_TRANSFORMS_TILE_SURVEYROWS_H
#define TORNADO_LIB_TRANSFORMS_TILE_SURVEYROWS_H

#include "tornado/Analysis/Accesses.h"
#include "tornado/Dialect/Builder.h"

namespace tornado {

class SurveyRows {
public:
  /// `top` is at the start of the kernel.
  SurveyRows(Builder &host, Builder &top, mlir::Value knownMask,
             mlir::Value missedMask);

  /// Replaces the rows under `scope`, and the notes of their accesses. `miss`
  /// ends the iteration.
  void lower(mlir::Operation *scope, const AccessAnalysis &analysis,
             llvm::function_ref<void(Builder &)> miss) const;

private:
  /// The offset of the key's abi::KnownRow, or of a free one.
  mlir::Value lookUp(Builder &at, mlir::Value key) const;
  mlir::Value field(Builder &at, mlir::Value entry, std::size_t offset) const;
  void report(Builder &at, mlir::Value key, mlir::Value first,
              mlir::Value end) const;

  mlir::Value rows, known, missed, knownMask, missedMask;
  /// How many rows the thread has reported.
  Variable reports;
};

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_TILE_SURVEYROWS_H
