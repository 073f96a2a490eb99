// PNG by libpng, and JPEG by libjpeg. Each function throws std::runtime_error
// with the cause, and a decoder does so for any damage that its library finds.

#ifndef TORNADO_EXAMPLES_COMMON_CODECS_H
#define TORNADO_EXAMPLES_COMMON_CODECS_H

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace examples {

/// The most that a file can have: enough for a phone's 108-megapixel photo.
inline constexpr std::int64_t maxPixels = std::int64_t{1} << 27;
/// libpng writes no longer side.
inline constexpr std::int64_t maxSide = 1'000'000;

/// A picture as its file stores it.
struct Raster {
  static constexpr std::size_t pixelSize = 4;

  /// Throws, before it takes any memory, for a size beyond those limits.
  Raster(std::int64_t width, std::int64_t height);

  std::uint8_t *row(int y) { return &pixels[pixelSize * width * y]; }

  int width, height;
  /// Row by row. RGBA, or CMYK in which 255 is no ink.
  std::vector<std::uint8_t> pixels;
  bool isCmyk = false;
  /// Each may be empty. The EXIF data starts with `exifMark`.
  std::string colorProfile, exif;
};

inline constexpr std::string_view exifMark{"Exif\0\0", 6};

struct Damage : std::runtime_error {
  explicit Damage(const std::string &cause)
      : runtime_error("the picture is truncated, damaged or of an unsupported "
                      "kind (" +
                      cause + ")") {}
};

Raster decodePng(std::string_view file);
Raster decodeJpeg(std::string_view file);

/// `pixels` are RGB or RGBA, as their number tells.
std::string encodePng(std::span<const std::uint8_t> pixels, int width,
                      int height);

} // namespace examples

#endif // TORNADO_EXAMPLES_COMMON_CODECS_H
