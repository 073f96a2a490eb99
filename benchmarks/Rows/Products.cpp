// The loops in which each output is a long sum: their data, and their
// references in double.

#include "Reference.h"
#include "Rows.h"

#include <numeric>

namespace tornado::bench {

Timing gemv(Trial &trial, Spelling spelling) {
  const int n = trial.side(/*onGpu=*/16384, /*onCpu=*/20000, /*dimensions=*/2);
  const Floats a = trial.randomFloats(n * n), x = trial.randomFloats(n);
  Floats y(n);
  const auto run = [&](Contender &on, int runs) {
    return on.loops.gemv(runs, on.output(y), on.input(a), on.input(x), n, n);
  };
  const auto respelled = [&](Contender &on, int runs) {
    on.use(y, a, x);
    return on.loops.respelled.gemv(runs, y, a, x);
  };
  const auto check = [&] {
    forEachIndex(n, [&](int r) {
      Sum sum;
      for (int c = 0; c < n; ++c)
        sum += double{a[r * n + c]} * x[c];
      sum.expect(r, y[r]);
    });
  };
  return trial.measureLoop({[&] { setAll(y, unwritten); }, run, check},
                           onlyIf(spelling, respelled));
}

Timing sgemm(Trial &trial, int onGpu, int onCpu, Spelling spelling) {
  const int n = trial.side(onGpu, onCpu, /*dimensions=*/3);
  const Floats a = trial.randomFloats(n * n), b = trial.randomFloats(n * n);
  const Floats transposed =
      tabulate(n * n, [&](int at) { return b[at % n * n + at / n]; });
  Floats c(n * n);
  const auto run = [&](Contender &on, int runs) {
    return on.loops.sgemm(runs, on.output(c), on.input(a), on.input(b), n, n,
                          n);
  };
  const auto respelled = [&](Contender &on, int runs) {
    if (spelling == Spelling::Transposed)
      return on.loops.respelled.sgemmTransposed(runs, on.output(c), on.input(a),
                                                on.input(transposed), n, n, n);
    return on.loops.respelled.sgemm(runs, on.output(c), on.input(a),
                                    on.input(b), n, n, n);
  };
  const auto check = [&] {
    forSampledCells(trial, n, n, [&](int i, int j) {
      Sum sum;
      for (int k = 0; k < n; ++k)
        sum += double{a[i * n + k]} * transposed[j * n + k];
      sum.expect(i * n + j, c[i * n + j]);
    });
    // Finds a skipped cell that the sample misses.
    forEachIndex(n * n, [&](int at) { expectNear(at, c[at], 0, n); });
  };
  return trial.measureLoop({[&] { setAll(c, unwritten); }, run, check},
                           onlyIf(spelling, respelled));
}

/// Visits the cells of a cube that touch `cell`, and that cell, in order.
template <typename Visit>
static void forEachNeighbour(int cell, int side, const Visit &visit) {
  const auto around = [side](int middle, const auto &visitAt) {
    for (int at = std::max(middle - 1, 0); at < std::min(middle + 2, side);
         ++at)
      visitAt(at);
  };
  around(cell / side / side, [&](int z) {
    around(cell / side % side, [&](int y) {
      around(cell % side, [&](int x) { visit((z * side + y) * side + x); });
    });
  });
}

Timing spmv(Trial &trial) {
  const int side = trial.side(/*onGpu=*/192, /*onCpu=*/192, /*dimensions=*/3);
  const int rows = side * side * side;
  std::vector<int> start(rows + 1);
  forEachIndex(rows, [&](int r) {
    forEachNeighbour(r, side, [&](int) { ++start[r + 1]; });
  });
  std::partial_sum(start.begin(), start.end(), start.begin());
  std::vector<int> column = zeros<int>(start.back());
  forEachIndex(rows, [&](int r) {
    int k = start[r];
    forEachNeighbour(r, side, [&](int cell) { column[k++] = cell; });
  });
  const Floats value = trial.randomFloats(column.size()),
               x = trial.randomFloats(rows);
  Floats y(rows);
  const auto run = [&](Contender &on, int runs) {
    return on.loops.spmv(runs, on.output(y), on.input(start), on.input(column),
                         on.input(value), on.input(x), rows);
  };
  const auto check = [&] {
    forEachIndex(rows, [&](int r) {
      Sum sum;
      for (int k = start[r]; k < start[r + 1]; ++k)
        sum += double{value[k]} * x[column[k]];
      sum.expect(r, y[r]);
    });
  };
  return trial.measureLoop({[&] { setAll(y, unwritten); }, run, check});
}

using loops::Body;

static void expectPull(const Body &pull, const std::vector<Body> &bodies,
                       int i) {
  Sum x, y, z;
  for (const Body &other : bodies) {
    const double dx = double{other.x} - bodies[i].x,
                 dy = double{other.y} - bodies[i].y,
                 dz = double{other.z} - bodies[i].z;
    const double square = dx * dx + dy * dy + dz * dz + 1e-3f;
    const double force = other.mass / (square * std::sqrt(square));
    x += force * dx;
    y += force * dy;
    z += force * dz;
  }
  x.expect(i, pull.x);
  y.expect(i, pull.y);
  z.expect(i, pull.z);
}

Timing nbody(Trial &trial) {
  const int n = trial.side(/*onGpu=*/131072, /*onCpu=*/16384, /*dimensions=*/2);
  const Floats place = trial.randomFloats(3 * n),
               mass = trial.randomFloats(n, 0.5f, 1.5f);
  const std::vector<Body> bodies = tabulate(n, [&](int i) {
    return Body{place[3 * i], place[3 * i + 1], place[3 * i + 2], mass[i]};
  });
  std::vector<Body> pull(n);
  const auto reset = [&] {
    setAll(pull, {unwritten, unwritten, unwritten, unwritten});
  };
  const auto run = [&](Contender &on, int runs) {
    return on.loops.nbody(runs, on.output(pull), on.input(bodies), n);
  };
  const auto check = [&] {
    Words sample = trial.randomWords(2048);
    sample.front() = 0;
    sample.back() = n - 1;
    forEachIndex(sample.size(), [&](std::size_t at) {
      const int i = sample[at] % n;
      expectPull(pull[i], bodies, i);
    });
    // Finds a skipped body that the sample misses.
    for (int i = 0; i < n; ++i)
      expectNear(i, pull[i].mass, 0, 0);
  };
  return trial.measureLoop({reset, run, check});
}

} // namespace tornado::bench
