// The objects and archives of a link that were built with --whole-program.

#ifndef TORNADO_TOOLS_TORNADO_LINK_INPUTS_H
#define TORNADO_TOOLS_TORNADO_LINK_INPUTS_H

#include "llvm/Object/Binary.h"

namespace tornado {

/// See WholeProgram.h. Both are empty for any other object.
struct Member {
  llvm::MemoryBufferRef contents;
  llvm::StringRef code, options;
};

struct Input {
  llvm::object::OwningBinary<llvm::object::Binary> file;
  /// The words of the command that name it.
  std::vector<std::size_t> places;
  /// An object is its own.
  std::vector<Member> members;
};

/// Objects come before archives, as their definitions do. What cannot be read
/// is left for the linker to report.
std::vector<Input> findInputs(llvm::ArrayRef<llvm::StringRef> words);

} // namespace tornado

#endif // TORNADO_TOOLS_TORNADO_LINK_INPUTS_H
