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
  /// `logitsFile` may be empty.
  Answerer(Engine &engine, const Tokenizer &tokenizer, std::size_t maxTokens,
           const std::string &logitsFile);

  /// Returns the end of an answer that was cut short, which the model has yet
  /// to be fed.
  Tokens answer(const Tokens &prompt);

  Speed reading, writing;

private:
  Token feed(std::span<const Token> tokens, Speed &speed);

  Engine &engine;
  const Tokenizer &tokenizer;
  std::size_t maxTokens;
  std::string logitsFile;
  std::ofstream logits;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_ANSWERER_H
