#include "Sampler.h"

#include "Failure.h"

#include <algorithm>
#include <cmath>

namespace llama {

void Sampler::narrow(Sampler &sampler, const Batch &batch) {
  if (batch.wanted == 0)
    return;
  const std::vector<float> &logits = batch.logits;
  float top = -INFINITY;
  std::size_t likeliest = 0, faults = 0;
  [[tornado::parallel]]
  for (std::size_t token = 0; token < logits.size(); ++token) {
    faults += !std::isfinite(logits[token]);
    if (logits[token] > top) {
      top = logits[token];
      likeliest = token;
    }
  }
  sampler.likeliest = likeliest;
  sampler.isFinite = faults == 0;
  sampler.count = 0;
  const float temperature = sampler.settings.temperature;
  if (temperature == 0 || faults)
    return;

  float total = 0;
  [[tornado::parallel]]
  for (const float logit : logits)
    total += std::exp((logit - top) / temperature);

  // All that weigh less than this have, together, less than top-p leaves out.
  const float least = (1 - sampler.settings.topP) * total / logits.size();
  std::size_t count = 0;
  [[tornado::parallel]]
  for (std::size_t token = 0; token < logits.size(); ++token)
    if (const float weight = std::exp((logits[token] - top) / temperature);
        weight > least)
      sampler.candidates[count++] = {weight, static_cast<Token>(token)};
  sampler.total = total;
  sampler.count = count;
}

Token Sampler::draw() {
  if (!isFinite)
    failAsNotANumber();
  if (count == 0)
    return likeliest;
  // The heap gives up the likeliest first, and mostly few are needed.
  const std::span<Candidate> all = shortlist();
  auto isLighter = [](Candidate a, Candidate b) {
    return a.weight != b.weight ? a.weight < b.weight : a.token > b.token;
  };
  std::ranges::make_heap(all, isLighter);
  auto nucleus = all.end();
  double mass = 0;
  do {
    std::pop_heap(all.begin(), nucleus--, isLighter);
    mass += nucleus->weight;
  } while (nucleus != all.begin() && mass < settings.topP * total);

  // The standard's distributions differ between libraries.
  double mark = std::ldexp(random() >> 11, -53) * mass;
  auto chosen = all.end() - 1;
  while (chosen != nucleus && (mark -= chosen->weight) >= 0)
    --chosen;
  return chosen->token;
}

} // namespace llama
