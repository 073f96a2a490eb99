// Lays a conversation out as the model expects it, by the model's own template.

#ifndef TORNADO_EXAMPLES_LLAMA_CHAT_H
#define TORNADO_EXAMPLES_LLAMA_CHAT_H

#include "Jinja/Parser.h"
#include "Tokenizer.h"

#include <ctime>

namespace llama {

class Chat {
public:
  /// A file with no template gets Llama 3's format, ChatML or Mistral's, if it
  /// has the tokens for one. Throws a message unless the template can be
  /// followed.
  Chat(const Gguf &file, const Tokenizer &tokenizer,
       const std::optional<std::string> &systemPrompt);

  /// The conversation so far, the question, and the header of its answer.
  Tokens ask(std::string_view question) const;
  /// Both must be UTF-8.
  void remember(std::string_view question, std::string_view answer);
  /// Keeps only the system prompt.
  void clear() { history = opening; }

private:
  jinja::Value message(const char *role, std::string_view text) const;
  std::string layOut(jinja::List messages, std::string_view question) const;

  const Tokenizer &tokenizer;
  jinja::Node layout;
  jinja::List opening, history;
  /// A date in the text stays the same for the whole conversation.
  std::time_t start = std::time(nullptr);
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_CHAT_H
