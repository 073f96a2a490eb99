// The byte-level BPE tokenizer that a GGUF file stores.

#ifndef TORNADO_EXAMPLES_LLAMA_TOKENIZER_H
#define TORNADO_EXAMPLES_LLAMA_TOKENIZER_H

#include "Model.h"
#include "Pattern.h"

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

namespace llama {

using Tokens = std::vector<Token>;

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

private:
  struct Merge {
    std::size_t rank;
    Token result;
  };

  void readPatterns(const Gguf &file);
  void readTokens(const Gguf &file, std::size_t vocabulary);
  void readMerges(const Gguf &file);
  void readSpecialTokens(const Gguf &file);
  /// The longest of `added` with which the text starts.
  std::optional<Token> addedAt(std::string_view text) const;
  Tokens encode(std::string_view text, bool isProtected) const;
  void appendPieces(std::string_view text, std::size_t pattern,
                    Tokens &tokens) const;
  void appendWord(std::string_view word, Tokens &tokens) const;

  std::optional<Token> start, end;
  /// Each splits the pieces that the one before gave.
  std::vector<Pattern> patterns;
  /// A word that is a token is taken whole, even if no merges lead to it.
  bool prefersWholeWords = false;
  std::vector<std::string> texts;
  std::vector<bool> controls;
  /// Tokens that are found in text before it is split, the longest first.
  Tokens added;
  std::unordered_map<std::string, Token> ordinary;
  std::unordered_map<std::uint64_t, Merge> merges;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_TOKENIZER_H
