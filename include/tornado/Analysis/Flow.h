// How values flow through structured control flow.

#ifndef TORNADO_ANALYSIS_FLOW_H
#define TORNADO_ANALYSIS_FLOW_H

#include "tornado/Dialect/Tornado.h"

#include "llvm/ADT/SetVector.h"

namespace tornado {

using ValueSet = llvm::SetVector<mlir::Value>;

/// A select or a result of an `scf.if`.
struct Choice {
  mlir::Value condition;
  mlir::Value onTrue;
  mlir::Value onFalse;
};

std::optional<Choice> asChoice(mlir::Value value);

/// The values of which a choice or a loop-carried value is always one. Empty
/// for a computed value.
llvm::SmallVector<mlir::Value, 2> mergedFrom(mlir::Value value);

/// The reverse: the values that a use passes its operand on to unchanged.
llvm::SmallVector<mlir::Value, 2> mergedInto(mlir::OpOperand &use);

/// Whether a value is undefined whichever way its choices go.
bool isUndefined(mlir::Value value);

/// The condition or trip count that decides what an operation's regions do.
mlir::Value controlOf(mlir::Operation *op);

/// A condition and the value that it is known to have.
struct Literal {
  mlir::Value condition;
  bool holds;
  bool operator==(const Literal &) const = default;
};

/// Adds all that follows from a literal through and, or and not.
void addImplied(Literal literal, llvm::SmallVectorImpl<Literal> &literals);

/// Everything inside `scope` whose value may depend on `source`, through data
/// or control. The scope's own terminator passes nothing on.
struct ForwardSlice {
  ForwardSlice(mlir::Value source, mlir::Operation *scope);

  ValueSet values;
  /// The operations that use such a value, or run under a condition that does.
  llvm::SetVector<mlir::Operation *> operations;
};

/// Everything inside `scope` that the values may depend on, other than through
/// memory. It includes the counters and the conditions that choose values.
ValueSet backwardSlice(mlir::ValueRange values, mlir::Operation *scope);

/// Whether an operation changes anything by itself, ignoring its regions.
bool hasOwnEffect(mlir::Operation *op);

/// Whether it, or anything in its regions, does.
bool hasEffect(mlir::Operation *op);

/// Whether an operation is, or holds, one of these.
template <typename... Ops>
bool holds(mlir::Operation *op) {
  return op
      ->walk([](mlir::Operation *part) {
        return mlir::isa<Ops...>(part) ? mlir::WalkResult::interrupt()
                                       : mlir::WalkResult::advance();
      })
      .wasInterrupted();
}

unsigned countOperations(mlir::Operation *op);

/// Whether `first` can run before `second` within one iteration of `scope`.
bool mayPrecede(mlir::Operation *first, mlir::Operation *second,
                mlir::Operation *scope);

/// The operator if `values` is a chain that starts at `source` and applies just
/// one operator, between conversions and merges that do not depend on it.
/// `isEnd` says which uses may take a value out of the chain. No conversion may
/// go below `bits`.
std::optional<Operator>
chainOperator(mlir::Value source, const ValueSet &values, unsigned bits,
              llvm::function_ref<bool(mlir::OpOperand &)> isEnd);

} // namespace tornado

#endif // TORNADO_ANALYSIS_FLOW_H
