// A read's *wide extent* is what it would touch if the branches around it were
// always taken. Where that is on the device already, a launch needs no new
// survey just because the data that decides those branches has changed.

#ifndef TORNADO_ANALYSIS_WIDEEXTENTS_H
#define TORNADO_ANALYSIS_WIDEEXTENTS_H

#include "tornado/Analysis/Inspector.h"
#include "tornado/Dialect/Builder.h"

namespace tornado {

class WideExtents {
public:
  WideExtents(const AccessAnalysis &analysis, const Inspector &inspector);

  /// By access: which of a survey's extents it is, or abi::none. They follow
  /// the inspector's own, and there are none unless they need fewer loads.
  llvm::SmallVector<unsigned> numbers;

  bool dependOn(const Access &load) const { return needed.contains(load.op); }

  /// Computes a read's offset in the inspector's copy, outside those branches.
  /// `load` stands in for a load at an offset, which may not be safe there.
  static std::pair<Builder, mlir::Value>
  hoist(NoteOp note,
        llvm::function_ref<mlir::Value(Builder &, LoadOp, mlir::Value)> load);

private:
  void need(mlir::Value value, mlir::Operation *branch);
  void needPlaceOf(mlir::Operation *op);

  const AccessAnalysis &analysis;
  llvm::DenseSet<mlir::Operation *> needed;
  llvm::DenseSet<mlir::Value> seen;
};

} // namespace tornado

#endif // TORNADO_ANALYSIS_WIDEEXTENTS_H
