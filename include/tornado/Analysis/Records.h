// Arrays of structs and interleaved channels: adjacent iterations touch the
// fields of adjacent records, so that together they cover whole vectors.

#ifndef TORNADO_ANALYSIS_RECORDS_H
#define TORNADO_ANALYSIS_RECORDS_H

#include "tornado/Analysis/Accesses.h"

namespace tornado {

/// Unconditional accesses whose offsets differ by constants. If one is a store,
/// nothing else in the nest touches their array.
struct Records {
  struct Field {
    const Access *access;
    std::int64_t offset;
  };

  mlir::Value buffer;
  /// Of the offsets, without those constants.
  LinearForm form;
  /// From one iteration to the next along x.
  std::int64_t stride;
  llvm::SmallVector<Field> fields = {};

  /// Around the fields of one iteration.
  std::int64_t begin() const;
  std::int64_t end() const;
  /// That of `form` at a thread's first point, if it takes so many.
  std::int64_t alignment(int points) const;
  /// Whether it is written, is no vector or part of one, and has no byte that
  /// the nest leaves alone. A warp's own stores would each fill part of a
  /// sector.
  bool suitsStaging() const;
};

llvm::SmallVector<Records, 0> findRecords(const AccessAnalysis &analysis,
                                          unsigned x);

} // namespace tornado

#endif // TORNADO_ANALYSIS_RECORDS_H
