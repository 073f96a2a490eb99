// The loops over one dimension: their data, and their references in double.

#include "Reference.h"
#include "Rows.h"

#include <numbers>

namespace tornado::bench {

Timing triad(Trial &trial) {
  const int n = trial.size(/*onGpu=*/1 << 28, /*onCpu=*/1 << 28);
  const float s = 1.7f;
  const Floats b = trial.randomFloats(n), c = trial.randomFloats(n);
  Floats a = zeros<float>(n);
  const auto run = [&](Contender &on, int runs) {
    return on.loops.triad(runs, on.output(a), on.input(b), on.input(c), s, n);
  };
  const auto check = [&] {
    forEachIndex(n, [&](int i) {
      expectNear(i, a[i], b[i] + double{s} * c[i], (1 + s) * epsilon);
    });
  };
  return trial.measureLoop({[&] { setAll(a, unwritten); }, run, check});
}

Timing dot(Trial &trial) {
  const int n = trial.size(/*onGpu=*/1 << 28, /*onCpu=*/1 << 28);
  const Floats a = trial.randomFloats(n), b = trial.randomFloats(n);
  Floats sum(1);
  const auto run = [&](Contender &on, int runs) {
    return on.loops.dot(runs, on.output(sum), on.input(a), on.input(b), n);
  };
  const auto term = [&](int i) { return double{a[i]} * b[i]; };
  const double expected = sumOver(n, term);
  const double squares = sumOver(n, [&](int i) { return term(i) * term(i); });
  const auto check = [&] {
    // In any order of addition, partial sums are about sqrt(squares), and their
    // n rounding errors add up as a random walk.
    expectNear(0, sum[0], expected, 4 * epsilon * std::sqrt(squares * n));
  };
  return trial.measureLoop({[&] { sum[0] = unwritten; }, run, check});
}

constexpr int binCount = 256;

static Words countPixels(const Bytes &pixels) {
  const auto countPiece = [&](std::size_t at, std::size_t end) {
    Words bins(binCount);
    for (; at < end; ++at)
      ++bins[pixels[at]];
    return bins;
  };
  Words total(binCount);
  for (auto &piece : startPieces(pixels.size(), countPiece))
    std::ranges::transform(total, piece.get(), total.begin(), std::plus());
  return total;
}

Timing histogram(Trial &trial, Spelling spelling) {
  const int n = trial.size(/*onGpu=*/1 << 30, /*onCpu=*/1 << 29);
  const Bytes pixels = trial.randomBytes(n);
  const Words expected = countPixels(pixels);
  Words bins(binCount);
  const auto run = [&](Contender &on, int runs) {
    return on.loops.histogram(runs, on.output(bins), on.input(pixels), n);
  };
  const auto respelled = [&](Contender &on, int runs) {
    on.use(bins, pixels);
    return on.loops.respelled.histogram(runs, bins, pixels);
  };
  const auto check = [&] {
    for (int bin = 0; bin < binCount; ++bin)
      expectNear(bin, bins[bin], expected[bin], 0);
  };
  return trial.measureLoop({[&] { setAll(bins, 0U); }, run, check},
                           onlyIf(spelling, respelled));
}

Timing blackScholes(Trial &trial) {
  const int n = trial.size(/*onGpu=*/1 << 27, /*onCpu=*/1 << 26);
  const float rate = 0.02f, sigma = 0.3f;
  const Floats spot = trial.randomFloats(n, 5, 30),
               strike = trial.randomFloats(n, 1, 100),
               years = trial.randomFloats(n, 0.25f, 10);
  Floats call = zeros<float>(n);
  const auto run = [&](Contender &on, int runs) {
    return on.loops.blackScholes(runs, on.output(call), on.input(spot),
                                 on.input(strike), on.input(years), rate, sigma,
                                 n);
  };
  const auto normal = [](double d) {
    return std::erfc(-d / std::numbers::sqrt2) / 2;
  };
  const auto expected = tabulate(n, [&](int i) {
    const double time = years[i], spread = sigma * std::sqrt(time);
    const double discounted = strike[i] * std::exp(-rate * time);
    const double d = std::log(spot[i] / discounted) / spread + spread / 2;
    return spot[i] * normal(d) - discounted * normal(d - spread);
  });
  const auto check = [&] {
    // OpenCL allows erfc an error of 16 ulp.
    forEachIndex(n, [&](int i) {
      expectNear(i, call[i], expected[i], 20 * epsilon * (spot[i] + strike[i]));
    });
  };
  return trial.measureLoop({[&] { setAll(call, unwritten); }, run, check});
}

Timing cgUpdate(Trial &trial) {
  const int n = trial.size(/*onGpu=*/1 << 27, /*onCpu=*/1 << 27);
  const float alpha = 0.37f;
  const Floats p = trial.randomFloats(n), q = trial.randomFloats(n);
  // Random enough, with no second copy of x and r to keep.
  const auto firstX = [&](int i) { return q[n - 1 - i]; };
  const auto firstR = [&](int i) { return p[n - 1 - i]; };
  const auto nextR = [&](int i) { return firstR(i) - double{alpha} * q[i]; };
  Floats x = zeros<float>(n), r = zeros<float>(n), norm(1);
  const auto reset = [&] {
    forEachIndex(n, [&](int i) {
      x[i] = firstX(i);
      r[i] = firstR(i);
    });
    norm[0] = unwritten;
  };
  const auto run = [&](Contender &on, int runs) {
    return on.loops.cgUpdate(runs, on.output(norm), on.output(x), on.output(r),
                             on.input(p), on.input(q), alpha, n);
  };
  const auto check = [&] {
    forEachIndex(n, [&](int i) {
      expectNear(i, x[i], firstX(i) + double{alpha} * p[i], 2 * epsilon);
      expectNear(i, r[i], nextR(i), 2 * epsilon);
    });
    const double exact = sumOver(n, [&](int i) { return nextR(i) * nextR(i); });
    // A CPU's thread adds millions of terms in order, and loses the small ones.
    expectNear(0, norm[0], exact, exact * (trial.isOnCpu() ? 0.1 : 1e-4));
  };
  return trial.measureLoop({reset, run, check});
}

Timing scan(Trial &trial) {
  const int n = trial.size(/*onGpu=*/1 << 28, /*onCpu=*/1 << 28);
  const Words a = trial.randomWords(n);
  Words out = zeros<std::uint32_t>(n);
  const auto run = [&](Contender &on, int runs) {
    return on.loops.scan(runs, on.output(out), on.input(a), n);
  };
  const auto check = [&] {
    // By induction, this checks every sum.
    forEachIndex(n, [&](int i) {
      expectNear(i, out[i], (i == 0 ? 0 : out[i - 1]) + a[i], 0);
    });
  };
  return trial.measureLoop({[&] { setAll(out, 0U); }, run, check});
}

} // namespace tornado::bench
