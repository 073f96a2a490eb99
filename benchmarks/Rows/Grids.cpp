// The loops over images and tables: their data, and their references in double.

#include "Reference.h"
#include "Rows.h"
#include "Torch.h"

namespace tornado::bench {

Timing transpose(Trial &trial, Spelling spelling) {
  const int n = trial.side(/*onGpu=*/16384, /*onCpu=*/6000, /*dimensions=*/2);
  const Floats in = trial.randomFloats(n * n);
  Floats out = zeros<float>(n * n);
  const auto run = [&](Contender &on, int runs) {
    return on.loops.transpose(runs, on.output(out), on.input(in), n, n);
  };
  const auto respelled = [&](Contender &on, int runs) {
    return on.loops.respelled.transpose(runs, on.output(out), on.input(in), n,
                                        n);
  };
  const auto check = [&] {
    // In bands, so that each cache line of `out` is read once.
    constexpr int band = 16;
    forEachIndex((n + band - 1) / band, [&](int at) {
      for (int c = 0; c < n; ++c)
        for (int r = at * band; r < std::min(n, (at + 1) * band); ++r)
          expectNear(c * n + r, out[c * n + r], in[r * n + c], 0);
    });
  };
  return trial.measureLoop({[&] { setAll(out, unwritten); }, run, check},
                           onlyIf(spelling, respelled));
}

Timing jacobi(Trial &trial, Spelling spelling) {
  const int n = std::max(
      3, trial.side(/*onGpu=*/16384, /*onCpu=*/16384, /*dimensions=*/2));
  const Floats in = trial.randomFloats(n * n);
  Floats out = zeros<float>(n * n);
  const auto run = [&](Contender &on, int runs) {
    return on.loops.jacobi(runs, on.output(out), on.input(in), n);
  };
  const auto respelled = [&](Contender &on, int runs) {
    on.use(out, in);
    return on.loops.respelled.jacobi(runs, out, in, n);
  };
  const auto expected = [&](int y, int x) -> double {
    if (y == 0 || x == 0 || y == n - 1 || x == n - 1)
      return unwritten;
    const int at = y * n + x;
    return (double{in[at]} + in[at - 1] + in[at + 1] + in[at - n] +
            in[at + n]) /
           5;
  };
  const auto check = [&] {
    forEachIndex(n, [&](int y) {
      for (int x = 0; x < n; ++x)
        expectNear(y * n + x, out[y * n + x], expected(y, x), 4 * epsilon);
    });
  };
  return trial.measureLoop(
      {.reset = [&] { setAll(out, unwritten); },
       .run = run,
       .check = check,
       .peer = trial.isOnCpu() ? PeerUse::Checked : PeerUse::Unchecked},
      onlyIf(spelling, respelled));
}

Timing blur(Trial &trial) {
  const int rows = trial.side(/*onGpu=*/4000, /*onCpu=*/1400, /*dimensions=*/2),
            cols = trial.side(/*onGpu=*/6000, /*onCpu=*/2100, /*dimensions=*/2);
  const int width = 31, taps = width * width;
  const Bytes in = trial.randomBytes(rows * cols);
  Floats filter = trial.randomFloats(taps, 0, 0.5f / taps);
  // A few heavy weights, since a plain average of noise is the same grey
  // everywhere, and would hide a wrong index.
  for (const int tap : {0, width - 1, taps / 2, taps - width, taps - 1})
    filter[tap] += 0.1f + 0.1f * tap / taps;
  Bytes out(rows * cols);
  const auto run = [&](Contender &on, int runs) {
    return on.loops.blur(runs, on.output(out), on.input(in), on.input(filter),
                         rows, cols, width);
  };
  const auto check = [&] {
    forSampledCells(trial, rows, cols, [&](int r, int c) {
      Sum sum;
      for (int u = 0; u < width; ++u)
        for (int v = 0; v < width; ++v) {
          const int y = std::clamp(r + u - width / 2, 0, rows - 1),
                    x = std::clamp(c + v - width / 2, 0, cols - 1);
          sum += double{filter[u * width + v]} * in[y * cols + x];
        }
      // The conversion rounds down.
      expectNear(r * cols + c, out[r * cols + c],
                 std::min(sum.value, 255.0) - 0.5, 0.5 + sum.tolerance());
    });
  };
  return trial.measureLoop({[&] { std::ranges::fill(out, 0); }, run, check});
}

Timing softmax(Trial &trial, Spelling spelling) {
  const int rows =
                trial.side(/*onGpu=*/32768, /*onCpu=*/32768, /*dimensions=*/2),
            cols = trial.side(/*onGpu=*/4096, /*onCpu=*/4096, /*dimensions=*/2);
  const Floats in = trial.randomFloats(rows * cols, -4, 4);
  Floats out = zeros<float>(rows * cols);
  const auto run = [&](Contender &on, int runs) {
    return on.loops.softmax(runs, on.output(out), on.input(in), rows, cols);
  };
  const auto respelled = [&](Contender &on, int runs) {
    on.use(out, in);
    return on.loops.respelled.softmax(runs, out, in, rows, cols);
  };
  const auto check = [&] {
    forEachIndex(rows, [&](int r) {
      std::vector<double> powers(cols);
      Sum sum;
      for (int c = 0; c < cols; ++c)
        sum += powers[c] = std::exp(double{in[r * cols + c]});
      const double share = 2 * sum.tolerance() / sum.value;
      for (int c = 0; c < cols; ++c) {
        const double expected = powers[c] / sum.value;
        expectNear(r * cols + c, out[r * cols + c], expected, share * expected);
      }
    });
  };
  const bool isPeerTorch = !trial.isOnCpu() && spelling == Spelling::Original;
  Timing timing = trial.measureLoop(
      {.reset = [&] { setAll(out, unwritten); },
       .run = run,
       .check = check,
       .peer = isPeerTorch ? PeerUse::None : PeerUse::Checked},
      onlyIf(spelling, respelled));
  if (isPeerTorch && trial.wantsPeer)
    timing.peer = timeTorchSoftmax(trial.target, rows, cols);
  return timing;
}

} // namespace tornado::bench
