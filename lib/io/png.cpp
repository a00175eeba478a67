#include <png.h>

#include <bit>
#include <new>

#include "costvol/matching.h"
#include "io/codecs.h"
#include "io/file.h"
#include "io/long_jump.h"

namespace costvol::io {
namespace {

static_assert(std::endian::native == std::endian::little, "16-bit samples are always swapped");

void on_error(png_structp png, png_const_charp cause) {
  static_cast<LongJumpGuard*>(png_get_error_ptr(png))->jump(cause);
}

void ignore_warning(png_structp /*png*/, png_const_charp /*text*/) {}

void take_bytes(png_structp png, png_bytep to, std::size_t count) {
  if (static_cast<Source*>(png_get_io_ptr(png))->read(to, count) < count) {
    png_error(png, "the file ends early");
  }
}

void append_bytes(png_structp png, png_bytep from, std::size_t count) {
  auto& bytes = *static_cast<std::string*>(png_get_io_ptr(png));
  static_cast<LongJumpGuard*>(png_get_error_ptr(png))->call_back([&] {
    reserve_more(bytes, static_cast<std::int64_t>(count));
    bytes.append(reinterpret_cast<const char*>(from), count);
  });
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

struct Writer {
  LongJumpGuard guard{"cannot encode a PNG"};
  png_structp png =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, &guard, on_error, ignore_warning);
  png_infop info = png_create_info_struct(png);

  ~Writer() { png_destroy_write_struct(&png, &info); }
};

png_bytep row_of(const View& image, std::int64_t y) {
  return static_cast<png_bytep>(image.slice(0, y, y + 1).data());
}

}  // namespace

Array decode_png(Source& source) {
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
  constexpr std::int64_t kBestCompression = 1032;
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

std::string encode_png(const ConstView& image) {
  constexpr int kColourTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                  PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
  const Array dense = copy_to(Context::cpu(1), image, Device::cpu());
  const Dims& shape = dense.shape();
  std::string bytes;
  Writer writer;
  png_struct* const png = writer.png;
  if (writer.info == nullptr) throw std::bad_alloc();
  writer.guard.run([&] {
    png_set_write_fn(png, &bytes, append_bytes, [](png_structp /*png*/) {});
    png_set_compression_level(png, 2);  // Higher levels take longer than the matching.
    png_set_IHDR(png, writer.info, static_cast<png_uint_32>(shape[1]),
                 static_cast<png_uint_32>(shape[0]), dense.dtype() == DType::uint16 ? 16 : 8,
                 kColourTypes[shape.rank() == 3 ? shape[2] - 1 : 0], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, writer.info);
    png_set_swap(png);
    for (std::int64_t y = 0; y < shape[0]; ++y) png_write_row(png, row_of(dense, y));
    png_write_end(png, nullptr);
  });
  return bytes;
}

}  // namespace costvol::io
