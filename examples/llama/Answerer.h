#ifndef TORNADO_EXAMPLES_LLAMA_ANSWERER_H
#define TORNADO_EXAMPLES_LLAMA_ANSWERER_H

#include "Engine.h"
#include "Figures.h"
#include "Tokenizer.h"

#include <fstream>

namespace llama {

/// Streams answers to stdout, and times them.
class Answerer {
public:
  /// `logitsFile` may be empty. An answer that is a text of its own leaves out
  /// the space that the tokenizer puts before one.
  Answerer(Engine &engine, const Tokenizer &tokenizer, std::size_t maxTokens,
           const std::string &logitsFile, bool continuesText);

  /// Only what differs from the last prompt and its answer is fed. Returns the
  /// answer as UTF-8.
  std::string answer(const Tokens &prompt);

  Speed reading, writing;

private:
  Token feed(std::span<const Token> tokens, Speed &speed);

  Engine &engine;
  const Tokenizer &tokenizer;
  std::size_t maxTokens;
  bool dropsSpace;
  std::string logitsFile;
  std::ofstream logits;
  /// What the engine holds.
  Tokens fed;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_ANSWERER_H
