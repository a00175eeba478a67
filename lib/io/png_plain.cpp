// The PNGs that cameras and data sets have, read with libdeflate in under half of libpng's time.
// It judges no file: whatever is unusual or wrong is left to libpng.
#include <algorithm>
#include <cstring>
#include <memory>
#include <new>

#include "io/codecs.h"
#include "io/file.h"
#include "io/png_chunks.h"

namespace costvol::io {
namespace {

std::uint32_t big_endian_number(std::string_view bytes) {
  std::uint32_t number = 0;
  for (const unsigned char byte : bytes.substr(0, 4)) number = number << 8 | byte;
  return number;
}

// Appends the next chunk's data, and gives its name. That is empty if the chunk is damaged, or if
// `data` would grow beyond `most_bytes`.
std::string take_chunk(Source& source, std::string& data, std::int64_t most_bytes) {
  std::string head(8, '\0');
  std::string sum(4, '\0');
  if (source.read(head.data(), head.size()) < head.size()) return "";
  const std::int64_t length = big_endian_number(head);
  const std::int64_t before = std::ssize(data);
  if (length > std::min<std::int64_t>({most_bytes - before, *source.bytes_left(), INT32_MAX}))
    return "";
  reserve_more(data, length);
  data.resize(before + length);
  source.read(&data[before], length);
  std::string name = head.substr(4);
  const bool is_whole =
      source.read(sum.data(), sum.size()) == sum.size() &&
      big_endian_number(sum) == png_checksum(name, std::string_view(data).substr(before));
  return is_whole ? name : "";
}

// Text, colour profiles and the like. Transparency is not among them, as libpng checks it.
bool is_skipped_chunk(std::string_view name) {
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto is_letter = [&](char c) { return is_small(c) || (c >= 'A' && c <= 'Z'); };
  return !name.empty() && is_small(name[0]) && std::ranges::all_of(name, is_letter) &&
         name != "tRNS";
}

// The data of one unbroken run of IDAT chunks, in a file that is whole from here to its end.
std::optional<std::string> take_packed_rows(Source& source, std::int64_t unpacked_bytes) {
  const std::int64_t most_bytes = std::min(*source.bytes_left(), 2 * unpacked_bytes + (1 << 20));
  std::string packed;
  reserve_more(packed, most_bytes);
  for (bool is_past_rows = false;;) {
    const std::size_t before = packed.size();
    const std::string name = take_chunk(source, packed, most_bytes);
    if (name == "IDAT" && !is_past_rows) {
      if (packed.empty()) return std::nullopt;
      continue;
    }
    if (name == "IEND" && packed.size() == before) return packed;
    if (!is_skipped_chunk(name)) return std::nullopt;
    packed.resize(before);
    is_past_rows = before > 0;
  }
}

bool unpack_exactly(std::string_view packed, void* to, std::size_t count) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> unpacker(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!unpacker) throw std::bad_alloc();
  std::size_t used = 0;
  return libdeflate_zlib_decompress_ex(unpacker.get(), packed.data(), packed.size(), to, count,
                                       &used, nullptr) == LIBDEFLATE_SUCCESS &&
         used == packed.size();
}

// Each pixel waits for the one to its left, so a vector holds the bytes of one pixel.
constexpr int kMostPixelBytes = 8;
using PixelBytes = std::uint8_t __attribute__((vector_size(kMostPixelBytes)));
using PixelLevels = std::int16_t __attribute__((vector_size(2 * kMostPixelBytes)));

PixelLevels load_pixel(const std::uint8_t* from) {
  PixelBytes bytes;
  std::memcpy(&bytes, from, sizeof bytes);
  return __builtin_convertvector(bytes, PixelLevels);
}

// The neighbour that is nearest to left + above - corner.
PixelLevels paeth_prediction(PixelLevels left, PixelLevels above, PixelLevels corner) {
  const auto magnitude = [](PixelLevels value) { return value > -value ? value : -value; };
  const PixelLevels left_error = magnitude(above - corner);
  const PixelLevels above_error = magnitude(left - corner);
  const PixelLevels corner_error = magnitude(left + above - 2 * corner);
  const PixelLevels other_error = above_error < corner_error ? above_error : corner_error;
  return left_error > other_error ? (above_error > corner_error ? corner : above) : left;
}

// Whole vectors are read and written, so each row needs kMostPixelBytes to spare behind it.
bool unfilter_row(PngFilter filter, const std::uint8_t* from, const std::uint8_t* above,
                  std::uint8_t* to, std::int64_t row_bytes, std::int64_t pixel_bytes) {
  const auto add = [&](const auto& predict) {
    PixelLevels left = {};
    PixelLevels corner = {};
    for (std::int64_t x = 0; x < row_bytes; x += pixel_bytes) {
      const PixelLevels upper = load_pixel(above + x);
      left = (load_pixel(from + x) + predict(left, upper, corner)) & 255;
      corner = upper;
      const PixelBytes bytes = __builtin_convertvector(left, PixelBytes);
      std::memcpy(to + x, &bytes, sizeof bytes);
    }
    return true;
  };
  switch (filter) {
    case PngFilter::none:
      std::copy_n(from, row_bytes, to);
      return true;
    case PngFilter::above:
      std::transform(from, from + row_bytes, above, to, std::plus<>());
      return true;
    case PngFilter::left:
      return add([](auto left, auto /*upper*/, auto /*corner*/) { return left; });
    case PngFilter::mean:
      return add([](auto left, auto upper, auto /*corner*/) { return (left + upper) >> 1; });
    case PngFilter::paeth:
      return add(
          [](auto left, auto upper, auto corner) { return paeth_prediction(left, upper, corner); });
  }
  return false;
}

// The image's memory starts with the filtered rows. Each moves to its place, by way of a copy.
bool unfilter_in_place(const View& image) {
  const std::int64_t pixel_bytes = image.shape()[2] * size_of(image.dtype());
  const std::int64_t row_bytes = image.shape()[1] * pixel_bytes;
  const Array two_rows(DType::uint8, {2, row_bytes + kMostPixelBytes});
  std::memset(two_rows.data(), 0, element_count(two_rows.shape()));
  auto* const bytes = static_cast<std::uint8_t*>(image.data());
  for (std::int64_t y = 0; y < image.shape()[0]; ++y) {
    const std::uint8_t* const from = bytes + y * (1 + row_bytes);
    std::uint8_t* const row = &two_rows.at<std::uint8_t>(y % 2);
    if (!unfilter_row(PngFilter{from[0]}, from + 1, &two_rows.at<std::uint8_t>(1 - y % 2), row,
                      row_bytes, pixel_bytes))
      return false;
    if (image.dtype() == DType::uint8) {
      std::copy_n(row, row_bytes, bytes + y * row_bytes);
      continue;
    }
    std::uint16_t* const samples = &image.at<std::uint16_t>(y);
    for (std::int64_t i = 0; i < row_bytes / 2; ++i) samples[i] = row[2 * i] << 8 | row[2 * i + 1];
  }
  return true;
}

std::optional<Array> try_plain_png(Source& source) {
  constexpr std::int64_t kHeaderBytes = 13;
  if (!source.start().starts_with(kPngSignature)) return std::nullopt;
  source.seek(kPngSignature.size());
  std::string header;
  if (take_chunk(source, header, kHeaderBytes) != "IHDR" || std::ssize(header) != kHeaderBytes)
    return std::nullopt;
  const std::int64_t width = big_endian_number(header);
  const std::int64_t height = big_endian_number(header.substr(4));
  check_claimed_size(width, height);
  const char bits = header[8];
  const std::int64_t channels = std::ranges::find(kPngColourTypes, header[9]) - kPngColourTypes + 1;
  const bool has_usual_methods = header.ends_with(std::string(3, '\0'));
  if ((bits != 8 && bits != 16) || channels > 4 || !has_usual_methods) return std::nullopt;

  const std::int64_t row_bytes = width * channels * (bits / 8);
  const std::int64_t unpacked_bytes = height * (1 + row_bytes);
  const std::optional<std::string> packed = take_packed_rows(source, unpacked_bytes);
  if (!packed || unpacked_bytes / kBestCompression > std::ssize(*packed)) return std::nullopt;
  const std::int64_t spare_rows = (height + kMostPixelBytes) / row_bytes + 1;
  Array image(bits == 8 ? DType::uint8 : DType::uint16, {height + spare_rows, width, channels});
  static_cast<View&>(image) = image.slice(0, 0, height);
  if (!unpack_exactly(*packed, image.data(), unpacked_bytes) || !unfilter_in_place(image))
    return std::nullopt;
  return image;
}

}  // namespace

std::optional<Array> decode_plain_png(Source& source) {
  if (!source.bytes_left()) return std::nullopt;  // A pipe cannot be read again.
  std::optional<Array> image = try_plain_png(source);
  if (!image) source.seek(0);
  return image;
}

}  // namespace costvol::io
