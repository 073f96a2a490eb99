// Picks the next token. The device narrows the vocabulary down to the likely
// tokens, so that the logits need not move.

#ifndef TORNADO_EXAMPLES_LLAMA_SAMPLER_H
#define TORNADO_EXAMPLES_LLAMA_SAMPLER_H

#include "Forward.h"

#include <random>

namespace llama {

struct Sampling {
  static constexpr float maxTemperature = 100;

  /// Zero always takes the likeliest token.
  float temperature = 0.7F;
  /// Only the likeliest tokens that together have this probability are drawn.
  float topP = 0.95F;
  std::uint64_t seed = 0;
};

class Sampler {
public:
  struct Candidate {
    float weight;
    Token token;
  };

  Sampler(const Sampling &settings, std::size_t vocabulary)
      : candidates(vocabulary), settings(settings), random(settings.seed) {}

  /// The task. It fills the start of `candidates`.
  static void narrow(Sampler &sampler, const Batch &batch);

  /// What `draw` needs on the host.
  std::span<Candidate> shortlist() { return {candidates.data(), count}; }
  Token draw();

  std::vector<Candidate> candidates;

private:
  Sampling settings;
  std::mt19937_64 random;
  Token likeliest = 0;
  bool isFinite = true;
  std::size_t count = 0;
  /// Of the weights of all tokens.
  float total = 0;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_SAMPLER_H
