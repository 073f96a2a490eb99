#ifndef TORNADO_EXAMPLES_LLAMA_PERPLEXITY_H
#define TORNADO_EXAMPLES_LLAMA_PERPLEXITY_H

#include "Engine.h"
#include "Tokenizer.h"

namespace llama {

/// Cuts a file's text into whole chunks, each of which starts as a text does.
/// Throws a message if there is none.
std::vector<Tokens> readChunks(const std::string &path,
                               const Tokenizer &tokenizer, std::size_t length);

/// Prints the perplexity of the chunks' second halves, as llama.cpp counts it.
void printPerplexity(Engine &engine, const std::vector<Tokens> &chunks);

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_PERPLEXITY_H
