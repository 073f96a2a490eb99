#include "Products.h"

#include <limits>
#include <utility>

namespace llama {

using std::size_t;

template <bool HasGains>
static void quantize(const float *values, const float *gains, size_t groups,
                     Bytes &bytes) {
  constexpr size_t size = Bytes::groupSize;
  std::int8_t *quants = bytes.quants.data();
  float *scales = bytes.scales.data(), *squares = bytes.squares.data();
  [[tornado::parallel]]
  for (size_t group = 0; group < groups; ++group) {
    const size_t first = group * size;
    auto at = [&](size_t i) {
      return HasGains ? values[first + i] * gains[first + i]
                      : values[first + i];
    };
    float top = std::numeric_limits<float>::min() * 127, sum = 0, total = 0;
    for (size_t i = 0; i < size; ++i) {
      top = std::fmax(top, std::fabs(at(i)));
      sum += at(i);
      total += values[first + i] * values[first + i];
    }
    // A byte cannot hold a NaN, so the scale passes it on.
    for (size_t i = 0; i < size; ++i)
      quants[first + i] = static_cast<std::int8_t>(
          std::rint(std::fmax(at(i) * (127 / top), -127.0F)));
    scales[group] = std::isnan(sum) ? sum : top / 127;
    squares[group] = total;
  }
}

void quantize(const Row &in) {
  const size_t groups = in.values.size() / Bytes::groupSize;
  if (in.gains.empty())
    quantize<false>(in.values.data(), nullptr, groups, in.bytes);
  else
    quantize<true>(in.values.data(), in.gains.data(), groups, in.bytes);
}

/// The sum of one group's weights times their bytes. The group starts at weight
/// `first` of a sharer, in one of the row's stretches.
template <typename Block>
static float multiplyGroup(const Block *row, size_t stretch, size_t sharer,
                           size_t first, const std::int8_t *quants) {
  constexpr size_t sharers = sharersIn<Block>(),
                   stretches = Block::size / 32 / sharers;
  const Block &block = row[stretch / stretches];
  const size_t own = stretch % stretches;
  int products = 0, total = 0;
  for (size_t i = 0; i < Block::groupSize; ++i) {
    products += quantAt(block, own, sharer, first + i) * quants[first + i];
    total += quants[first + i];
  }
  return block.lineOf(((own * sharers + sharer) * 32 + first) /
                      Block::groupSize)(products, total);
}

template <size_t Count, typename Action>
static void forEachBelow(Action action) {
  [&]<size_t... Each>(std::index_sequence<Each...>) {
    (action(Each), ...);
  }(std::make_index_sequence<Count>());
}

/// With `IsGated`, `gates` is a second matrix that the result is gated by.
template <bool HasGains, bool IsGated, typename Block>
static void multiply(float *out, Then then, const Block *weights,
                     const Block *gates, size_t rows, const Row &in) {
  const size_t columns = in.values.size(),
               blocks = columns / weightsIn<Block>();
  const float *values = in.values.data(), *gains = in.gains.data();
  const std::int8_t *quants = in.bytes.quants.data();
  const float *scales = in.bytes.scales.data(),
              *groupSquares = in.bytes.squares.data();
  const float epsilon = in.epsilon;
  const bool isNormed = !in.gains.empty();
  [[tornado::parallel]]
  for (size_t row = 0; row < rows; ++row) {
    float sum = 0, gate = 0, squares = 0;
    if constexpr (weightsIn<Block>() == 1) {
      for (size_t i = 0; i < columns; ++i) {
        const float value = HasGains ? values[i] * gains[i] : values[i];
        sum += weightAt(weights + row * blocks, i) * value;
        if constexpr (IsGated)
          gate += weightAt(gates + row * blocks, i) * value;
        if constexpr (HasGains)
          squares += values[i] * values[i];
      }
    } else {
      constexpr size_t parts = Bytes::groupSize / Block::groupSize;
      constexpr size_t sharers = sharersIn<Block>();
      for (size_t step = 0; step < columns / Block::groupSize / sharers; ++step)
        forEachBelow<sharers>([&](size_t sharer) {
          const size_t stretch = step / parts, at = stretch * sharers + sharer;
          auto product = [&](const Block *matrix) {
            return multiplyGroup(matrix + row * blocks, stretch, sharer,
                                 step % parts * Block::groupSize,
                                 quants + at * Bytes::groupSize) *
                   scales[at];
          };
          sum += product(weights);
          if constexpr (IsGated)
            gate += product(gates);
          squares += groupSquares[at] / parts;
        });
    }
    const float scale =
        HasGains && isNormed ? 1 / std::sqrt(squares / columns + epsilon) : 1;
    if constexpr (IsGated)
      out[row] = gated(sum * scale, gate * scale);
    else
      finish(out[row], then, sum * scale);
  }
}

void multiplyRow(float *out, Then then, const Matrix &matrix, const Row &in) {
  matrix.withWeights([&]<typename Block>(const Block *weights) {
    // Gains cost a product with blocks nothing, so one loop serves both.
    if constexpr (weightsIn<Block>() == 1)
      if (in.gains.empty())
        return multiply<false, false>(out, then, weights, weights, matrix.rows,
                                      in);
    multiply<true, false>(out, then, weights, weights, matrix.rows, in);
  });
}

void gateRow(float *out, const Matrix &gate, const Matrix &up, const Row &in) {
  up.withWeights([&]<typename Block>(const Block *weights) {
    const void *gates = gate.bytes.data();
    multiply<true, true>(out, Then::Replace, weights,
                         static_cast<const Block *>(gates), up.rows, in);
  });
}

} // namespace llama
