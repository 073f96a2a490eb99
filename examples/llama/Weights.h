// The formats of weights, as GGUF lays them out. Loops read every format
// through `weightAt`, so a matrix is never unpacked.

#ifndef TORNADO_EXAMPLES_LLAMA_WEIGHTS_H
#define TORNADO_EXAMPLES_LLAMA_WEIGHTS_H

#include <cstdint>
#include <span>

namespace llama {

/// 32 weights of 8 bits, with one scale.
struct BlockQ8 {
  _Float16 scale;
  std::int8_t quants[32];
};

/// 32 weights of 4 bits: the first 16 in the low halves of the bytes.
struct BlockQ4 {
  _Float16 scale;
  std::uint8_t quants[16];
};

/// The same, counted up from a least weight. A Q4_0 file that was made with an
/// importance matrix keeps some matrices like this.
struct BlockQ4Offset {
  _Float16 scale, least;
  std::uint8_t quants[16];
};

/// 256 weights of 6 bits. Most Q4_0 files keep their output matrix like this.
struct BlockQ6 {
  std::uint8_t lows[128], highs[64];
  std::int8_t scales[16];
  _Float16 scale;
};

inline float weightAt(const float *weights, std::size_t i) {
  return weights[i];
}

inline float weightAt(const _Float16 *weights, std::size_t i) {
  return weights[i];
}

inline float weightAt(const BlockQ8 *blocks, std::size_t i) {
  const BlockQ8 &block = blocks[i / 32];
  return static_cast<float>(block.scale) * block.quants[i % 32];
}

inline float weightAt(const BlockQ4 *blocks, std::size_t i) {
  const BlockQ4 &block = blocks[i / 32];
  const int quant = block.quants[i % 16] >> (i / 16 % 2 * 4) & 15;
  return static_cast<float>(block.scale) * (quant - 8);
}

inline float weightAt(const BlockQ4Offset *blocks, std::size_t i) {
  const BlockQ4Offset &block = blocks[i / 32];
  const int quant = block.quants[i % 16] >> (i / 16 % 2 * 4) & 15;
  return static_cast<float>(block.scale) * quant +
         static_cast<float>(block.least);
}

inline float weightAt(const BlockQ6 *blocks, std::size_t i) {
  const BlockQ6 &block = blocks[i / 256];
  const std::size_t half = i / 128 % 2, quarter = i / 32 % 4;
  const int low = block.lows[half * 64 + i % 64] >> (quarter / 2 * 4) & 15;
  const int high = block.highs[half * 32 + i % 32] >> (quarter * 2) & 3;
  return static_cast<float>(block.scale) * block.scales[i / 16 % 16] *
         (low + high * 16 - 32);
}

/// The values are GGUF's.
enum class Format : std::uint8_t {
  F32 = 0,
  F16 = 1,
  Q4 = 2,
  Q4Offset = 3,
  Q8 = 8,
  Q6 = 14,
};

/// Row by row, in the mapped file.
struct Matrix {
  Format format = Format::F32;
  std::size_t rows = 0, columns = 0;
  std::span<const std::byte> bytes;

  /// Calls `action` with a pointer that `weightAt` takes.
  template <typename Action>
  void withWeights(Action action) const {
    const void *data = bytes.data();
    switch (format) {
    case Format::F32:
      return action(static_cast<const float *>(data));
    case Format::F16:
      return action(static_cast<const _Float16 *>(data));
    case Format::Q4:
      return action(static_cast<const BlockQ4 *>(data));
    case Format::Q4Offset:
      return action(static_cast<const BlockQ4Offset *>(data));
    case Format::Q8:
      return action(static_cast<const BlockQ8 *>(data));
    case Format::Q6:
      return action(static_cast<const BlockQ6 *>(data));
    }
  }
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_WEIGHTS_H
