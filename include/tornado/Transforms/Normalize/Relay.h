// Lets a loop's results stay on the device for the next loop. The first stub
// then gets the results of no iterations, which leave its variables alone. The
// second repeats the code that folds the results in, and its kernels run that.

#ifndef TORNADO_TRANSFORMS_NORMALIZE_RELAY_H
#define TORNADO_TRANSFORMS_NORMALIZE_RELAY_H

#include "tornado/Dialect/Tornado.h"

namespace tornado {

/// The code after a nest that folds results into a variable.
struct Fold {
  /// The parameter with the variable's address.
  unsigned parameter;
  HostStoreOp store;
};

/// Empty unless each result only goes into a variable, with no other input, and
/// the host has no other reason to wait for the loop.
llvm::SmallVector<Fold> findFolds(mlir::func::FuncOp function);

/// Has a function take a token, and complete each of `variables`, which are its
/// parameters, by the fold of that number. False, with the function spoilt, if
/// the host would need those values, or a device might compute them otherwise.
bool takeRelayed(mlir::func::FuncOp function, llvm::ArrayRef<Fold> folds,
                 llvm::ArrayRef<unsigned> variables);

/// Has a function take the address of the token, which its stub may set.
void offerRelay(mlir::func::FuncOp function);

/// A function, in no module, from a variable and a token to the whole value.
mlir::OwningOpRef<mlir::func::FuncOp> buildCompletion(Fold fold);

} // namespace tornado

#endif // TORNADO_TRANSFORMS_NORMALIZE_RELAY_H
