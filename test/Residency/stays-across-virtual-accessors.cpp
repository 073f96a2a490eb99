// The virtual function launches nothing, and reads an array of the region.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --max-bytes 200000

#include <cstdio>
#if __has_cpp_attribute(tornado::parallel)
#include <tornado/DataRegion.h>
#endif

namespace {
int cells[10000];

struct Gauge {
  virtual ~Gauge() = default;
  virtual int read() const { return cells[7]; }
};

[[gnu::noinline]] long run(const Gauge &gauge) {
#if __has_cpp_attribute(tornado::parallel)
  const tornado::DataRegion region(cells);
#endif
  long total = 0;
  for (int step = 0; step < 50; ++step) {
    [[tornado::parallel]] for (int i = 0; i < 10000; ++i)
      cells[i] += i;
    total += gauge.read();
  }
  return total;
}
} // namespace

int main() {
  const Gauge gauge;
  const Gauge *volatile unknown = &gauge;
  std::printf("%ld\n", run(*unknown));
}
