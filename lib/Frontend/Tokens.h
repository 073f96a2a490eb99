// Reads and writes the tokens of pragmas, before Clang's parser sees them.

#ifndef TORNADO_LIB_FRONTEND_TOKENS_H
#define TORNADO_LIB_FRONTEND_TOKENS_H

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"

namespace tornado::frontend {

using Tokens = llvm::ArrayRef<clang::Token>;

/// Empty unless the token is an identifier or a keyword.
llvm::StringRef wordOf(const clang::Token &token);

/// Drops the first token if it is that word.
bool consume(Tokens &tokens, llvm::StringRef word);

/// What stands before the first token of a kind outside brackets, or all.
Tokens before(Tokens tokens, clang::tok::TokenKind kind);
/// What stands after that, or nothing.
Tokens after(Tokens tokens, clang::tok::TokenKind kind);

/// The items of a list with commas.
llvm::SmallVector<Tokens> itemsOf(Tokens list);

struct Clause {
  llvm::StringRef name;
  Tokens operand, whole;

  /// The word before a colon at the start of the operand, if there is one.
  llvm::StringRef modifier() const;
  /// The operand without that.
  Tokens list() const;
};

llvm::SmallVector<Clause> readClauses(Tokens tokens);

/// Collects what is to stand in the place of a pragma.
class TokenWriter {
public:
  TokenWriter(clang::CompilerInstance &compiler, clang::SourceLocation place)
      : compiler(compiler), place(place) {}

  void add(Tokens tokens) { llvm::append_range(output, tokens); }
  /// The text counts as a system header, so no warning is about it.
  void addText(const llvm::Twine &text);
  /// Adds `#pragma omp` with these words and clauses.
  void addOpenMP(const llvm::Twine &words, Tokens clauses = {});

  std::string spell(Tokens tokens) const;
  void warn(const llvm::Twine &text) const;

  /// Makes these the next tokens. Their macros have been expanded already.
  void finish();

  clang::CompilerInstance &compiler;
  const clang::SourceLocation place;
  std::vector<clang::Token> output;
};

} // namespace tornado::frontend

#endif // TORNADO_LIB_FRONTEND_TOKENS_H
