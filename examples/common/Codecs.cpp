#include "Codecs.h"

#include <cstdio>
#include <cstdlib>
#include <memory>

#include <jpeglib.h>
#include <png.h>

// It depends on jpeglib.h.
#include <jerror.h>

namespace examples {
namespace {

class PngReader {
public:
  explicit PngReader(std::string_view file) : unread(file) {
    if (!info)
      throw std::bad_alloc();
    png_set_read_fn(png, this, read);
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  PngReader(const PngReader &) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, warn);
  png_infop info = png_create_info_struct(png);

private:
  static void fail(png_structp, const char *cause) { throw Damage(cause); }

  /// Only a warning about the pixels matters.
  static void warn(png_structp, const char *cause) {
    if (std::string_view(cause).starts_with("IDAT"))
      throw Damage(cause);
  }

  static void read(png_structp png, png_bytep into, std::size_t size) {
    std::string_view &unread =
        static_cast<PngReader *>(png_get_io_ptr(png))->unread;
    if (size > unread.size())
      throw Damage("the file ends early");
    unread.remove_prefix(unread.copy(reinterpret_cast<char *>(into), size));
  }

  std::string_view unread;
};

class JpegReader {
public:
  explicit JpegReader(std::string_view file) {
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    errors.emit_message = warn;
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char *>(file.data()),
                 file.size());
  }
  JpegReader(const JpegReader &) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg); }

  jpeg_decompress_struct jpeg{};

private:
  static void fail(j_common_ptr jpeg) {
    char cause[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, cause);
    throw Damage(cause);
  }

  /// libjpeg only warns of data that is missing or corrupt, and makes pixels
  /// up. The two exceptions are quirks in the headers that some cameras write.
  static void warn(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_NOT_SEQUENTIAL && code != JWRN_JFIF_MAJOR)
      fail(jpeg);
  }

  jpeg_error_mgr errors{};
};

std::string textOf(const unsigned char *bytes, std::size_t size) {
  return {bytes, bytes + size};
}

} // namespace

Raster::Raster(std::int64_t width, std::int64_t height)
    : width(width), height(height) {
  if (width * height > maxPixels || width > maxSide || height > maxSide)
    throw std::runtime_error(
        "it has " + std::to_string(width) + " x " + std::to_string(height) +
        " pixels, and the limit is " + std::to_string(maxPixels) +
        " in all, and " + std::to_string(maxSide) + " to a side");
  pixels.resize(pixelSize * width * height);
}

Raster decodePng(std::string_view file) {
  const PngReader reader(file);
  png_structp png = reader.png;
  png_infop info = reader.info;
  png_read_info(png, info);
  Raster raster(png_get_image_width(png, info),
                png_get_image_height(png, info));

  png_charp name = nullptr;
  int compression = 0;
  png_bytep data = nullptr;
  png_uint_32 size = 0;
  // Without a profile, the file's gamma counts.
  if (png_get_iCCP(png, info, &name, &compression, &data, &size))
    raster.colorProfile = textOf(data, size);
  else
    png_set_alpha_mode(png, PNG_ALPHA_PNG, PNG_DEFAULT_sRGB);
  png_set_expand(png);
  png_set_scale_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xFF, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  for (int pass = 0; pass < passes; ++pass)
    for (int y = 0; y < raster.height; ++y)
      png_read_row(png, raster.row(y), nullptr);
  png_read_end(png, info);
  if (png_get_eXIf_1(png, info, &size, &data))
    raster.exif = std::string(exifMark) + textOf(data, size);
  return raster;
}

Raster decodeJpeg(std::string_view file) {
  constexpr int exifSegment = JPEG_APP0 + 1, profileSegment = JPEG_APP0 + 2;
  JpegReader reader(file);
  jpeg_decompress_struct &jpeg = reader.jpeg;
  for (const int segment : {exifSegment, profileSegment})
    jpeg_save_markers(&jpeg, segment, /*length_limit=*/0xFFFF);
  jpeg_read_header(&jpeg, /*require_image=*/TRUE);
  Raster raster(jpeg.image_width, jpeg.image_height);

  for (auto *segment = jpeg.marker_list; segment; segment = segment->next)
    if (const std::string data = textOf(segment->data, segment->data_length);
        raster.exif.empty() && data.starts_with(exifMark))
      raster.exif = data;
  JOCTET *profile = nullptr;
  if (unsigned size = 0; jpeg_read_icc_profile(&jpeg, &profile, &size)) {
    const std::unique_ptr<JOCTET, void (*)(void *)> owner(profile, std::free);
    raster.colorProfile = textOf(profile, size);
  }

  raster.isCmyk = jpeg.out_color_space == JCS_CMYK;
  if (!raster.isCmyk)
    jpeg.out_color_space = JCS_EXT_RGBA;
  jpeg_start_decompress(&jpeg);
  for (int y = 0; y < raster.height; ++y) {
    JSAMPROW row = raster.row(y);
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  // Only Adobe's files count ink down from 255.
  if (raster.isCmyk && !jpeg.saw_Adobe_marker)
    for (std::uint8_t &ink : raster.pixels)
      ink = ~ink;
  jpeg_finish_decompress(&jpeg);
  return raster;
}

std::string encodePng(std::span<const std::uint8_t> pixels, int width,
                      int height) {
  png_image image{.version = PNG_IMAGE_VERSION};
  image.width = width;
  image.height = height;
  image.format =
      pixels.size() / width / height == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_RGBA;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, '\0');
  if (!png_image_write_to_memory(&image, file.data(), &size,
                                 /*convert_to_8_bit=*/0, pixels.data(),
                                 /*row_stride=*/0, /*colormap=*/nullptr))
    throw std::runtime_error(image.message);
  file.resize(size);
  return file;
}

} // namespace examples
