// An inspector is a nest cut down to the addresses that no formula gives. The
// host can run any. Most can also run on the device, as a survey.

#ifndef TORNADO_ANALYSIS_INSPECTOR_H
#define TORNADO_ANALYSIS_INSPECTOR_H

#include "tornado/Analysis/Accesses.h"

#include "mlir/IR/IRMapping.h"

namespace tornado {

/// Whether a device may give this call of a maths function another result.
bool isInexactCall(mlir::Operation *op);

class Inspector {
public:
  /// A survey also notes the exact accesses that may meet an inexact one.
  enum class For : bool { Host, Survey };

  Inspector(const AccessAnalysis &analysis, For runner);

  /// The abi::AccessFlag bits that say what the inspector does with an access.
  unsigned flagsOf(const Access &access) const;

  bool notes(const Access &access) const { return noted.contains(access.op); }
  /// Whether a survey may have to enter it in the table of owners.
  bool claims(const Access &access) const;
  bool keeps(mlir::Operation *op) const { return kept.contains(op); }
  bool needs(mlir::Value value) const { return needed.contains(value); }

  unsigned countInexactCalls() const;

  /// Whether it may go where the sequential loop does not.
  bool mayDoubt() const;

  /// The same, or it may follow an index that the loop changes under another
  /// name.
  bool mayReadAstray() const;

  /// Whether there is anything to inspect, and a device can do so without
  /// changing the program's data.
  bool canSurvey() const;

  /// See abi::Loop::evenDimensions.
  unsigned findEvenDimensions() const;

  /// The reads through a root share one of a survey's extents, and the writes
  /// another. For each access, that or abi::none.
  llvm::SmallVector<unsigned> numberExtents() const;

  /// Puts the cut-down copy before the nest. Null if nothing needs inspecting.
  NestOp build(mlir::IRMapping &mapping) const;

private:
  void note(const Access &access);
  void need(mlir::Value value);
  void needPlaceOf(mlir::Operation *op);
  void keep(mlir::Operation *op);
  bool canSurveyScans() const;
  bool canSurveyRows() const;

  const AccessAnalysis &analysis;
  llvm::SmallVector<StoreOp> stores;
  llvm::SmallVector<mlir::Value> pending;
  llvm::DenseSet<mlir::Value> needed;
  llvm::DenseSet<mlir::Operation *> kept, noted;
  /// The buffers that are written, and have an inexact access.
  llvm::DenseSet<mlir::Value> contested;
  /// The loads of host memory that the inspector makes.
  llvm::SmallVector<LoadOp> steering;
};

/// Where a loop's steps go evenly through a row, the host needs only its ends.
void noteEndsOfLoops(NestOp inspector);

} // namespace tornado

#endif // TORNADO_ANALYSIS_INSPECTOR_H
