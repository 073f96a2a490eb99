// The data of the loops of fields.h.

#include "Trial.h"
#include "fields.h"

using namespace fields;

namespace everyday {
namespace {

void runFormBeams(Trial &trial) {
  const int count = trial.side / 4, antennas = trial.side / 8,
            samples = 2 * trial.side;
  const Floats weights = noise<float>(2 * count * antennas, 1),
               signals = noise<float>(2 * antennas * samples, 2);
  Floats beams(2 * count * samples);
  trial.run(
      [&] {
        formBeams(reinterpret_cast<Complex *>(beams.data()),
                  reinterpret_cast<const Complex *>(weights.data()),
                  reinterpret_cast<const Complex *>(signals.data()), count,
                  antennas, samples);
      },
      beams);
}

void runStepWave(Trial &trial) {
  const int n = trial.side * 3 / 32;
  Floats older = noise<float>(n * n * n, 1);
  const Floats now = noise<float>(older.size(), 2),
               speed = noise<float>(older.size(), 3);
  trial.run([&] { stepWave(older, now, speed, n); }, older);
}

void runKinship(Trial &trial) {
  const auto genotypes = noise<unsigned char>(2 * trial.square, 1, 3, 0);
  Floats related(trial.square);
  trial.run(
      [&] {
        kinship(related.data(), genotypes.data(), 2 * trial.side, trial.side);
      },
      related);
}

void runWorstDrawdown(Trial &trial) {
  const Floats prices = noise<float>(trial.big, 1, 100, 1);
  Floats worst(trial.big / 256);
  trial.run([&] { worstDrawdown(worst, prices, 256); }, worst);
}

void runCoilsLast(Trial &trial) {
  const int coils = 32, slices = 48, side = trial.side / 16;
  const Floats in = noise<float>(coils * slices * side * side, 1);
  Floats out(in.size());
  trial.run([&] { coilsLast(out.data(), in.data(), coils, slices, side); },
            out);
}

void runFilterBank(Trial &trial) {
  const int channels = 64, length = trial.square / 16, order = 24;
  const Floats in = noise<float>(channels * length, 1),
               taps = noise<float>(channels * order, 2);
  Floats out(in.size());
  trial.run(
      [&] {
        filterBank(out.data(), in.data(), taps.data(), channels, length, order);
      },
      out);
}

void runLogEvidence(Trial &trial) {
  const int models = 10;
  Floats total(trial.square / 2);
  const Floats scores = noise<float>(total.size() * models, 1, 20);
  trial.run([&] { logEvidence(total, scores, models); }, total);
}

void runBlendOver(Trial &trial) {
  auto below = noise<unsigned char>(trial.big, 1, 256, 0);
  const auto above = noise<unsigned char>(trial.big, 2, 256, 0);
  trial.run(
      [&] {
        blendOver(
            {reinterpret_cast<Pixel *>(below.data()), trial.big / 4},
            {reinterpret_cast<const Pixel *>(above.data()), trial.big / 4});
      },
      below);
}

void runOdometers(Trial &trial) {
  const std::vector<int> ticks = noise<int>(4 * trial.square, 1, 9, 0);
  std::vector<int> distance(ticks.size());
  trial.run([&] { odometers(distance.data(), ticks.data(), 4, trial.square); },
            distance);
}

void runNormalMatrix(Trial &trial) {
  const int rows = trial.square / 8, features = 24;
  const std::vector<double> table = noise<double>(rows * features, 1);
  std::vector<double> out(features * features);
  trial.run([&] { normalMatrix(out.data(), table.data(), rows, features); },
            out);
}

void runGatherNeighbours(Trial &trial) {
  const int nodes = trial.square / 32, width = 48;
  const SkewedGraph graph(nodes, 2, 8);
  const Floats state = noise<float>(nodes * width, 3);
  Floats next(state.size());
  trial.run(
      [&] { gatherNeighbours(next, state, graph.start, graph.column, width); },
      next);
}

void runBestMatch(Trial &trial) {
  const int count = trial.side, known = 4 * trial.side, width = 384;
  const auto queries = noise<_Float16>(count * width, 1),
             texts = noise<_Float16>(known * width, 2);
  Floats score(count);
  trial.run(
      [&] {
        bestMatch(score.data(), queries.data(), texts.data(), count, known,
                  width);
      },
      score);
}

void runValuePortfolios(Trial &trial) {
  const int portfolios = 4, scenarios = 2 * trial.side, assets = trial.side;
  const auto holdings = noise<float>(portfolios * assets, 1),
             prices = noise<float>(scenarios * assets, 2);
  Floats value(portfolios * scenarios);
  trial.run(
      [&] {
        valuePortfolios(value.data(), holdings.data(), prices.data(),
                        portfolios, scenarios, assets);
      },
      value);
}

void runCountLetters(Trial &trial) {
  const int documents = trial.side / 2, length = 16 * trial.side;
  const auto texts = noise<std::uint8_t>(documents * length, 1, 256, 0);
  std::vector<int> counts(documents * 256);
  trial.run(
      [&] { countLetters(counts.data(), texts.data(), documents, length); },
      counts);
}

void runFactorBlocks(Trial &trial) {
  const int cells = trial.side / 2, species = 53;
  const auto blocks = noise<double>(cells * species * species, 1);
  std::vector<double> factors(blocks.size());
  trial.run(
      [&] { factorBlocks(factors.data(), blocks.data(), cells, species); },
      factors);
}

} // namespace

std::span<const Case> fieldCases() {
  static constexpr Case cases[] = {{"formBeams", runFormBeams},
                                   {"stepWave", runStepWave},
                                   {"kinship", runKinship},
                                   {"worstDrawdown", runWorstDrawdown},
                                   {"coilsLast", runCoilsLast},
                                   {"filterBank", runFilterBank},
                                   {"logEvidence", runLogEvidence},
                                   {"blendOver", runBlendOver},
                                   {"odometers", runOdometers},
                                   {"normalMatrix", runNormalMatrix},
                                   {"gatherNeighbours", runGatherNeighbours},
                                   {"bestMatch", runBestMatch},
                                   {"valuePortfolios", runValuePortfolios},
                                   {"countLetters", runCountLetters},
                                   {"factorBlocks", runFactorBlocks}};
  return cases;
}

} // namespace everyday
