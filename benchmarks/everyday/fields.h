// Loops of the same kinds as those of loops.h, from other fields. Speed comes
// from the compiler: do not edit them.

#ifndef TORNADO_BENCHMARKS_EVERYDAY_FIELDS_H
#define TORNADO_BENCHMARKS_EVERYDAY_FIELDS_H

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace fields {

using Complex = std::complex<float>;
using Floats = std::vector<float>;

/// Radio astronomy.
inline void formBeams(Complex *beams, const Complex *weights,
                      const Complex *signals, int count, int antennas,
                      int samples) {
  [[tornado::parallel]] for (int b = 0; b < count; ++b)
    for (int t = 0; t < samples; ++t) {
      Complex sum = 0;
      for (int a = 0; a < antennas; ++a)
        sum += std::conj(weights[b * antennas + a]) * signals[a * samples + t];
      beams[b * samples + t] = sum;
    }
}

/// Seismic imaging.
inline void stepWave(Floats &older, const Floats &now, const Floats &speed,
                     int n) {
  const float weight[] = {-7.5F, 4.0F / 3, -1.0F / 12};
  [[tornado::parallel]] for (int z = 2; z < n - 2; ++z)
    for (int y = 2; y < n - 2; ++y)
      for (int x = 2; x < n - 2; ++x) {
        const int p = (z * n + y) * n + x;
        float curve = weight[0] * now[p];
        for (int r = 1; r <= 2; ++r)
          curve += weight[r] *
                   (now[p - r] + now[p + r] + now[p - r * n] + now[p + r * n] +
                    now[p - r * n * n] + now[p + r * n * n]);
        older[p] = 2 * now[p] - older[p] + speed[p] * curve;
      }
}

/// Genetics.
inline void kinship(float *related, const std::uint8_t *genotypes, int markers,
                    int people) {
  [[tornado::parallel]] for (int i = 0; i < people; ++i)
    for (int j = 0; j < people; ++j) {
      int shared = 0;
      for (int m = 0; m < markers; ++m)
        shared += genotypes[m * people + i] * genotypes[m * people + j];
      related[i * people + j] = static_cast<float>(shared) / markers;
    }
}

/// Finance.
inline void worstDrawdown(Floats &worst, const Floats &prices,
                          std::size_t days) {
  [[tornado::parallel]] for (std::size_t path = 0; path < worst.size();
                             ++path) {
    float peak = 0, loss = 0;
    for (std::size_t day = 0; day < days; ++day) {
      const float price = prices[day * worst.size() + path];
      peak = std::max(peak, price);
      loss = std::max(loss, peak - price);
    }
    worst[path] = loss;
  }
}

/// Magnetic resonance.
inline void coilsLast(float *out, const float *in, int coils, int slices,
                      int side) {
  [[tornado::parallel]] for (int c = 0; c < coils; ++c)
    for (int s = 0; s < slices; ++s)
      for (int y = 0; y < side; ++y)
        for (int x = 0; x < side; ++x)
          out[((y * slices + s) * side + x) * coils + c] =
              in[((c * slices + s) * side + y) * side + x];
}

/// Audio.
inline void filterBank(float *out, const float *in, const float *taps,
                       int channels, int length, int order) {
  [[tornado::parallel]] for (int c = 0; c < channels; ++c)
    for (int t = 0; t < length; ++t) {
      float sum = 0;
      for (int k = 0; k < order && k <= t; ++k)
        sum += taps[c * order + k] * in[c * length + t - k];
      out[c * length + t] = sum;
    }
}

/// Statistics.
inline void logEvidence(Floats &total, const Floats &scores, int models) {
  [[tornado::parallel]] for (std::size_t i = 0; i < total.size(); ++i) {
    const float *own = &scores[i * models];
    const float top = *std::max_element(own, own + models);
    float sum = 0;
    for (int m = 0; m < models; ++m)
      sum += std::exp(own[m] - top);
    total[i] = top + std::log(sum);
  }
}

struct Pixel {
  std::uint8_t red, green, blue, alpha;
};

/// Compositing.
inline void blendOver(std::span<Pixel> below, std::span<const Pixel> above) {
  [[tornado::parallel]] for (std::size_t i = 0; i < below.size(); ++i) {
    const Pixel top = above[i];
    auto mix = [&](std::uint8_t &old, int own) {
      old = (own * top.alpha + old * (255 - top.alpha)) / 255;
    };
    mix(below[i].red, top.red), mix(below[i].green, top.green),
        mix(below[i].blue, top.blue);
  }
}

/// Telemetry.
inline void odometers(int *distance, const int *ticks, int wheels,
                      int samples) {
  [[tornado::parallel]] for (int w = 0; w < wheels; ++w) {
    int total = 0;
    for (int t = 0; t < samples; ++t) {
      total += ticks[w * samples + t];
      distance[w * samples + t] = total;
    }
  }
}

/// Regression.
inline void normalMatrix(double *out, const double *table, int rows,
                         int features) {
  [[tornado::parallel]] for (int i = 0; i < features; ++i)
    for (int j = 0; j < features; ++j) {
      out[i * features + j] = 0;
      for (int r = 0; r < rows; ++r)
        out[i * features + j] +=
            table[r * features + i] * table[r * features + j];
    }
}

/// Learning on graphs.
inline void gatherNeighbours(Floats &next, const Floats &state,
                             const std::vector<int> &start,
                             const std::vector<int> &neighbour, int width) {
  [[tornado::parallel]] for (std::size_t v = 0; v < start.size() - 1; ++v)
    for (int f = 0; f < width; ++f) {
      float sum = 0;
      for (int e = start[v]; e < start[v + 1]; ++e)
        sum += state[neighbour[e] * width + f];
      next[v * width + f] = sum;
    }
}

/// Search.
inline void bestMatch(float *score, const _Float16 *queries,
                      const _Float16 *texts, int count, int known, int width) {
  [[tornado::parallel]] for (int q = 0; q < count; ++q) {
    float best = -1e30F;
    for (int t = 0; t < known; ++t) {
      float dot = 0;
      for (int d = 0; d < width; ++d)
        dot += static_cast<float>(queries[q * width + d]) *
               static_cast<float>(texts[t * width + d]);
      best = std::max(best, dot);
    }
    score[q] = best;
  }
}

/// Finance.
inline void valuePortfolios(float *value, const float *holdings,
                            const float *prices, int portfolios, int scenarios,
                            int assets) {
  [[tornado::parallel]] for (int p = 0; p < portfolios; ++p)
    for (int s = 0; s < scenarios; ++s) {
      float sum = 0;
      for (int a = 0; a < assets; ++a)
        sum += holdings[p * assets + a] * prices[s * assets + a];
      value[p * scenarios + s] = sum;
    }
}

/// Linguistics.
inline void countLetters(int *counts, const std::uint8_t *texts, int documents,
                         int length) {
  [[tornado::parallel]] for (int d = 0; d < documents; ++d) {
    int *own = counts + d * 256;
    std::fill(own, own + 256, 0);
    for (int at = 0; at < length; ++at)
      ++own[texts[d * length + at]];
  }
}

/// Chemical kinetics.
inline void factorBlocks(double *factors, const double *blocks, int cells,
                         int species) {
  [[tornado::parallel]] for (int c = 0; c < cells; ++c) {
    double *a = factors + c * species * species;
    for (int i = 0; i < species; ++i)
      for (int j = 0; j < species; ++j)
        a[i * species + j] =
            blocks[(c * species + i) * species + j] + (i == j ? species : 0);
    for (int k = 0; k < species; ++k)
      for (int i = k + 1; i < species; ++i) {
        const double ratio = a[i * species + k] /= a[k * species + k];
        for (int j = k + 1; j < species; ++j)
          a[i * species + j] -= ratio * a[k * species + j];
      }
  }
}

} // namespace fields

#endif // TORNADO_BENCHMARKS_EVERYDAY_FIELDS_H
