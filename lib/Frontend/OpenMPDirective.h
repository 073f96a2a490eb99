// Reads an OpenMP directive from its tokens, before Clang's parser sees it.

#ifndef TORNADO_LIB_FRONTEND_OPENMPDIRECTIVE_H
#define TORNADO_LIB_FRONTEND_OPENMPDIRECTIVE_H

#include "clang/Lex/Preprocessor.h"

namespace tornado::frontend {

struct OpenMPDirective {
  /// `tokens` follow the word `omp`.
  OpenMPDirective(llvm::ArrayRef<clang::Token> tokens,
                  clang::Preprocessor &preprocessor);

  /// Whether it shares out a loop among threads.
  bool isLoop = false;
  /// Why that loop has to be left to OpenMP. Empty if it need not be.
  std::string obstacle;
  unsigned collapse = 1;
  std::vector<std::string> privates, firstPrivates;
  /// Variables that keep the value that the sequential loop leaves in them.
  std::vector<std::string> lastPrivates;
  /// Expressions, such as a chunk size, that mean nothing on a device.
  std::vector<std::string> unused;

private:
  void readClause(llvm::StringRef name, llvm::ArrayRef<clang::Token> operand);
  std::string spell(llvm::ArrayRef<clang::Token> tokens) const;

  clang::Preprocessor &preprocessor;
};

} // namespace tornado::frontend

#endif // TORNADO_LIB_FRONTEND_OPENMPDIRECTIVE_H
