#include "Picture.h"

#include "Codecs.h"
#include "Files.h"

#include <lcms2.h>
#include <libexif/exif-data.h>

#include <algorithm>
#include <memory>

namespace examples {

constexpr int maxFileMebibytes = 512;
constexpr std::uint8_t full = 255;

Picture::Picture(int width, int height) : width(width), height(height) {
  channels.fill(Channel(static_cast<std::size_t>(width) * height, full));
}

std::vector<Component> Picture::components() const {
  if (std::ranges::all_of(channels[Alpha],
                          [](std::uint8_t alpha) { return alpha == full; }))
    return {Red, Green, Blue};
  return {Red, Green, Blue, Alpha};
}

static Raster decode(std::string_view file) {
  if (file.starts_with("\x89PNG"))
    return decodePng(file);
  if (file.starts_with("\xFF\xD8"))
    return decodeJpeg(file);
  throw std::runtime_error(file.empty() ? "the file is empty"
                                        : "it is neither a PNG nor a JPEG");
}

template <typename T>
static auto own(T *handle, auto release) {
  return std::unique_ptr<T, decltype(release)>(handle, release);
}

/// Returns false if there is no profile that fits the pixels. Viewers then show
/// them as they are.
static bool applyProfile(Raster &raster) {
  const std::string &data = raster.colorProfile;
  const auto from =
      own(cmsOpenProfileFromMem(data.data(), data.size()), cmsCloseProfile);
  if (!from)
    return false;
  const auto to = own(cmsCreate_sRGBProfile(), cmsCloseProfile);
  const bool isGrey = cmsGetColorSpace(from.get()) == cmsSigGrayData;
  const cmsUInt32Number layout = raster.isCmyk ? TYPE_CMYK_8_REV
                                 : isGrey      ? TYPE_GRAY_8 | EXTRA_SH(3)
                                               : TYPE_RGBA_8;
  const auto transform =
      own(cmsCreateTransform(from.get(), layout, to.get(), TYPE_RGBA_8,
                             INTENT_PERCEPTUAL, /*dwFlags=*/0),
          cmsDeleteTransform);
  if (transform)
    cmsDoTransform(transform.get(), raster.pixels.data(), raster.pixels.data(),
                   raster.width * raster.height);
  return transform != nullptr;
}

static void convertToSrgb(Raster &raster) {
  const bool isConverted = applyProfile(raster);
  if (!raster.isCmyk)
    return;
  for (std::size_t at = 0; at < raster.pixels.size(); at += Raster::pixelSize) {
    std::uint8_t *pixel = &raster.pixels[at];
    if (!isConverted)
      for (const Component color : colors)
        pixel[color] = (pixel[color] * pixel[3] + full / 2) / full;
    pixel[Alpha] = full;
  }
}

/// EXIF's number, from 1 to 8, for how the camera was held.
static int orientationOf(const std::string &exif) {
  const auto data = own(
      exif_data_new_from_data(
          reinterpret_cast<const unsigned char *>(exif.data()), exif.size()),
      exif_data_unref);
  const ExifEntry *entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION)
           : nullptr;
  if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->components != 1)
    return 1;
  const int number =
      exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return number >= 1 && number <= 8 ? number : 1;
}

static Picture upright(const Raster &raster) {
  const int orientation = orientationOf(raster.exif);
  // The stored rows become columns, and then the result is mirrored.
  const bool swapsAxes = orientation > 4;
  const int corner = (orientation - 1) % 4;
  const bool mirrorsX = corner == 1 || corner == 2, mirrorsY = corner >= 2;
  Picture picture = swapsAxes ? Picture(raster.height, raster.width)
                              : Picture(raster.width, raster.height);
  const std::uint8_t *next = raster.pixels.data();
  for (int row = 0; row < raster.height; ++row)
    for (int column = 0; column < raster.width; ++column) {
      int x = swapsAxes ? row : column, y = swapsAxes ? column : row;
      x = mirrorsX ? picture.width - 1 - x : x;
      y = mirrorsY ? picture.height - 1 - y : y;
      for (Channel &channel : picture.channels)
        channel[y * picture.width + x] = *next++;
    }
  return picture;
}

Picture readPicture(const std::string &path) try {
  Raster raster = decode(readFile(path, maxFileMebibytes));
  convertToSrgb(raster);
  return upright(raster);
} catch (const std::runtime_error &error) {
  throw std::runtime_error("cannot read '" + path + "': " + error.what());
}

void writePng(const Picture &picture, const std::string &path) try {
  const std::vector<Component> components = picture.components();
  std::vector<std::uint8_t> pixels;
  pixels.reserve(picture.channels[Red].size() * components.size());
  for (int at = 0; at < picture.width * picture.height; ++at)
    for (const Component component : components)
      pixels.push_back(picture.channels[component][at]);
  replaceFile(path, encodePng(pixels, picture.width, picture.height));
} catch (const std::runtime_error &error) {
  throw std::runtime_error("cannot write '" + path + "': " + error.what());
}

} // namespace examples
