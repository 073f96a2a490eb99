#ifndef TORNADO_EXAMPLES_LLAMA_BENCH_H
#define TORNADO_EXAMPLES_LLAMA_BENCH_H

#include "Engine.h"

namespace llama {

/// Times a prompt of arbitrary tokens, and an answer that follows `depth` of
/// them, and prints the medians.
void bench(const Model &model, Engine &engine, std::size_t depth,
           std::size_t answerTokens);

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_BENCH_H
