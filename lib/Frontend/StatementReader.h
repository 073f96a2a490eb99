// Takes one statement's tokens from the preprocessor, ahead of the parser. It
// knows just enough of the grammar to find where the statement ends.

#ifndef TORNADO_LIB_FRONTEND_STATEMENTREADER_H
#define TORNADO_LIB_FRONTEND_STATEMENTREADER_H

#include "clang/Lex/Preprocessor.h"

#include <map>

namespace tornado::frontend {

class StatementReader {
public:
  explicit StatementReader(clang::Preprocessor &preprocessor);

  /// Positions among the tokens.
  struct Body {
    std::size_t begin, end;
  };

  /// Whether one is reading, so that a pragma met now lies in its statement.
  static bool isReading();

  std::vector<clang::Token> tokens;
  /// By the position of the keyword of each `for`.
  std::map<std::size_t, Body> loops;
  /// A token beyond the statement, if one had to be read.
  std::optional<clang::Token> lookahead;

private:
  const clang::Token &peek();
  /// The end of the file is never taken.
  clang::tok::TokenKind take();
  bool takeIf(clang::tok::TokenKind kind);
  /// Takes tokens up to the first of a kind outside brackets, and that one.
  void takeThrough(clang::tok::TokenKind end);
  void takeCondition();
  void takeStatement();

  clang::Preprocessor &preprocessor;
  unsigned braces = 0;
};

} // namespace tornado::frontend

#endif // TORNADO_LIB_FRONTEND_STATEMENTREADER_H
