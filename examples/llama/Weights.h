// The formats of weights, as GGUF lays them out. Loops read them in place, so
// a matrix is never unpacked.
//
// A block has a small integer for each weight, and a Scale or a Line for each
// group of them.

#ifndef TORNADO_EXAMPLES_LLAMA_WEIGHTS_H
#define TORNADO_EXAMPLES_LLAMA_WEIGHTS_H

#include <bit>
#include <cstdint>
#include <span>

namespace llama {

using Half = _Float16;

/// The upper half of a float. GCC has `__bf16` only from version 13.
struct BFloat {
  std::uint16_t bits;
};

inline float weightAt(const float *row, std::size_t i) { return row[i]; }
inline float weightAt(const Half *row, std::size_t i) { return row[i]; }
inline float weightAt(const BFloat *row, std::size_t i) {
  return std::bit_cast<float>(std::uint32_t{row[i].bits} << 16);
}

/// These turn a group's integers into weights. Given the sum of some integers
/// times factors, and that of the factors, they give that of the weights.
struct Scale {
  float scale;
  float operator()(float quants, float) const { return scale * quants; }
};
struct Line {
  float scale, offset;
  float operator()(float quants, float factors) const {
    return scale * quants + offset * factors;
  }
};

/// Numbers of 4 bits come in stretches. The first half of a stretch lies in the
/// low halves of its bytes, and the second in the high ones.
template <std::size_t Stretch>
int nibbleAt(const std::uint8_t *bytes, std::size_t i) {
  constexpr std::size_t half = Stretch / 2;
  return bytes[i / Stretch * half + i % half] >> (i / half % 2 * 4) & 15;
}

/// The levels of the IQ4 formats, which lie closer together near zero.
inline int levelOf(int nibble) {
  static constexpr std::int8_t levels[16] = {
      -127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
  return levels[nibble];
}

struct BlockQ8 {
  static constexpr std::size_t size = 32, groupSize = 32;
  Half scale;
  std::int8_t quants[32];

  int operator[](std::size_t i) const { return quants[i]; }
  Scale lineOf(std::size_t) const { return {scale}; }
};

struct BlockQ4 {
  static constexpr std::size_t size = 32, groupSize = 32;
  Half scale;
  std::uint8_t quants[16];

  int operator[](std::size_t i) const { return nibbleAt<32>(quants, i) - 8; }
  Scale lineOf(std::size_t) const { return {scale}; }
};

struct BlockQ4Offset {
  static constexpr std::size_t size = 32, groupSize = 32;
  Half scale, least;
  std::uint8_t quants[16];

  int operator[](std::size_t i) const { return nibbleAt<32>(quants, i); }
  Line lineOf(std::size_t) const { return {scale, least}; }
};

/// 32 numbers of 5 bits.
struct FiveBits {
  std::uint16_t highs[2];
  std::uint8_t lows[16];

  int operator[](std::size_t i) const {
    return nibbleAt<32>(lows, i) | (highs[i / 16] >> i % 16 & 1) << 4;
  }
};

struct BlockQ5 {
  static constexpr std::size_t size = 32, groupSize = 32;
  Half scale;
  FiveBits quants;

  int operator[](std::size_t i) const { return quants[i] - 16; }
  Scale lineOf(std::size_t) const { return {scale}; }
};

struct BlockQ5Offset {
  static constexpr std::size_t size = 32, groupSize = 32;
  Half scale, least;
  FiveBits quants;

  int operator[](std::size_t i) const { return quants[i]; }
  Line lineOf(std::size_t) const { return {scale, least}; }
};

/// A scale and an offset for each of 8 groups, as multiples of 6 bits. The last
/// four groups keep their two high bits above those of the first four.
struct GroupScales {
  Half scaleUnit, offsetUnit;
  std::uint8_t scales[4], offsets[4], rest[4];

  Line operator[](std::size_t group) const {
    const int scale = scales[group % 4], offset = offsets[group % 4],
              lows = rest[group % 4];
    const bool isEarly = group < 4;
    return {float{scaleUnit} *
                (isEarly ? scale & 63 : (lows & 15) | scale >> 6 << 4),
            -float{offsetUnit} *
                (isEarly ? offset & 63 : lows >> 4 | offset >> 6 << 4)};
  }
};

struct BlockQ4K {
  static constexpr std::size_t size = 256, groupSize = 32, sharers = 2;
  GroupScales groups;
  std::uint8_t quants[128];

  int at(std::size_t stretch, std::size_t sharer, std::size_t i) const {
    return quants[stretch * 32 + i] >> sharer * 4 & 15;
  }
  Line lineOf(std::size_t group) const { return groups[group]; }
};

struct BlockQ5K {
  static constexpr std::size_t size = 256, groupSize = 32, sharers = 2;
  GroupScales groups;
  std::uint8_t highs[32], lows[128];

  int at(std::size_t stretch, std::size_t sharer, std::size_t i) const {
    const int high = highs[i] >> (stretch * 2 + sharer) & 1;
    return (lows[stretch * 32 + i] >> sharer * 4 & 15) | high << 4;
  }
  Line lineOf(std::size_t group) const { return groups[group]; }
};

struct BlockQ6K {
  static constexpr std::size_t size = 256, groupSize = 16, sharers = 4;
  std::uint8_t lows[128], highs[64];
  std::int8_t scales[16];
  Half scale;

  int at(std::size_t stretch, std::size_t sharer, std::size_t i) const {
    const int low = lows[stretch * 64 + sharer % 2 * 32 + i] >> sharer / 2 * 4,
              high = highs[stretch * 32 + i] >> sharer * 2;
    return ((low & 15) | (high & 3) << 4) - 32;
  }
  Scale lineOf(std::size_t group) const {
    return {float{scale} * scales[group]};
  }
};

struct BlockLevels {
  static constexpr std::size_t size = 32, groupSize = 32;
  Half scale;
  std::uint8_t quants[16];

  int operator[](std::size_t i) const {
    return levelOf(nibbleAt<32>(quants, i));
  }
  Scale lineOf(std::size_t) const { return {scale}; }
};

/// Each group of 32 has a scale of 6 bits.
struct BlockGroupedLevels {
  static constexpr std::size_t size = 256, groupSize = 32;
  Half scaleUnit;
  std::uint16_t scaleHighs;
  std::uint8_t scaleLows[4], quants[128];

  int operator[](std::size_t i) const {
    return levelOf(nibbleAt<32>(quants, i));
  }
  Scale lineOf(std::size_t group) const {
    const int scale =
        nibbleAt<2>(scaleLows, group) | (scaleHighs >> 2 * group & 3) << 4;
    return {float{scaleUnit} * (scale - 32)};
  }
};

/// A block is cut into stretches of so many times 32 weights, which have their
/// bits in the same bytes.
template <typename Block>
constexpr std::size_t sharersIn() {
  if constexpr (requires { Block::sharers; })
    return Block::sharers;
  else
    return 1;
}

template <typename Block>
int quantAt(const Block &block, std::size_t stretch, std::size_t sharer,
            std::size_t i) {
  if constexpr (sharersIn<Block>() > 1)
    return block.at(stretch, sharer, i);
  else
    return block[stretch * 32 + i];
}

template <typename Block>
float weightAt(const Block *row, std::size_t i) {
  constexpr std::size_t sharers = sharersIn<Block>();
  const Block &block = row[i / Block::size];
  const std::size_t at = i % Block::size;
  return block.lineOf(at / Block::groupSize)(
      quantAt(block, at / (32 * sharers), at / 32 % sharers, at % 32), 1);
}

template <typename Block>
constexpr std::size_t weightsIn() {
  if constexpr (requires { Block::size; })
    return Block::size;
  else
    return 1;
}

/// The values are GGUF's.
enum class Format : std::uint8_t {
  F32 = 0,
  F16 = 1,
  Q4 = 2,
  Q4Offset = 3,
  Q5 = 6,
  Q5Offset = 7,
  Q8 = 8,
  Q4K = 12,
  Q5K = 13,
  Q6K = 14,
  Levels = 20,
  GroupedLevels = 23,
  BF16 = 30,
};

/// Row by row, in the mapped file.
struct Matrix {
  Format format = Format::F32;
  std::size_t rows = 0, columns = 0;
  std::span<const std::byte> bytes;

  bool hasBlocks() const {
    return format != Format::F32 && format != Format::F16 &&
           format != Format::BF16;
  }

  /// Calls `action` with a pointer that `weightAt` takes, unless the format is
  /// none of the above.
  template <typename Action>
  void withWeights(Action action) const {
    const void *data = bytes.data();
    switch (format) {
    case Format::F32:
      return action(static_cast<const float *>(data));
    case Format::F16:
      return action(static_cast<const Half *>(data));
    case Format::Q4:
      return action(static_cast<const BlockQ4 *>(data));
    case Format::Q4Offset:
      return action(static_cast<const BlockQ4Offset *>(data));
    case Format::Q5:
      return action(static_cast<const BlockQ5 *>(data));
    case Format::Q5Offset:
      return action(static_cast<const BlockQ5Offset *>(data));
    case Format::Q8:
      return action(static_cast<const BlockQ8 *>(data));
    case Format::Q4K:
      return action(static_cast<const BlockQ4K *>(data));
    case Format::Q5K:
      return action(static_cast<const BlockQ5K *>(data));
    case Format::Q6K:
      return action(static_cast<const BlockQ6K *>(data));
    case Format::Levels:
      return action(static_cast<const BlockLevels *>(data));
    case Format::GroupedLevels:
      return action(static_cast<const BlockGroupedLevels *>(data));
    case Format::BF16:
      return action(static_cast<const BFloat *>(data));
    }
  }
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_WEIGHTS_H
