#include <algorithm>

#include "core/view_checks.h"
#include "costvol/field.h"
#include "costvol/io.h"
#include "io/codecs.h"
#include "io/file.h"
#include "io/image_formats.h"
#include "io/npy.h"

namespace costvol {
namespace {

using ImageDecoder = Array (*)(io::Source&);

ImageDecoder decoder_for(const io::Source& source) {
  if (is_png(source)) return io::decode_png;
  if (is_jpeg(source)) return io::decode_jpeg;
  if (is_pnm(source)) return io::decode_pnm;
  if (is_pfm(source)) return io::decode_pfm_image;
  if (is_npy(source)) return io::decode_npy_image;
  return nullptr;
}

Array decode_any_image(io::Source& source) {
  if (const std::optional<Array> image = io::decode_own_image(source)) return *image;
  constexpr const char* kReadable = "a PNG, JPEG, PGM, PPM, PAM, PFM or NPY image";
  const std::optional<io::ImageFormat> format = io::image_format_of(source.start());
  if (!format) fail<FileError>("it is not ", kReadable);
  fail<FileError>("its format is ", format->name, "; this reader takes ", kReadable);
}

}  // namespace

std::optional<Array> io::decode_own_image(Source& source) {
  const ImageDecoder decode = decoder_for(source);
  return decode != nullptr ? std::optional(decode(source)) : std::nullopt;
}

bool has_built_in_format(const std::filesystem::path& path) {
  return io::file_starts_so(
      path, [](const io::Source& source) { return decoder_for(source) != nullptr; });
}

Array read_image(const std::filesystem::path& path) {
  return io::decode_file(path, decode_any_image);
}

Array decode_image(std::string_view bytes) {
  io::Source source = io::Source::in_memory(bytes);
  return decode_any_image(source);
}

Array read_mask(const std::filesystem::path& path) {
  const Array image = read_image(path);
  const int colours = image.shape()[2] < 3 ? 1 : 3;
  const auto level_at = [&](std::int64_t x, std::int64_t y) {
    double level = 0;
    for (int c = 0; c < colours; ++c) level = std::max(level, image.number(y, x, c));
    return level;
  };
  constexpr int kOccluded = 128;
  bool is_middlebury = true;
  for_pixels(image, [&](std::int64_t x, std::int64_t y) {
    const double level = level_at(x, y);
    if (level != 0 && level != kOccluded && level != 255) is_middlebury = false;
  });
  Array mask(DType::uint8, {image.shape()[0], image.shape()[1]});
  for_pixels(image, [&](std::int64_t x, std::int64_t y) {
    mask.at<std::uint8_t>(y, x) = level_at(x, y) > (is_middlebury ? kOccluded : 0) ? 1 : 0;
  });
  return mask;
}

std::string to_png(const ConstView& image) {
  require_host("png: image", image);
  const Dims& shape = image.shape();
  const bool has_image_shape = shape.rank() == 2 || (shape.rank() == 3 && shape[2] <= 4);
  const bool has_png_type = image.dtype() == DType::uint8 || image.dtype() == DType::uint16;
  if (!has_image_shape || !has_png_type || element_count(shape) == 0) {
    fail("png: image is ", to_string(image.dtype()), " ", to_string(shape),
         "; it must be uint8 or uint16, not empty, with 1 to 4 channels");
  }
  return io::encode_png(image);
}

std::string to_jpeg(const ConstView& image, int quality) {
  require_host("jpeg: image", image);
  require_between("jpeg: quality", quality, 1, 100);
  const Dims& shape = image.shape();
  if (image.dtype() != DType::uint8 || shape.rank() != 3 || shape[2] != 3 ||
      element_count(shape) == 0) {
    fail("jpeg: image is ", to_string(image.dtype()), " ", to_string(shape),
         "; it must be uint8 (height, width, 3) and not empty");
  }
  const Array copied = io::copy_unless_dense(image);
  return io::encode_jpeg(copied ? ConstView(copied) : image, quality);
}

void write_png(const std::filesystem::path& path, const ConstView& image, FileBatch* batch) {
  if (extension_of(path) != ".png") {
    fail<FileError>(path.string(), ": cannot write: the extension must be .png");
  }
  io::write_file(path, to_png(image), batch);
}

}  // namespace costvol
