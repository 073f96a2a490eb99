#include "Conversation.h"
#include "Failure.h"

#include <iostream>

#include <unistd.h>

namespace llama {

void converse(Chat &chat, Answerer &answerer, std::size_t context) {
  const bool isTerminal = isatty(STDIN_FILENO);
  if (isTerminal)
    std::cerr << "/clear starts again, and /exit or Ctrl-D ends.\n";
  for (std::string line;
       std::cerr << (isTerminal ? "> " : ""), std::getline(std::cin, line);) {
    if (line.starts_with("\xEF\xBB\xBF"))
      line.erase(0, 3);
    if (line.ends_with('\r'))
      line.pop_back();
    if (line == "/exit")
      return;
    if (line == "/clear")
      chat.clear();
    if (line == "/clear" || line.empty())
      continue;
    Tokens prompt;
    try {
      prompt = chat.ask(line);
      if (prompt.size() > context)
        fail("the conversation would have ", prompt.size(),
             " tokens, but the context holds ", context,
             "; ask for less, or start again with /clear");
    } catch (const std::runtime_error &error) {
      std::cerr << "llama-tornado: error: " << error.what() << '\n';
      continue;
    }
    chat.remember(line, answerer.answer(prompt));
  }
}

} // namespace llama
