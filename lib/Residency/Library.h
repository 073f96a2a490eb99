// The functions of the C library that touch only what their arguments show.

#ifndef TORNADO_LIB_RESIDENCY_LIBRARY_H
#define TORNADO_LIB_RESIDENCY_LIBRARY_H

#include "Effects.h"

namespace tornado::residency {

struct LibraryCall {
  llvm::SmallVector<Touch, 2> touches;
  /// Its FILE, unless it has none or that is stdout or stderr.
  llvm::Value *stream = nullptr;
};

/// Nothing for another function, or where the arguments leave a doubt.
std::optional<LibraryCall> describeLibraryCall(const llvm::CallBase &call);

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_LIBRARY_H
