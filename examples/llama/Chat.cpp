#include "Chat.h"

#include "Gguf.h"
#include "Jinja/Renderer.h"

namespace llama {

static std::string templateOf(const Gguf &file, const Tokenizer &tokenizer) {
  if (const auto own = file.get<Gguf::Text>("tokenizer.chat_template", "");
      !own.empty())
    return std::string(own);
  if (tokenizer.control("<|start_header_id|>") &&
      tokenizer.control("<|end_header_id|>") && tokenizer.control("<|eot_id|>"))
    return "{% for each in messages %}<|start_header_id|>{{ each.role }}"
           "<|end_header_id|>\n\n{{ each.content | trim }}<|eot_id|>"
           "{% endfor %}<|start_header_id|>assistant<|end_header_id|>"
           "{{ '\n\n' }}";
  if (tokenizer.control("<|im_start|>") && tokenizer.control("<|im_end|>"))
    return "{% for each in messages %}<|im_start|>{{ each.role }}\n"
           "{{ each.content }}<|im_end|>\n"
           "{% endfor %}<|im_start|>assistant{{ '\n' }}";
  // Mistral's first vocabulary has no token for it, and spaces around it.
  if (const bool hasToken = tokenizer.control("[INST]").has_value();
      hasToken || file.get<Gguf::Text>("general.name", "").find("istral") !=
                      Gguf::Text::npos)
    return std::string("{% set s = '") + (hasToken ? "" : " ") +
           "' %}{% for each in messages if each.role != 'system' %}"
           "{% if each.role == 'user' %}[INST]{{ s }}"
           "{{ messages[0].content + '\n\n' if loop.first and "
           "messages[0].role == 'system' }}{{ each.content + s }}[/INST]"
           "{% else %}{{ s + each.content }}</s>{% endif %}"
           "{% endfor %}";
  fail("the model has no chat template, and no sign of Llama 3's format, "
       "Mistral's or ChatML; use --raw");
}

[[noreturn]] static void refuseTemplate(const char *cause) {
  fail("cannot follow the model's chat template: ", cause,
       "; lay the prompt out yourself, and use --raw");
}

Chat::Chat(const Gguf &file, const Tokenizer &tokenizer,
           const std::optional<std::string> &systemPrompt)
    : tokenizer(tokenizer) {
  const std::string source = templateOf(file, tokenizer);
  try {
    layout = jinja::parse(source);
  } catch (const std::runtime_error &error) {
    refuseTemplate(error.what());
  }
  if (systemPrompt) {
    opening.push_back(message("system", *systemPrompt));
    if (layOut({message("system", "a")}, "a") ==
        layOut({message("system", "b")}, "a"))
      fail("the model's chat template has no place for --system-prompt");
  }
  if (layOut(opening, "a") == layOut(opening, "b"))
    refuseTemplate("it leaves the question out");
  clear();
}

jinja::Value Chat::message(const char *role, std::string_view text) const {
  return jinja::Dict{{"role", role}, {"content", tokenizer.protect(text)}};
}

std::string Chat::layOut(jinja::List messages, std::string_view question) const
    try {
  messages.push_back(message("user", question));
  jinja::Dict variables{{"messages", std::move(messages)},
                        {"add_generation_prompt", true},
                        {"tools", jinja::None()},
                        {"documents", jinja::None()}};
  for (const auto &[name, token] : tokenizer.named)
    variables.emplace_back(name, tokenizer.textOf(token));
  return jinja::render(layout, std::move(variables), start);
} catch (const std::runtime_error &error) {
  refuseTemplate(error.what());
}

Tokens Chat::ask(std::string_view question) const {
  return tokenizer.encodeProtected(layOut(history, question));
}

void Chat::remember(std::string_view question, std::string_view answer) {
  history.push_back(message("user", question));
  history.push_back(message("assistant", answer));
}

} // namespace llama
