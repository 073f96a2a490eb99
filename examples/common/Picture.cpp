#include "Picture.h"

#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>
#include <memory>
#include <stdexcept>

namespace examples {

/// stb counts bytes in an `int`.
constexpr std::size_t maxFileSize = std::numeric_limits<int>::max();
constexpr std::uint8_t full = 255;

[[noreturn]] static void refuse(const std::string &action,
                                const std::string &path,
                                const std::string &cause) {
  throw std::runtime_error("cannot " + action + " '" + path + "': " + cause);
}

Picture::Picture(int width, int height) : width(width), height(height) {
  channels.fill(Channel(static_cast<std::size_t>(width) * height, full));
}

/// stb reads more formats, but accepts some of them even when truncated.
static bool isPngOrJpeg(std::string_view bytes) {
  return bytes.starts_with("\x89PNG") || bytes.starts_with("\xFF\xD8");
}

static std::string readPictureFile(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    bytes.append(block.data(), file.gcount());
    if (!isPngOrJpeg(bytes))
      refuse("read", path, "it is neither a PNG nor a JPEG");
    if (bytes.size() > maxFileSize)
      refuse("read", path, "the file must be smaller than 2 GiB");
  }
  if (!file.eof())
    refuse("read", path, std::strerror(errno));
  if (bytes.empty())
    refuse("read", path, "the file is empty");
  return bytes;
}

Picture readPicture(const std::string &path) {
  const std::string file = readPictureFile(path);
  const auto *bytes = reinterpret_cast<const stbi_uc *>(file.data());
  const int size = static_cast<int>(file.size());
  int width = 0, height = 0, components = 0;
  if (stbi_info_from_memory(bytes, size, &width, &height, &components) &&
      std::int64_t{width} * height > maxPixels)
    refuse("read", path,
           "it has more than " + std::to_string(maxPixels) + " pixels");
  const std::unique_ptr<stbi_uc, void (*)(void *)> pixels(
      stbi_load_from_memory(bytes, size, &width, &height, &components,
                            STBI_rgb_alpha),
      stbi_image_free);
  if (!pixels)
    refuse("read", path,
           "the picture is truncated, damaged or of an unsupported kind");

  Picture picture(width, height);
  const stbi_uc *next = pixels.get();
  for (int at = 0; at < width * height; ++at)
    for (Channel &channel : picture.channels)
      channel[at] = *next++;
  return picture;
}

void writePng(const Picture &picture, const std::string &path) {
  const bool isOpaque =
      std::ranges::all_of(picture.channels[Alpha],
                          [](std::uint8_t alpha) { return alpha == full; });
  const int components = isOpaque ? STBI_rgb : STBI_rgb_alpha;
  std::vector<std::uint8_t> pixels;
  pixels.reserve(picture.channels[Red].size() * components);
  for (int at = 0; at < picture.width * picture.height; ++at)
    for (int component = 0; component < components; ++component)
      pixels.push_back(picture.channels[component][at]);

  // stbi_write_png would not notice a full disk.
  std::ofstream file(path, std::ios::binary);
  if (!file)
    refuse("write", path, std::strerror(errno));
  const auto append = [](void *stream, void *data, int size) {
    static_cast<std::ofstream *>(stream)->write(static_cast<char *>(data),
                                                size);
  };
  if (!stbi_write_png_to_func(append, &file, picture.width, picture.height,
                              components, pixels.data(),
                              picture.width * components))
    refuse("write", path, "out of memory");
  file.close();
  if (!file)
    refuse("write", path, std::strerror(errno));
}

} // namespace examples
