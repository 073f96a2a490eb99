#ifndef TORNADO_RUNTIME_SUPPORT_SHAREDLIBRARY_H
#define TORNADO_RUNTIME_SUPPORT_SHAREDLIBRARY_H

#include "Support/Failure.h"

#include <dlfcn.h>

namespace tornado {

/// A driver's library. It is never closed: drivers keep threads running.
class SharedLibrary {
public:
  /// Throws Failure, ending in `advice`, when the library cannot be loaded.
  SharedLibrary(const char *file, const char *advice)
      : file(file), handle(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
    if (!handle)
      throw Failure(concat(file, " cannot be loaded; ", advice));
  }

  bool has(const char *symbol) const { return dlsym(handle, symbol); }

  template <typename Function>
  void bind(Function *&function, const char *symbol) const {
    function = reinterpret_cast<Function *>(dlsym(handle, symbol));
    if (!function)
      throw Failure(concat(file, " lacks ", symbol, "; update the driver"));
  }

private:
  const char *file;
  void *handle;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_SHAREDLIBRARY_H
