#include "Chat.h"

#include "Gguf.h"

namespace llama {

/// A ChatML template has it as a literal message.
static std::optional<std::string> systemPromptIn(std::string_view layout) {
  constexpr std::string_view header = "<|im_start|>system\n";
  const std::size_t start = layout.find(header);
  if (start == std::string_view::npos)
    return std::nullopt;
  layout.remove_prefix(start + header.size());
  const std::size_t end = layout.find("<|im_end|>");
  if (end == std::string_view::npos || layout.find_first_of("'\"{") < end)
    return std::nullopt;
  return std::string(layout.substr(0, end));
}

std::optional<Chat> Chat::of(const Gguf &file, const Tokenizer &tokenizer) {
  const auto layout = file.get<Gguf::Text>("tokenizer.chat_template", "");
  const bool isChatMl = layout.find("<|im_start|>") != std::string_view::npos ||
                        !tokenizer.control("<|start_header_id|>");
  const auto start =
      tokenizer.control(isChatMl ? "<|im_start|>" : "<|start_header_id|>");
  const auto end = tokenizer.control(isChatMl ? "<|im_end|>" : "<|eot_id|>");
  Chat chat(tokenizer);
  if (isChatMl)
    chat.defaultSystemPrompt = systemPromptIn(layout);
  else
    chat.endOfHeader = tokenizer.control("<|end_header_id|>");
  if (!start || !end || (!isChatMl && !chat.endOfHeader))
    return std::nullopt;
  chat.startOfHeader = *start;
  chat.endOfMessage = *end;
  return chat;
}

void Chat::appendStart(const std::string &role, std::string_view text,
                       Tokens &tokens) const {
  tokens.push_back(startOfHeader);
  if (!endOfHeader)
    return tokenizer->append(role + "\n" + std::string(text), tokens);
  tokenizer->append(role, tokens);
  tokens.push_back(*endOfHeader);
  constexpr const char *blanks = " \t\n\r\f\v";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  tokenizer->append("\n\n" + std::string(text), tokens);
}

void Chat::appendEnd(Tokens &tokens) const {
  tokens.push_back(endOfMessage);
  if (!endOfHeader)
    tokenizer->append("\n", tokens);
}

Tokens Chat::opening(const std::optional<std::string> &systemPrompt) const {
  Tokens tokens = tokenizer->encodeRaw("");
  if (const auto &text = systemPrompt ? systemPrompt : defaultSystemPrompt) {
    appendStart("system", *text, tokens);
    appendEnd(tokens);
  }
  return tokens;
}

Tokens Chat::question(std::string_view text) const {
  Tokens tokens;
  appendStart("user", text, tokens);
  appendEnd(tokens);
  appendStart("assistant", "", tokens);
  return tokens;
}

Tokens Chat::closing() const {
  Tokens tokens;
  appendEnd(tokens);
  return tokens;
}

} // namespace llama
