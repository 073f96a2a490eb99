// Runs one job at one size, checks it, and prints the seconds that it took and
// the bytes by which the process grew. ratios.py compares pairs of runs.

#include "../Opaque.h"
#include "tornado/Tornado.h"

#include <chrono>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Words = std::vector<unsigned>;

using Clock = std::chrono::steady_clock;

void report(bool isRight, std::chrono::duration<double> elapsed,
            std::int64_t growth) {
  if (!isRight)
    throw std::runtime_error("the result is wrong");
  std::printf("%.9f %lld\n", elapsed.count(), static_cast<long long>(growth));
}

struct Meter {
  void stop(bool isRight) const {
    const Clock::time_point end = Clock::now();
    report(isRight, end - start, tornado::bench::residentBytes() - before);
  }

  std::int64_t before = tornado::bench::residentBytes();
  Clock::time_point start = Clock::now();
};

[[gnu::noinline]] void advance(Words &words) {
  [[tornado::parallel]]
  for (unsigned &word : words)
    word += 3;
}

[[gnu::noinline]] void advancePlainly(Words &words) {
  for (unsigned &word : words)
    word += 3;
}

template <void (*Step)(Words &)>
void tinyLoops(unsigned count) {
  Words words(16);
  const Meter meter;
  for (unsigned step = 0; step < count; ++step)
    Step(words);
  meter.stop(words[7] == 3 * count);
}

/// A permutation, since the size is a power of two and the factor is odd.
void shuffle(unsigned *place, unsigned size, unsigned seed) {
  [[tornado::parallel]]
  for (unsigned i = 0; i < size; ++i)
    place[i] = (i * 2654435761U + seed) & (size - 1);
}

template <bool IsChecked>
void scatterOnce(unsigned *out, const unsigned *place, unsigned size) {
  if constexpr (IsChecked) {
    [[tornado::parallel]]
    for (unsigned i = 0; i < size; ++i)
      out[place[i]] = i;
  } else {
    [[tornado::parallel(unchecked)]]
    for (unsigned i = 0; i < size; ++i)
      out[place[i]] = i;
  }
}

/// Reading the clock waits for the device.
template <bool IsChecked, bool Changes>
void scatter(unsigned size) {
  constexpr unsigned warmUps = 3, launches = 40;
  Words out(size), place(size);
  std::chrono::duration<double> elapsed{};
  for (unsigned launch = 0; launch < warmUps + launches; ++launch) {
    if (Changes || launch == 0)
      shuffle(place.data(), size, launch);
    const auto start = Clock::now();
    scatterOnce<IsChecked>(out.data(), place.data(), size);
    elapsed += (Clock::now() - start) * (launch >= warmUps);
  }
  report(out[place[size / 3]] == size / 3, elapsed, 0);
}

void liveArrays(unsigned count) {
  Words first(64);
  advance(first);
  const Meter meter;
  std::vector<Words> arrays(count, Words(64));
  for (int round = 0; round < 3; ++round)
    for (Words &array : arrays)
      advance(array);
  bool isRight = first[0] == 3;
  for (const Words &array : arrays)
    isRight &= array[5] == 9;
  meter.stop(isRight);
}

void tasks(unsigned count) {
  using enum tornado::DataTransferMode;
  Words first(64);
  advance(first);
  const Meter meter;
  std::vector<Words> arrays(count, Words(64));
  tornado::TaskGraph graph("many");
  for (unsigned index = 0; index < count; ++index)
    graph.transferToDevice(FirstExecution, arrays[index])
        .task("t" + std::to_string(index), advance, arrays[index])
        .transferToHost(EveryExecution, arrays[index]);
  tornado::ExecutionPlan plan(graph.snapshot());
  plan.execute();
  plan.execute();
  meter.stop(first[0] == 3 && arrays.back()[5] == 6);
}

} // namespace

int main(int argc, char **argv) try {
  const std::map<std::string, void (*)(unsigned)> jobs{
      {"tiny", tinyLoops<advance>},
      {"tiny-plain", tinyLoops<advancePlainly>},
      {"scatter", scatter<true, false>},
      {"scatter-unchecked", scatter<false, false>},
      {"new-scatter", scatter<true, true>},
      {"new-scatter-unchecked", scatter<false, true>},
      {"arrays", liveArrays},
      {"tasks", tasks}};
  if (argc != 3 || !jobs.contains(argv[1]))
    throw std::runtime_error("run it through benchmarks/costs/ratios.py");
  jobs.at(argv[1])(std::stoul(argv[2]));
} catch (const std::exception &error) {
  std::fprintf(stderr, "tornado-costs: %s\n", error.what());
  return 1;
}
