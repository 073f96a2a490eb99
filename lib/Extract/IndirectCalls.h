// A call through a pointer becomes a call of a *dispatcher*, which compares the
// pointer with each function that it could be.
//
//   p(x)   ==>   p == f ? f(x) : p == g ? g(x) : leave the loop to the host

#ifndef TORNADO_LIB_EXTRACT_INDIRECTCALLS_H
#define TORNADO_LIB_EXTRACT_INDIRECTCALLS_H

#include "Definitions.h"

#include <map>

namespace tornado::extract {

class Dispatchers {
public:
  explicit Dispatchers(Definitions &definitions) : definitions(definitions) {}

  /// It takes the pointer before the call's own arguments. Null for a direct
  /// call, and if a device could run no target.
  llvm::Function *of(llvm::CallBase &call);

  /// Returns whether it has changed any call.
  bool redirectCalls(llvm::Function &function);

private:
  void findTargets();
  bool canRun(llvm::Function &target);

  /// A function's type, and its place in a table of virtual functions or -1.
  using Kind = std::pair<llvm::FunctionType *, std::int64_t>;

  Definitions &definitions;
  std::optional<std::map<Kind, llvm::SmallVector<llvm::Function *>>> targets;
  std::map<Kind, llvm::Function *> dispatchers;
};

/// Gives a virtual call its slot, which only Clang's own code shows.
void noteSlots(llvm::Function &function);

} // namespace tornado::extract

#endif // TORNADO_LIB_EXTRACT_INDIRECTCALLS_H
