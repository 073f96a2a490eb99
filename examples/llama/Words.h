// Cuts ordinary text into tokens, by byte-level BPE or as SentencePiece does.

#ifndef TORNADO_EXAMPLES_LLAMA_WORDS_H
#define TORNADO_EXAMPLES_LLAMA_WORDS_H

#include "Model.h"
#include "Pattern.h"

#include <array>
#include <optional>
#include <string>
#include <unordered_map>

namespace llama {

using Tokens = std::vector<Token>;

class Words {
public:
  /// Throws a message unless the file's kind of tokenizer is supported.
  explicit Words(const Gguf &file);

  /// Each takes a token as the file spells it, and returns its bytes.
  std::string addOrdinary(Token token, std::string_view spelling);
  std::string addByte(Token token, std::string_view spelling);
  /// Reads which tokens join first, once all are added.
  void readRanks(const Gguf &file, std::size_t vocabulary);

  void encode(std::string_view text, Tokens &tokens) const;

  const bool isSentencePiece;
  /// A word that is a token is taken whole, even if no merges lead to it.
  bool prefersWholeWords = false;

private:
  void appendPieces(std::string_view text, std::size_t pattern,
                    Tokens &tokens) const;
  void appendWord(std::string_view word, Tokens &tokens) const;
  /// The lowest joins first. Empty if the two parts of the text never do.
  std::optional<double> rankOf(std::string_view both, std::size_t middle) const;
  std::optional<Token> find(std::string_view text) const;

  /// Each splits the pieces that the one before gave.
  std::vector<Pattern> patterns;
  std::unordered_map<std::string, Token> ordinary;
  /// For text that no ordinary token has.
  std::array<std::optional<Token>, 256> bytes;
  /// BPE ranks pairs of tokens, and SentencePiece scores what they make.
  std::unordered_map<std::uint64_t, std::size_t> ranks;
  std::vector<double> scores;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_WORDS_H
