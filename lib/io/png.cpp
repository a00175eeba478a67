// Any PNG, and the verdict on a damaged one, by libpng.
#include <png.h>

#include <new>

#include "costvol/matching.h"
#include "io/codecs.h"
#include "io/long_jump.h"
#include "io/png_chunks.h"

namespace costvol::io {
namespace {

void on_error(png_structp png, png_const_charp cause) {
  static_cast<LongJumpGuard*>(png_get_error_ptr(png))->jump(cause);
}

void ignore_warning(png_structp /*png*/, png_const_charp /*text*/) {}

void take_bytes(png_structp png, png_bytep to, std::size_t count) {
  if (static_cast<Source*>(png_get_io_ptr(png))->read(to, count) < count) {
    png_error(png, "the file ends early");
  }
}

// libpng tells the size only after it has read every chunk in front of the pixels.
void check_header(std::string_view start) {
  constexpr std::size_t kNameAt = 12;
  if (start.size() < kNameAt + 12 || start.substr(kNameAt, 4) != "IHDR") {
    fail<FileError>("damaged PNG: it has no header");
  }
  const auto* const sizes = reinterpret_cast<png_const_bytep>(&start[kNameAt + 4]);
  check_claimed_size(png_get_uint_32(sizes), png_get_uint_32(sizes + 4));
}

struct Reader {
  LongJumpGuard guard{"damaged PNG"};
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &guard, on_error, ignore_warning);
  png_infop info = png_create_info_struct(png);

  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
};

png_bytep row_of(const View& image, std::int64_t y) {
  return static_cast<png_bytep>(image.slice(0, y, y + 1).data());
}

}  // namespace

Array decode_any_png(Source& source) {
  check_header(source.start());
  Reader reader;
  png_struct* const png = reader.png;
  png_info* const info = reader.info;
  if (info == nullptr) throw std::bad_alloc();
  reader.guard.run([&] {
    png_set_read_fn(png, &source, take_bytes);
    png_set_user_limits(png, kMaxImageSide, kMaxImageSide);
    // Skips text and profiles, which may unpack to gigabytes.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_read_info(png, info);
  });
  const std::int64_t width = png_get_image_width(png, info);
  const std::int64_t height = png_get_image_height(png, info);
  const auto row_bytes = static_cast<std::int64_t>(png_get_rowbytes(png, info));
  if (height * row_bytes / kBestCompression > source.bytes_left().value_or(kMaxFileBytes)) {
    fail<FileError>("damaged PNG: the file ends early");
  }

  int passes = 0;
  reader.guard.run([&] {
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) png_set_palette_to_rgb(png);
    if (png_get_bit_depth(png, info) < 8) png_set_expand_gray_1_2_4_to_8(png);
    png_set_swap(png);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  });
  Array image(png_get_bit_depth(png, info) == 16 ? DType::uint16 : DType::uint8,
              {height, width, png_get_channels(png, info)});
  reader.guard.run([&] {
    for (int pass = 0; pass < passes; ++pass) {
      for (std::int64_t y = 0; y < height; ++y) png_read_row(png, row_of(image, y), nullptr);
    }
    png_read_end(png, nullptr);
  });
  return image;
}

Array decode_png(Source& source) {
  const std::optional<Array> plain = decode_plain_png(source);
  return plain ? *plain : decode_any_png(source);
}

}  // namespace costvol::io
