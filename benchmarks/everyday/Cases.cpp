// Each loop's data. They share one file, because they are slow to compile.

#include "Trial.h"

#ifdef _OPENMP
#include "openmp.h"
#else
#include "loops.h"
#endif

namespace everyday {
namespace {

using Doubles = std::vector<double>;
using Ints = std::vector<int>;

void runLinearLayer(Trial &trial) {
  const int n = trial.side;
  const Floats x = noise<float>(trial.square / 2, 1),
               weights = noise<float>(trial.square / 4, 2),
               bias = noise<float>(n, 3);
  Floats y(2 * trial.square);
  trial.run([&] { linearLayer(y, x, weights, bias, 2 * n, n / 4); }, y);
}

void runMinPlus(Trial &trial) {
  const Ints distances = noise<int>(trial.square, 1, 1e4, 0);
  Ints next(trial.square);
  trial.run([&] { minPlus(next.data(), distances.data(), trial.side); }, next);
}

void runColumnMeans(Trial &trial) {
  constexpr long cols = 256;
  const Doubles table = noise<double>(trial.big, 1);
  Doubles means(cols);
  trial.run(
      [&] { columnMeans(means.data(), table.data(), trial.big / cols, cols); },
      means);
}

void runLayerNorm(Trial &trial) {
  Floats x = noise<float>(trial.big, 1);
  const Floats gain = noise<float>(trial.side, 2);
  trial.run([&] { layerNorm(x, gain); }, x);
}

template <auto loop>
void runCube(Trial &trial) {
  const int n = trial.side * 3 / 32;
  const Doubles in = noise<double>(std::size_t{1} * n * n * n, 1);
  Doubles out(in.size());
  trial.run([&] { loop(out.data(), in.data(), n); }, out);
}

void runClusterSums(Trial &trial) {
  const Floats x = noise<float>(trial.big, 1);
  const Ints labels = noise<int>(trial.big, 2, 64, 0);
  std::array<float, 64> sums{};
  std::array<int, 64> counts{};
  trial.run([&] { clusterSums(sums, counts, x, labels); }, sums, counts);
}

void runLoudest(Trial &trial) {
  Floats x = noise<float>(trial.big, 1);
  x[trial.big / 3] = 2;
  std::array<std::size_t, 1> at{};
  trial.run([&] { at[0] = loudest(x); }, at);
}

template <typename In, typename Sum, int scale = 1>
void runProduct(Trial &trial) {
  const std::vector<In> a = noise<In>(trial.square, 1, scale),
                        b = noise<In>(trial.square, 2, scale);
  std::vector<Sum> c(trial.square);
  trial.run([&] { product(c.data(), a.data(), b.data(), trial.side); }, c);
}

template <auto loop>
void runSmallProduct(Trial &trial) {
  const Floats a = noise<float>(trial.square / 4, 1),
               b = noise<float>(a.size(), 2);
  Floats c(a.size());
  trial.run([&] { loop(c.data(), a.data(), b.data(), trial.side / 2); }, c);
}

void runBatchedProduct(Trial &trial) {
  const int count = trial.square / 256, n = 32;
  const Floats a = noise<float>(count * n * n, 1),
               b = noise<float>(a.size(), 2);
  Floats c(a.size());
  trial.run([&] { batchedProduct(c.data(), a.data(), b.data(), count, n); }, c);
}

void runConvLayer(Trial &trial) {
  const int images = (trial.side + 64) / 128, channels = 64, side = 56;
  const Floats in = noise<float>(images * channels * side * side, 1),
               weights = noise<float>(channels * channels * 9, 2);
  Floats out(in.size());
  trial.run(
      [&] {
        convLayer(out.data(), in.data(), weights.data(), images, channels,
                  side);
      },
      out);
}

void runAttention(Trial &trial) {
  const int heads = 48, length = trial.side / 4, width = 64;
  const Floats q = noise<float>(heads * length * width, 1),
               k = noise<float>(q.size(), 2), v = noise<float>(q.size(), 3);
  Floats out(q.size()), scores(heads * length * length);
  trial.run(
      [&] {
        attention(out.data(), scores.data(), q.data(), k.data(), v.data(),
                  heads, length, width);
      },
      out);
}

void runDrift(Trial &trial) {
  std::vector<Particle> all(trial.square, {1, 2, 3, 4, 5, 6, 0});
  const std::span members(&all[0].x,
                          all.size() * sizeof(Particle) / sizeof(float));
  trial.run([&] { drift(all, 0.5F); }, members);
}

void runToGrey(Trial &trial) {
  const auto rgb = noise<unsigned char>(3 * trial.big, 1, 256, 0);
  std::vector<unsigned char> grey(trial.big);
  trial.run([&] { toGrey(grey.data(), rgb.data(), grey.size()); }, grey);
}

void runNearestCentre(Trial &trial) {
  const int n = trial.square / 8, count = 64, width = 32;
  const Floats points = noise<float>(n * width, 1),
               centres = noise<float>(count * width, 2);
  Ints labels(n);
  trial.run(
      [&] {
        nearestCentre(labels.data(), points.data(), centres.data(), n, count,
                      width);
      },
      labels);
}

void runTransposedTimes(Trial &trial) {
  const int n = 2 * trial.side;
  const Floats a = noise<float>(n * n, 1), x = noise<float>(n, 2);
  Floats y(n);
  trial.run([&] { transposedTimes(y.data(), a.data(), x.data(), n); }, y);
}

void runRowTotals(Trial &trial) {
  const int n = trial.side;
  const Floats in = noise<float>(trial.big, 1);
  Floats out(trial.big);
  trial.run([&] { rowTotals(out.data(), in.data(), 8 * n, n); }, out);
}

void runSkewedRows(Trial &trial) {
  const int rows = trial.square / 8;
  const SkewedGraph graph(rows, 4, 1);
  const Floats x = noise<float>(rows, 3);
  Floats y(rows);
  trial.run(
      [&] {
        skewedRows(y.data(), graph.start.data(), graph.column.data(), x.data(),
                   rows);
      },
      y);
}

void runNestedRows(Trial &trial) {
  const int n = trial.side;
  const std::vector<Floats> in(n, noise<float>(n, 1));
  std::vector<Floats> out(n, Floats(n));
  trial.run([&] { nestedRows(out, in); }, out[1], out[n - 2]);
}

void runGram(Trial &trial) {
  const Doubles a = noise<double>(trial.square, 1);
  Doubles g(trial.square);
  trial.run([&] { gram(g.data(), a.data(), trial.side); }, g);
}

} // namespace

std::span<const Case> usualCases() {
  static constexpr Case cases[] = {
      {"linearLayer", runLinearLayer},
      {"minPlus", runMinPlus},
      {"columnMeans", runColumnMeans},
      {"layerNorm", runLayerNorm},
      {"heat3d", runCube<heat3d>},
      {"laplaceOuter", runCube<laplaceOuter>},
      {"clusterSums", runClusterSums},
      {"loudest", runLoudest},
      {"productDouble", runProduct<double, double>},
      {"productHalf", runProduct<_Float16, float>},
      {"productBytes", runProduct<signed char, int, 200>},
      {"productByRows", runSmallProduct<productByRows>},
      {"productOuter", runSmallProduct<productOuter>},
      {"batchedProduct", runBatchedProduct},
      {"convLayer", runConvLayer},
      {"attention", runAttention},
      {"drift", runDrift},
      {"toGrey", runToGrey},
      {"nearestCentre", runNearestCentre},
      {"transposedTimes", runTransposedTimes},
      {"rowTotals", runRowTotals},
      {"skewedRows", runSkewedRows},
      {"nestedRows", runNestedRows},
      {"gram", runGram}};
  return cases;
}

#ifdef _OPENMP
/// They have no such peers.
std::span<const Case> fieldCases() { return {}; }
#endif

} // namespace everyday
