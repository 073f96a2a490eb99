#ifndef TORNADO_DIALECT_LIBM_H
#define TORNADO_DIALECT_LIBM_H

#include "llvm/ADT/StringRef.h"

namespace tornado {

/// A function that C, OpenCL C and NVIDIA's libdevice all have under one name.
struct LibmFunction {
  llvm::StringLiteral name;
  /// The result and then the parameters: 'f' is float or double, 'i' is int.
  llvm::StringLiteral signature;

  /// Whether every library gives the same result.
  bool isExact() const;
  bool maySetErrno() const;
};

/// Looks up a name without its float suffix.
const LibmFunction *findLibmFunction(llvm::StringRef name);

} // namespace tornado

#endif // TORNADO_DIALECT_LIBM_H
