// The two ways to lay out a conversation: Llama 3's, and ChatML for SmolLM2.

#ifndef TORNADO_EXAMPLES_LLAMA_CHAT_H
#define TORNADO_EXAMPLES_LLAMA_CHAT_H

#include "Tokenizer.h"

namespace llama {

class Chat {
public:
  /// Empty for a model that has neither format.
  static std::optional<Chat> of(const Gguf &file, const Tokenizer &tokenizer);

  /// What comes before the first question. With no system prompt, it has the
  /// one that the model's template names, if any.
  Tokens opening(const std::optional<std::string> &systemPrompt) const;
  /// The user's message, and the header of the answer.
  Tokens question(std::string_view text) const;
  /// What follows an answer's text.
  Tokens closing() const;

private:
  explicit Chat(const Tokenizer &tokenizer) : tokenizer(&tokenizer) {}

  void appendStart(const std::string &role, std::string_view text,
                   Tokens &tokens) const;
  void appendEnd(Tokens &tokens) const;

  const Tokenizer *tokenizer;
  Token startOfHeader = 0, endOfMessage = 0;
  /// ChatML has none.
  std::optional<Token> endOfHeader;
  std::optional<std::string> defaultSystemPrompt;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_CHAT_H
