// Changes to host code that every file gets, whether or not it has a loop.

#ifndef TORNADO_HOST_HOST_H
#define TORNADO_HOST_HOST_H

#include "llvm/IR/Module.h"

namespace tornado {

/// Sets `tornado_watched` during each call after which the caller tests the
/// floating-point flags or, if maths functions set it, `errno`. Defines
/// `tornado_errno_helper` if another file's code may do so through this one.
void watchStatus(llvm::Module &module, bool mathsSetsErrno);

/// Makes the linker keep this file's copies of the inline functions that
/// launch.
void preferLaunchingCopies(llvm::Module &module);

} // namespace tornado

#endif // TORNADO_HOST_HOST_H
