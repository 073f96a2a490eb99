#ifndef TORNADO_SUPPORT_SOURCEPATH_H
#define TORNADO_SUPPORT_SOURCEPATH_H

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Path.h"

namespace tornado {

/// The file of a location, as it was named. Clang splits an absolute path where
/// it departs from the working directory.
inline std::string sourcePath(const llvm::DILocation &location) {
  llvm::SmallString<128> file = location.getFilename();
  const llvm::DICompileUnit *unit =
      location.getScope()->getSubprogram()->getUnit();
  if (unit && location.getDirectory() != unit->getDirectory())
    llvm::sys::path::make_absolute(location.getDirectory(), file);
  return file.str().str();
}

/// Whether a file is one of the system's headers.
inline bool isSystemPath(llvm::StringRef path) {
  return path.starts_with("/usr/") && path.contains("/include/");
}

} // namespace tornado

#endif // TORNADO_SUPPORT_SOURCEPATH_H
