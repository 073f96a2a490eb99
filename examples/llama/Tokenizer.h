// The tokenizer that a GGUF file stores. It finds the control tokens in a text,
// and leaves the rest to Words.

#ifndef TORNADO_EXAMPLES_LLAMA_TOKENIZER_H
#define TORNADO_EXAMPLES_LLAMA_TOKENIZER_H

#include "Words.h"

#include <map>

namespace llama {

class Tokenizer {
public:
  /// Throws a message unless it has a token for each of the model's.
  Tokenizer(const Gguf &file, std::size_t vocabulary);

  /// Text that spells a control token is that token. The result starts and ends
  /// with the tokens that the model adds to every text, if any.
  Tokens encodeRaw(std::string_view text) const;

  /// A form of a user's text in which nothing spells a control token.
  std::string protect(std::string_view text) const;
  /// For a conversation that is laid out around such texts. It gets the model's
  /// start token too.
  Tokens encodeProtected(std::string_view text) const;

  std::optional<Token> control(std::string_view name) const;
  bool isControl(Token token) const { return controls[token]; }
  /// It may end inside a UTF-8 sequence.
  const std::string &textOf(Token token) const { return texts[token]; }

  /// By the names that a chat template uses, such as bos_token.
  std::map<std::string, Token> named;
  /// Those that end an answer.
  Tokens stops;
  /// The one that starts every text, if any.
  std::optional<Token> start;
  /// Each stretch of ordinary text gets a space before it.
  bool addsSpace = false;

private:
  void readTokens(const Gguf &file, std::size_t vocabulary);
  void readSpecialTokens(const Gguf &file);
  /// The longest of `added` with which a text starts, which is not empty.
  std::optional<Token> addedAt(std::string_view text) const;
  Tokens encode(std::string_view text, bool isProtected) const;

  Words words;
  std::optional<Token> end;
  std::vector<std::string> texts;
  std::vector<bool> controls;
  /// Tokens that are found in text before it is split: by their first byte, and
  /// the longest first.
  std::array<Tokens, 256> added;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_TOKENIZER_H
