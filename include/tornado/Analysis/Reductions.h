// What the values that an annotated loop carries between iterations are.

#ifndef TORNADO_ANALYSIS_REDUCTIONS_H
#define TORNADO_ANALYSIS_REDUCTIONS_H

#include "tornado/Analysis/Flow.h"

namespace tornado {

/// When a candidate replaces the best so far.
struct Preference {
  bool greater = false;
  bool orEqual = false;
  /// For integers. For floats: a comparison with NaN also replaces.
  bool isUnsigned = false;
  bool operator==(const Preference &) const = default;
};

struct Reduction {
  enum class Kind : std::uint8_t {
    /// One operator, such as a sum.
    Simple,
    /// A flag that is only ever cleared, set or toggled. It holds 0 or 1.
    Logical,
    /// The best of some candidates, and the values that go with it.
    Best,
    /// Whatever the last assigning iteration left.
    Last,
    /// The two parts of a product of complex numbers.
    ComplexProduct,
  };

  Kind kind;
  /// Positions among the loop's carried values. For `Best` the key is first.
  llvm::SmallVector<unsigned, 2> positions;
  Operator op = Operator::Add;
  Preference preference = {};
};

/// The values that are `source` on some path, and do not compute with it.
ValueSet mergeClosure(mlir::Value source, mlir::Operation *loop);

/// Whether anything but a merge uses a value.
bool isRead(mlir::Value value, mlir::scf::ForOp loop, unsigned position);

/// Fails, after reporting each dependence, unless every carried value that is
/// not simply passed on belongs to a reduction.
mlir::FailureOr<llvm::SmallVector<Reduction>>
findReductions(mlir::scf::ForOp loop);

/// The same, with the positions that belong to none in place of reports.
llvm::SmallVector<Reduction>
sortCarried(mlir::scf::ForOp loop, llvm::SmallVectorImpl<unsigned> &others);

/// Matches a key at `positions[0]`, with companions at the other positions.
std::optional<Preference> matchBest(mlir::scf::ForOp loop,
                                    llvm::ArrayRef<unsigned> positions,
                                    const ForwardSlice &slice);

/// `slice` is that of the flag's old value.
std::optional<Operator> matchLogical(mlir::Value carried, mlir::Value next,
                                     const ForwardSlice &slice);

/// Whether every iteration inverts a flag.
bool isToggled(mlir::Value carried, mlir::Value next,
               const ForwardSlice &slice);

/// Whether an iteration multiplies the complex number whose parts are at these
/// two positions by one that does not depend on it.
bool isComplexProduct(mlir::scf::ForOp loop,
                      llvm::ArrayRef<unsigned> positions);

/// How `comparison`, when it has the value `holds`, ranks `candidate` against
/// its other operand.
std::optional<Preference> preferenceOf(Literal comparison,
                                       mlir::Value candidate);

} // namespace tornado

#endif // TORNADO_ANALYSIS_REDUCTIONS_H
