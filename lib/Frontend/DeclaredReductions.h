// The reductions whose operations a program declares.

#ifndef TORNADO_LIB_FRONTEND_DECLAREDREDUCTIONS_H
#define TORNADO_LIB_FRONTEND_DECLAREDREDUCTIONS_H

#include "Directives.h"

namespace tornado::frontend {

class DeclaredReductions {
public:
  /// Writes the loop, with text before and after its body.
  using AddLoop = llvm::function_ref<void(
      bool isMarked, const llvm::Twine &opening, const llvm::Twine &closing)>;

  /// Those of array sections are left to the compiler's inference.
  explicit DeclaredReductions(const LoopDirective &directive);

  bool empty() const { return reductions.empty(); }

  void write(TokenWriter &writer, Tokens header, AddLoop addLoop) const;

private:
  /// The text for each reduction, with its variable for `{0}`.
  std::string forEach(const std::string &format) const;
  /// Runs a statement once, as a reduction of `target`.
  void addOnce(TokenWriter &writer, const LoopDirective::Reduction &reduction,
               const llvm::Twine &target, const llvm::Twine &statement) const;
  void addTree(TokenWriter &writer) const;

  llvm::SmallVector<LoopDirective::Reduction, 1> reductions;
};

} // namespace tornado::frontend

#endif // TORNADO_LIB_FRONTEND_DECLAREDREDUCTIONS_H
