#include "Answerer.h"

#include "Failure.h"
#include "common/Stopwatch.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <iostream>

namespace llama {

Answerer::Answerer(Engine &engine, const Tokenizer &tokenizer,
                   std::size_t maxTokens, const std::string &logitsFile,
                   bool continuesText)
    : engine(engine), tokenizer(tokenizer), maxTokens(maxTokens),
      dropsSpace(tokenizer.addsSpace && !continuesText),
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
  fed.insert(fed.end(), tokens.begin(), tokens.end());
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

/// An answer that is cut short can end inside a character.
static std::string asUtf8(const std::string &bytes) {
  using nlohmann::json;
  return json::parse(
      json(bytes).dump(-1, ' ', false, json::error_handler_t::replace));
}

std::string Answerer::answer(const Tokens &prompt) {
  // The last token is always fed, since its logits are needed.
  fed.erase(
      std::mismatch(fed.begin(), fed.end(), prompt.begin(), prompt.end() - 1)
          .first,
      fed.end());
  engine.rewind(fed.size());
  Token token = feed(std::span(prompt).subspan(fed.size()), reading);
  std::string text;
  for (std::size_t count = 1; !std::ranges::count(tokenizer.stops, token);
       ++count) {
    if (!tokenizer.isControl(token)) {
      std::string_view piece = tokenizer.textOf(token);
      if (count == 1 && dropsSpace && piece.starts_with(' '))
        piece.remove_prefix(1);
      text += piece;
      std::cout << piece << std::flush;
    }
    if (!std::cout)
      fail("cannot write the answer");
    if (count == maxTokens || engine.room() == 0) {
      std::cout << '\n' << std::flush;
      std::cerr << "(cut short by "
                << (count == maxTokens ? "--max-tokens" : "--context") << ")\n";
      return asUtf8(text);
    }
    token = feed({&token, 1}, writing);
  }
  std::cout << '\n' << std::flush;
  return asUtf8(text);
}

} // namespace llama
