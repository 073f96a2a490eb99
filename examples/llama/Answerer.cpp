#include "Answerer.h"

#include "Failure.h"
#include "common/Stopwatch.h"

#include <algorithm>
#include <iostream>

namespace llama {

Answerer::Answerer(Engine &engine, const Tokenizer &tokenizer,
                   std::size_t maxTokens, const std::string &logitsFile)
    : engine(engine), tokenizer(tokenizer), maxTokens(maxTokens),
      logitsFile(logitsFile) {
  if (!logitsFile.empty())
    logits.open(logitsFile, std::ios::binary);
  if (!logits)
    fail("cannot write '", logitsFile, "'");
}

Token Answerer::feed(std::span<const Token> tokens, Speed &speed) {
  Token next = 0;
  speed.seconds +=
      examples::millisecondsOf([&] { next = engine.feed(tokens); }) / 1e3;
  speed.tokens += tokens.size();
  if (logits.is_open()) {
    const std::span values = engine.logits();
    logits.write(reinterpret_cast<const char *>(values.data()),
                 static_cast<std::streamsize>(values.size_bytes()));
    if (!logits.flush())
      fail("cannot write '", logitsFile, "'");
  }
  return next;
}

Tokens Answerer::answer(const Tokens &prompt) {
  Token token = feed(prompt, reading);
  for (std::size_t count = 1; !std::ranges::count(tokenizer.stops, token);
       ++count) {
    if (!tokenizer.isControl(token))
      std::cout << tokenizer.textOf(token) << std::flush;
    if (!std::cout)
      fail("cannot write the answer");
    if (count == maxTokens || engine.room() == 0) {
      std::cout << '\n' << std::flush;
      std::cerr << "(cut short by "
                << (count == maxTokens ? "--max-tokens" : "--context") << ")\n";
      return {token};
    }
    token = feed({&token, 1}, writing);
  }
  std::cout << '\n' << std::flush;
  return {};
}

} // namespace llama
