#ifndef TORNADO_SUPPORT_NAMES_H
#define TORNADO_SUPPORT_NAMES_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

namespace tornado {

inline bool startsWithAny(llvm::StringRef name,
                          std::initializer_list<llvm::StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](llvm::StringRef prefix) {
    return name.starts_with(prefix);
  });
}

} // namespace tornado

#endif // TORNADO_SUPPORT_NAMES_H
