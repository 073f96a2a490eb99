// Each launch takes the array over from the other thread, which goes on with
// its own elements meanwhile.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 240

#include <cstdio>
#include <thread>
#include <vector>

constexpr int frames = 20000;

static void work(unsigned *samples, int channel) {
  for (int round = 0; round < 60; ++round) {
    [[tornado::parallel]] for (int frame = 0; frame < frames; ++frame)
      samples[2 * frame + channel] += frame % 3;
    for (int frame = 0; frame < frames; frame += 100)
      samples[2 * frame + channel] += 1001;
    [[tornado::parallel]] for (int frame = 0; frame < frames; ++frame)
      if (samples[2 * frame + channel] % 2)
        samples[2 * frame + channel] += 257;
  }
}

int main() {
  std::vector<unsigned> samples(std::size_t{2} * frames);
  std::thread left(work, samples.data(), 0), right(work, samples.data(), 1);
  left.join();
  right.join();
  unsigned long sums[2] = {};
  for (int i = 0; i < 2 * frames; ++i)
    sums[i % 2] += samples[i];
  std::printf("%lu %lu\n", sums[0], sums[1]);
}
