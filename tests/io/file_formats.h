// Files made byte by byte, in variants that our own writers never produce.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <string>

namespace costvol::test {

inline std::string big_endian(std::uint64_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

inline std::string png_chunk(const std::string& name, const std::string& data) {
  const std::string body = name + data;
  return big_endian(data.size()) + body +
         big_endian(crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

inline std::string deflated(const std::string& bytes) {
  std::string packed(compressBound(bytes.size()), '\0');
  uLongf length = packed.size();
  compress(reinterpret_cast<Bytef*>(packed.data()), &length,
           reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return packed.substr(0, length);
}

// `format` is the header's last five bytes; each row of `rows` starts with its filter byte.
inline std::string png_file(int width, int height, const std::string& format,
                            const std::string& rows, const std::string& more_chunks = "") {
  return "\x89PNG\r\n\x1A\n" + png_chunk("IHDR", big_endian(width) + big_endian(height) + format) +
         more_chunks + png_chunk("IDAT", deflated(rows)) + png_chunk("IEND", "");
}

inline std::string npy_file(const std::string& dictionary, const std::string& body) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size()) + '\0' +
         dictionary + body;
}

inline std::string little_endian(std::uint64_t value, int bytes = 4) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> (8 * i));
  return text;
}

/// Uncompressed 8-bit grey, with the pixels last.
inline std::string tiff_file(int width, int height, const std::string& pixels,
                             int orientation = 1) {
  constexpr int kTags = 9;
  const std::uint64_t tags[kTags][2] = {{256, static_cast<std::uint64_t>(width)},
                                        {257, static_cast<std::uint64_t>(height)},
                                        {258, 8},
                                        {259, 1},
                                        {262, 1},
                                        {273, 14 + 12 * kTags},
                                        {274, static_cast<std::uint64_t>(orientation)},
                                        {278, static_cast<std::uint64_t>(height)},
                                        {279, std::uint64_t{1} * width * height}};
  std::string bytes = "II" + little_endian(42, 2) + little_endian(8) + little_endian(kTags, 2);
  for (const auto& [tag, value] : tags) {
    bytes += little_endian(tag, 2) + little_endian(4, 2) + little_endian(1) + little_endian(value);
  }
  return bytes + little_endian(0) + pixels;
}

/// 8 bits with a grey palette. `rows` runs from the top, and each is a multiple of 4 long.
inline std::string bmp_file(int width, int height, const std::string& rows) {
  constexpr int kPixelsAt = 54 + 4 * 256;
  std::string bytes = "BM" + little_endian(kPixelsAt + rows.size(), 8) + little_endian(kPixelsAt) +
                      little_endian(40) + little_endian(width) + little_endian(-height) +
                      little_endian(1, 2) + little_endian(8, 2) + std::string(24, '\0');
  for (int level = 0; level < 256; ++level) bytes += little_endian(level * 0x010101);
  return bytes + rows;
}

inline std::string with_segment(const std::string& jpeg, char marker, const std::string& body) {
  return jpeg.substr(0, 2) + '\xFF' + marker + big_endian(body.size() + 2).substr(2) + body +
         jpeg.substr(2);
}

/// A TIFF directory of one tag. What follows it is at offset 26.
inline std::string tiff_tag(int tag, int type, int count, int value) {
  return "II" + little_endian(42, 2) + little_endian(8) + little_endian(1, 2) +
         little_endian(tag, 2) + little_endian(type, 2) + little_endian(count) +
         little_endian(value) + little_endian(0);
}

inline std::string with_exif_orientation(const std::string& jpeg, int orientation) {
  return with_segment(jpeg, '\xE1',
                      std::string("Exif\0\0", 6) + tiff_tag(0x112, 3, 1, orientation));
}

inline std::string mpo_file(const std::string& left, const std::string& right) {
  constexpr int kSegmentBytes = 66;
  constexpr int kOffsetsFrom = 10;
  const auto entry = [](std::size_t size, std::size_t offset) {
    return little_endian(0x020002) + little_endian(size) + little_endian(offset) + little_endian(0);
  };
  const std::size_t first = left.size() + kSegmentBytes;
  return with_segment(left, '\xE2',
                      std::string("MPF\0", 4) + tiff_tag(0xB002, 7, 32, 26) + entry(first, 0) +
                          entry(right.size(), first - kOffsetsFrom)) +
         right;
}

}  // namespace costvol::test
