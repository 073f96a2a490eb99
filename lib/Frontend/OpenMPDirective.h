// Reads an OpenMP directive from its tokens, before Clang's parser sees it.

#ifndef TORNADO_LIB_FRONTEND_OPENMPDIRECTIVE_H
#define TORNADO_LIB_FRONTEND_OPENMPDIRECTIVE_H

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"

namespace tornado::frontend {

struct OpenMPDirective {
  OpenMPDirective(clang::SourceLocation place,
                  llvm::ArrayRef<clang::Token> tokens,
                  clang::Preprocessor &preprocessor);

  clang::SourceLocation place;
  /// Those after the word `omp`.
  std::vector<clang::Token> tokens;
  /// Whether it shares out a loop among threads.
  bool isLoop = false;
  /// Why that loop has to be left to OpenMP. Empty if it need not be.
  std::string obstacle;
  bool isSimd = false;
  /// The program knows some iterations that one thread will run in order.
  bool mayCarry = false;
  unsigned collapse = 1;
  /// The operand of `num_threads`, unless that is a number above 1.
  std::vector<clang::Token> threads;
  std::vector<std::string> privates, firstPrivates;
  /// Variables that keep the value that the sequential loop leaves in them.
  std::vector<std::string> lastPrivates;
  bool hasConditionalLast = false;

  struct Reduction {
    std::string operation, variable;
    bool isSection;
  };
  std::vector<Reduction> reductions;

private:
  void readClause(llvm::StringRef name, llvm::ArrayRef<clang::Token> operand);
  bool readReductions(llvm::ArrayRef<clang::Token> operand);
  std::string spell(llvm::ArrayRef<clang::Token> tokens) const;

  clang::Preprocessor &preprocessor;
};

/// Reads the loop that comes next, and puts it back beside a twin that has the
/// attribute `tornado::openmp`.
void rewriteOpenMPLoop(clang::CompilerInstance &compiler,
                       OpenMPDirective directive);

void warnOfOpenMPLoop(clang::CompilerInstance &compiler,
                      clang::SourceLocation place, llvm::StringRef cause);

} // namespace tornado::frontend

#endif // TORNADO_LIB_FRONTEND_OPENMPDIRECTIVE_H
