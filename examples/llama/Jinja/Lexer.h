#ifndef TORNADO_EXAMPLES_LLAMA_JINJA_LEXER_H
#define TORNADO_EXAMPLES_LLAMA_JINJA_LEXER_H

#include <string>
#include <vector>

namespace llama::jinja {

struct Lexeme {
  enum Kind {
    /// What lies between tags, and is printed.
    Text,
    String,
    Number,
    Name,
    /// An operator, a bracket, or the start or end of a tag.
    Symbol,
    End,
  };

  Kind kind;
  std::string text;
};

/// White space around tags is dropped as with Jinja's `trim_blocks` and
/// `lstrip_blocks`, for which chat templates are written. The last is End.
std::vector<Lexeme> lex(std::string_view source);

} // namespace llama::jinja

#endif // TORNADO_EXAMPLES_LLAMA_JINJA_LEXER_H
