#include "Bench.h"

#include "Failure.h"
#include "Figures.h"
#include "common/Stopwatch.h"

#include <algorithm>
#include <iostream>

namespace llama {

/// Each run starts after `depth` tokens. The first builds the kernels, and is
/// not counted.
static Speed medianOf(Engine &engine, std::size_t depth, std::size_t tokens,
                      const std::function<void()> &run) {
  std::array<double, 4> seconds{};
  for (double &time : seconds) {
    engine.rewind(depth);
    time = examples::millisecondsOf(run) / 1e3;
  }
  std::sort(seconds.begin() + 1, seconds.end());
  return {tokens, seconds[2]};
}

void bench(const Model &model, Engine &engine, std::size_t depth,
           std::size_t answerTokens) {
  if (depth + answerTokens > engine.context())
    fail("an answer of ", answerTokens, " tokens after ", depth,
         " others does not fit a context of ", engine.context(),
         "; lower --max-tokens or --depth, or raise --context");
  std::vector<Token> text(
      std::max(depth, std::min<std::size_t>(512, engine.context())));
  for (std::size_t at = 0; at < text.size(); ++at)
    text[at] = at * 7919 % model.vocabulary;
  std::cout << "prompt: " << medianOf(engine, 0, text.size(), [&] {
    engine.feed(text);
  }) << '\n';

  const Speed speed = medianOf(engine, depth, answerTokens, [&] {
    Token token = text[0];
    for (std::size_t step = 0; step < answerTokens; ++step)
      token = engine.feed({&token, 1});
  });
  std::size_t bytes = model.classifier.bytes.size();
  for (const Layer &layer : model.layers)
    for (const Matrix &matrix : layer.matrices())
      bytes += matrix.bytes.size();
  std::cout << "generation: " << speed << ", "
            << bytes * speed.perSecond() / 1e9 << " GB/s of weights\n";
}

} // namespace llama
