#ifndef TORNADO_EXAMPLES_COMMON_PICTURE_H
#define TORNADO_EXAMPLES_COMMON_PICTURE_H

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace examples {

/// One byte per pixel, row by row.
using Channel = std::vector<std::uint8_t>;

enum Component : std::uint8_t { Red, Green, Blue, Alpha };
inline constexpr std::array colors{Red, Green, Blue};

/// The most that a file can have, since stb counts bytes in an `int`.
inline constexpr std::int64_t maxPixels = std::int64_t{1} << 27;

struct Picture {
  /// Opaque and white.
  Picture(int width, int height);

  int width;
  int height;
  /// Indexed by Component.
  std::array<Channel, 4> channels;
};

/// Reads a PNG or JPEG; grey becomes equal red, green and blue. Throws
/// std::runtime_error, with the path and the cause.
Picture readPicture(const std::string &path);

/// Leaves out the alpha channel of an opaque picture. Throws likewise.
void writePng(const Picture &picture, const std::string &path);

} // namespace examples

#endif // TORNADO_EXAMPLES_COMMON_PICTURE_H
