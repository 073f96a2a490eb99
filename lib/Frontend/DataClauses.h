// The statements that stand for data clauses around a loop's twin.

#ifndef TORNADO_LIB_FRONTEND_DATACLAUSES_H
#define TORNADO_LIB_FRONTEND_DATACLAUSES_H

#include "Directives.h"

namespace tornado::frontend {

class DataClauses {
public:
  DataClauses(clang::CompilerInstance &compiler, clang::SourceLocation place)
      : compiler(compiler), place(place) {}

  /// The string literal of an annotation.
  static std::string textOf(OpenMPNote kind);

  bool isScalar(llvm::StringRef name) const;

  /// True too if its type is not known yet.
  bool mayCopyBytes(llvm::StringRef name) const;

  /// Hides a variable by one with no value.
  static std::string declarePrivate(llvm::StringRef name);

  /// Hides a variable by a copy of it.
  std::string declareCopy(llvm::StringRef name) const;

  /// Tells the compiler that each thread would have its own.
  std::string noteCopy(llvm::StringRef name) const;

  /// The loop's result is combined with what the variable held before, whatever
  /// the body does with it.
  std::string startReduction(const LoopDirective::Reduction &reduction,
                             bool hasNotes) const;
  std::string finishReduction(const LoopDirective::Reduction &reduction) const;

private:
  /// Null if there is no such variable.
  clang::QualType typeOf(llvm::StringRef name) const;
  /// The start of a statement that runs if the variable is a number, or nothing
  /// if it cannot be one.
  std::optional<std::string>
  ifNumber(const LoopDirective::Reduction &reduction) const;

  clang::CompilerInstance &compiler;
  clang::SourceLocation place;
};

} // namespace tornado::frontend

#endif // TORNADO_LIB_FRONTEND_DATACLAUSES_H
