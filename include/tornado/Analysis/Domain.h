// The iterations in which an operation runs, as constraints on the counters.

#ifndef TORNADO_ANALYSIS_DOMAIN_H
#define TORNADO_ANALYSIS_DOMAIN_H

#include "tornado/Analysis/Flow.h"
#include "tornado/Analysis/Polyhedron.h"

#include "mlir/IR/IRMapping.h"

namespace tornado {

/// Added to a counter's number, it gives that counter in a second iteration.
inline constexpr unsigned secondIteration = 1U << 16;

/// The form in a second iteration, which has only the `shared` counters in
/// common with the first.
LinearForm inSecondIteration(const LinearForm &form,
                             llvm::function_ref<bool(unsigned)> shared = {});

class Domain {
public:
  explicit Domain(mlir::Operation *scope,
                  Linearizer::Mode mode = Linearizer::Mode::Plain);

  /// Equal to the value, taken as signed. An optimistic domain adds what that
  /// rests on to `assumed`.
  std::optional<LinearForm> formOf(mlir::Value value);
  /// The value must be a counter.
  unsigned numberOf(mlir::Value counter) const;
  LinearForm counter(mlir::Value value) const {
    return {0, {{numberOf(value), 1}}};
  }

  /// Whatever is below a trip count, and not negative, is below these.
  struct Limits {
    llvm::SmallVector<LinearForm, 1> forms;
    /// The reverse holds too.
    bool areExact = true;
  };
  Limits limitsOf(mlir::Value count);

  /// Empty unless they hold exactly when the literal does. `at` is a place
  /// where it is tested.
  std::optional<Constraints> constraintsOf(Literal literal,
                                           mlir::Operation *at);

  /// What the loops and branches around an operation say.
  const Constraints &constraintsAt(mlir::Operation *op);
  /// Whether the form is never negative where the operation runs.
  bool proves(const LinearForm &form, mlir::Operation *at);

  /// Whether the host can compute bounds of a form.
  bool isBounded(const LinearForm &form);
  mlir::Value greatest(Builder &host, LinearForm form);
  mlir::Value least(Builder &host, const LinearForm &form);

  /// Computes a form, with the counters that `mapping` gives. Equal forms get
  /// equal operations, and the constant is added last.
  mlir::Value materialize(Builder &builder, const LinearForm &form,
                          const mlir::IRMapping &mapping = {}) const;

  /// Makes a variant assume what the forms so far rest on.
  void commit(VariantOp variant);

  mlir::Operation *scope;
  Linearizer linearizer;

private:
  llvm::SmallVector<LinearForm, 1> affineLimitsOf(unsigned counter);
  bool isNatural(const LinearForm &form) const;
  bool takeAsNatural(const LinearForm &form);
  /// Forms that a value never exceeds, or is never below.
  llvm::SmallVector<LinearForm, 1> boundsOf(mlir::Value value, bool areUpper);
  Constraints constraintsOfLoops(mlir::Operation *op);

  llvm::SmallVector<NoWrap, 0> assumed;
  std::map<mlir::Block *, Constraints> known;
};

/// Adds an assumption to a variant, unless it always holds.
void assume(VariantOp variant, mlir::Value condition, const llvm::Twine &text);

} // namespace tornado

#endif // TORNADO_ANALYSIS_DOMAIN_H
