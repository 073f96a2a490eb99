// The host's side of two loops of which the second alone uses the first one's
// results. Those then stay on the device, and a *token* stands for them.
//
//   for: s += x[i];  a = 1 / s;  for: x[i] *= a;
//     ==>   first stub, which may set the token;
//           second stub, whose kernels work out `a`;
//           or else: if (token) complete `s`;  a = 1 / s;  the second loop

#ifndef TORNADO_EXTRACT_RELAY_H
#define TORNADO_EXTRACT_RELAY_H

#include "tornado/Extract/Extract.h"

namespace tornado {

/// Moves what is computed from `variables` between two loops to just before the
/// second, and extracts that loop again with it. Nothing if the code between
/// them has effects, or if later code uses any of it. The host code keeps its
/// meaning.
std::optional<ExtractedNest>
extractWithLead(const LoopSite &first, const LoopSite &second,
                llvm::ArrayRef<llvm::AllocaInst *> variables,
                mlir::ModuleOp nests, const Sources &sources);

/// A variable, and the symbol of the function that folds the results into it.
struct Completion {
  llvm::AllocaInst *variable;
  std::string symbol;
};

/// Gives each site the token as its last input, and has the host fetch the
/// results if the second stub declines.
void passToken(LoopSite &first, LoopSite &second,
               llvm::ArrayRef<Completion> completions);

} // namespace tornado

#endif // TORNADO_EXTRACT_RELAY_H
