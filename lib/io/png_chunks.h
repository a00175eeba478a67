// What the PNG reader and writer of our own share.
#pragma once

#include <libdeflate.h>

#include <bit>
#include <cstdint>
#include <string_view>

namespace costvol::io {

static_assert(std::endian::native == std::endian::little, "16-bit samples are always swapped");

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";
/// For 1 to 4 channels.
inline constexpr char kPngColourTypes[] = {0, 4, 2, 6};
/// The most bytes that one byte of a deflate stream can stand for.
inline constexpr std::int64_t kBestCompression = 1032;

/// What each row's bytes are differences from.
enum class PngFilter : std::uint8_t { none, left, above, mean, paeth };

inline std::uint32_t png_checksum(std::string_view name, std::string_view data) {
  const std::uint32_t of_name = libdeflate_crc32(0, name.data(), name.size());
  // A null pointer would start the sum again.
  return data.empty() ? of_name : libdeflate_crc32(of_name, data.data(), data.size());
}

}  // namespace costvol::io
