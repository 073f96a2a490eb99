// A large std::vector on its way to the device, and on its way back.

#include "Rows.h"
#include "Support/Failure.h"

#include <algorithm>

namespace tornado::bench {

constexpr int wordsInGibibyte = 1 << 28;

Timing upload(Trial &trial) {
  Words words = trial.randomWords(trial.size(wordsInGibibyte, wordsInGibibyte));
  std::uint32_t sum = 0, expected = 0;
  for (std::size_t i = 0; i < words.size(); ++i)
    expected += words[i] * weightOf(i);
  // Every run changes the data and checks the sum, so none can pass by reusing
  // an earlier upload.
  const auto run = [&](Contender &on) {
    const std::size_t changed = expected % words.size();
    ++words[changed];
    expected += weightOf(changed);
    const Milliseconds elapsed = on.upload(sum, words);
    if (sum != expected)
      throw Error(
          concat("the device's sum is ", sum, ", but should be ", expected));
    return elapsed;
  };
  return trial.measure({.reset = [] {}, .run = run, .check = [] {}});
}

Timing download(Trial &trial) {
  constexpr std::uint32_t seed = 2654435761;
  Words words(trial.size(wordsInGibibyte, wordsInGibibyte));
  const auto run = [&](Contender &on) { return on.download(words, seed); };
  const auto check = [&] {
    for (std::size_t i = 0; i < words.size(); ++i)
      expectNear(i, words[i], seed * weightOf(i), 0);
  };
  return trial.measure({[&] { std::ranges::fill(words, 0); }, run, check});
}

} // namespace tornado::bench
