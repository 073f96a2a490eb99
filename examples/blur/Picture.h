#ifndef TORNADO_EXAMPLES_BLUR_PICTURE_H
#define TORNADO_EXAMPLES_BLUR_PICTURE_H

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace blur {

/// One byte per pixel, row by row.
using Channel = std::vector<std::uint8_t>;

enum Component : std::uint8_t { Red, Green, Blue, Alpha };
inline constexpr std::array colors{Red, Green, Blue};

struct Picture {
  /// Opaque and white.
  Picture(int width, int height);

  int width;
  int height;
  /// Indexed by Component.
  std::array<Channel, 4> channels;
};

/// Sharp-edged shapes, on which a blur is easy to see.
Picture drawPicture();

/// Reads a PNG or JPEG; grey becomes equal red, green and blue. Throws
/// std::runtime_error, with the path and the cause.
Picture readPicture(const std::string &path);

/// Leaves out the alpha channel of an opaque picture. Throws likewise.
void writePng(const Picture &picture, const std::string &path);

} // namespace blur

#endif // TORNADO_EXAMPLES_BLUR_PICTURE_H
