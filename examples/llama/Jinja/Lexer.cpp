#include "Lexer.h"

#include "Value.h"

#include <algorithm>

namespace llama::jinja {
namespace {

std::string withUnixNewlines(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at)
    if (!text.substr(at).starts_with("\r\n"))
      result += text[at] == '\r' ? '\n' : text[at];
  return result;
}

bool isInName(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_';
}

class Lexer {
public:
  explicit Lexer(std::string_view source) : rest(source) {}

  std::vector<Lexeme> run() {
    for (readText(); !rest.empty(); readText()) {
      if (skip("{#"))
        skipComment();
      else
        readTag();
    }
    lexemes.push_back({Lexeme::End, "the end"});
    return std::move(lexemes);
  }

private:
  bool skip(std::string_view start) {
    const bool isThere = rest.starts_with(start);
    rest.remove_prefix(isThere ? start.size() : 0);
    return isThere;
  }

  std::string_view take(std::size_t size) {
    if (size > rest.size())
      fail("it ends inside a tag");
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  }

  void readText() {
    std::size_t size = 0;
    while (size < rest.size() && rest.substr(size, 2) != "{{" &&
           rest.substr(size, 2) != "{%" && rest.substr(size, 2) != "{#")
      ++size;
    std::string_view text = take(size);
    const std::string_view tag = rest.substr(0, 3);
    const std::size_t line = text.rfind('\n') + 1;
    if (tag.ends_with('-'))
      text = stripEnd(text);
    else if (!tag.empty() && !tag.starts_with("{{") && !tag.ends_with('+') &&
             (line > 0 || startsLine) && stripEnd(text.substr(line)).empty())
      text = text.substr(0, line);
    if (!text.empty())
      lexemes.push_back({Lexeme::Text, std::string(text)});
  }

  /// `sign` is the character before the tag's closing symbol.
  void skipSpaceAfterTag(char sign, bool isBlock) {
    if (sign == '-')
      rest = stripStart(rest);
    startsLine = isBlock && sign != '+' && skip("\n");
  }

  void skipComment() {
    const std::string_view comment = take(rest.find("#}"));
    skip("#}");
    skipSpaceAfterTag(comment.empty() ? ' ' : comment.back(), /*isBlock=*/true);
  }

  void readTag() {
    const bool isBlock = rest.starts_with("{%");
    const std::string close = isBlock ? "%}" : "}}";
    lexemes.push_back({Lexeme::Symbol, std::string(take(2))});
    if (!skip("-"))
      skip("+");
    for (int braces = 0;;) {
      rest = stripStart(rest);
      const char sign = rest.empty() ? ' ' : rest.front();
      if (braces == 0 &&
          (skip(close) || skip("-" + close) || (isBlock && skip("+%}")))) {
        lexemes.push_back({Lexeme::Symbol, close});
        return skipSpaceAfterTag(sign, isBlock);
      }
      braces += (sign == '{') - (sign == '}');
      lexemes.push_back(readLexeme());
    }
  }

  Lexeme readLexeme() {
    if (rest.starts_with('\'') || rest.starts_with('"'))
      return {Lexeme::String, readString()};
    if (const std::size_t size =
            std::ranges::find_if_not(rest, isInName) - rest.begin())
      return {std::isdigit(rest.front()) ? Lexeme::Number : Lexeme::Name,
              std::string(take(size))};
    for (const char *symbol : {"==", "!=", "<=", ">=", "//", "**"})
      if (skip(symbol))
        return {Lexeme::Symbol, symbol};
    return {Lexeme::Symbol, std::string(take(1))};
  }

  std::string readString() {
    constexpr std::string_view escapes = "nrt\\'\"", meanings = "\n\r\t\\'\"";
    std::string text;
    for (const std::string_view quote = take(1); !skip(quote);) {
      if (!skip("\\")) {
        text += take(1);
        continue;
      }
      const std::string_view escape = take(1);
      if (escapes.find(escape) != escapes.npos)
        text += meanings[escapes.find(escape)];
      else if (escape != "\n")
        fail("the escape ", inQuotes("\\" + std::string(escape)),
             " is not supported");
    }
    return text;
  }

  std::string_view rest;
  /// Whether the text that comes next is at the start of a line.
  bool startsLine = true;
  std::vector<Lexeme> lexemes;
};

} // namespace

std::vector<Lexeme> lex(std::string_view source) {
  std::string text = withUnixNewlines(source);
  if (text.ends_with('\n'))
    text.pop_back();
  return Lexer(text).run();
}

} // namespace llama::jinja
