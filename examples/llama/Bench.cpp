#include "Bench.h"

#include "Failure.h"
#include "Figures.h"
#include "common/Stopwatch.h"

#include <algorithm>
#include <iostream>

namespace llama {

/// The first run builds the kernels, and is not counted.
static Speed medianOf(Engine &engine, std::size_t tokens,
                      const std::function<void()> &run) {
  std::array<double, 4> seconds{};
  for (double &time : seconds) {
    engine.rewind(0);
    time = examples::millisecondsOf(run) / 1e3;
  }
  std::sort(seconds.begin() + 1, seconds.end());
  return {tokens, seconds[2]};
}

void bench(const Model &model, Engine &engine, std::size_t answerTokens) {
  if (answerTokens > engine.context())
    fail("an answer of ", answerTokens, " tokens does not fit a context of ",
         engine.context(), "; lower --max-tokens");
  std::vector<Token> prompt(std::min<std::size_t>(256, engine.context()));
  for (std::size_t at = 0; at < prompt.size(); ++at)
    prompt[at] = at * 7919 % model.vocabulary;
  std::cout << "prompt: " << medianOf(engine, prompt.size(), [&] {
    engine.feed(prompt);
  }) << '\n';

  const Speed speed = medianOf(engine, answerTokens, [&] {
    Token token = prompt[0];
    for (std::size_t step = 0; step < answerTokens; ++step)
      token = engine.feed({&token, 1});
  });
  std::size_t bytes = model.classifier.bytes.size();
  for (const Layer &layer : model.layers)
    for (const Matrix &matrix :
         {layer.query, layer.key, layer.value, layer.output, layer.gate,
          layer.up, layer.down})
      bytes += matrix.bytes.size();
  std::cout << "generation: " << speed << ", "
            << bytes * speed.perSecond() / 1e9 << " GB/s of weights\n";
}

} // namespace llama
