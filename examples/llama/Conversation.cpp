#include "Conversation.h"
#include "Failure.h"

#include <iostream>

#include <unistd.h>

namespace llama {

void converse(const Options &options, const Chat &chat, Engine &engine,
              Answerer &answerer, Tokens pending) {
  const bool isTerminal = isatty(STDIN_FILENO);
  if (isTerminal)
    std::cerr << "/clear starts again, and /exit or Ctrl-D ends.\n";
  for (std::string line;
       std::cerr << (isTerminal ? "> " : ""), std::getline(std::cin, line);) {
    if (line.ends_with('\r'))
      line.pop_back();
    if (line == "/exit")
      return;
    if (line == "/clear") {
      engine.clear();
      pending = chat.opening(options.systemPrompt);
    }
    if (line == "/clear" || line.empty())
      continue;
    Tokens prompt;
    try {
      prompt = pending + chat.question(line);
      if (prompt.size() > engine.room())
        fail("that takes ", prompt.size(), " tokens, and the context has ",
             engine.room(), " left; ask for less, or start again with /clear");
    } catch (const std::runtime_error &error) {
      std::cerr << "llama-tornado: error: " << error.what() << '\n';
      continue;
    }
    pending = answerer.answer(prompt) + chat.closing();
  }
}

} // namespace llama
