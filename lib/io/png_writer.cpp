// libdeflate packs the rows several times as quickly as libpng's zlib, but only all at once.
#include <memory>
#include <new>

#include "io/codecs.h"
#include "io/file.h"
#include "io/png_chunks.h"

namespace costvol::io {
namespace {

std::string big_endian_bytes(std::uint64_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16),
          static_cast<char>(number >> 8), static_cast<char>(number)};
}

void append_chunk(std::string& file, std::string_view name, std::string_view data) {
  file.append(big_endian_bytes(data.size())).append(name).append(data);
  file.append(big_endian_bytes(png_checksum(name, data)));
}

// Each byte less the one above it. That packs maps as tightly as a choice among all filters does.
template <int kSampleBytes>
Array filtered_rows(const ConstView& dense, std::int64_t row_bytes) {
  constexpr int kLast = kSampleBytes - 1;
  Array rows(DType::uint8, {dense.shape()[0], 1 + row_bytes});
  for (std::int64_t y = 0; y < rows.shape()[0]; ++y) {
    const std::uint8_t* const own = static_cast<const std::uint8_t*>(dense.data()) + y * row_bytes;
    std::uint8_t* const to = &rows.at<std::uint8_t>(y, 1);
    to[-1] = static_cast<std::uint8_t>(PngFilter::above);
    for (std::int64_t x = 0; x < row_bytes; x += kSampleBytes) {
      for (int i = 0; i < kSampleBytes; ++i)
        to[x + kLast - i] = own[x + i] - (y > 0 ? own[x + i - row_bytes] : 0);
    }
  }
  return rows;
}

}  // namespace

std::string encode_png(const ConstView& image) {
  const Dims& shape = image.shape();
  const Array copied = copy_unless_dense(image);
  const std::int64_t channels = shape.rank() == 3 ? shape[2] : 1;
  const bool is_deep = image.dtype() == DType::uint16;
  const Array rows =
      (is_deep ? filtered_rows<2> : filtered_rows<1>)(copied ? ConstView(copied) : image,
                                                      shape[1] * channels * size_of(image.dtype()));

  // The next level takes twice as long, for files that are 4 % smaller.
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const std::size_t length = element_count(rows.shape());
  const std::size_t most = libdeflate_zlib_compress_bound(compressor.get(), length);
  const Array room(DType::uint8, {static_cast<std::int64_t>(most)});
  const std::string_view packed(
      static_cast<const char*>(room.data()),
      libdeflate_zlib_compress(compressor.get(), rows.data(), length, room.data(), most));

  constexpr std::size_t kChunkBytes = 1 << 20;
  std::string file(kPngSignature);
  reserve_more(file, std::ssize(packed) + std::ssize(packed) / 1000 + 100);
  append_chunk(file, "IHDR",
               big_endian_bytes(shape[1]) + big_endian_bytes(shape[0]) +
                   std::string{is_deep ? '\x10' : '\x08', kPngColourTypes[channels - 1], 0, 0, 0});
  for (std::size_t done = 0; done < packed.size(); done += kChunkBytes)
    append_chunk(file, "IDAT", packed.substr(done, kChunkBytes));
  append_chunk(file, "IEND", "");
  return file;
}

}  // namespace costvol::io
