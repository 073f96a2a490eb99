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

struct Picture {
  /// Opaque and white.
  Picture(int width, int height);

  /// The colours, and alpha unless the picture is opaque.
  std::vector<Component> components() const;

  int width;
  int height;
  /// Indexed by Component. The colours are sRGB, and not scaled by alpha.
  std::array<Channel, 4> channels;
};

/// Reads a PNG or JPEG as a viewer shows it: upright, and with its colour
/// profile applied. Throws std::runtime_error, with the path and the cause.
Picture readPicture(const std::string &path);

/// Leaves out the alpha channel of an opaque picture. Throws likewise, and then
/// leaves the file as it was.
void writePng(const Picture &picture, const std::string &path);

} // namespace examples

#endif // TORNADO_EXAMPLES_COMMON_PICTURE_H
