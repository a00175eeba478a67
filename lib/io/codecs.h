// File formats, between bytes and arrays. Decoders throw FileError with the cause alone.
#pragma once

#include <string>
#include <string_view>

#include "costvol/array.h"

namespace costvol::io {

inline bool is_png(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }
Array decode_png(std::string_view bytes);
std::string encode_png(const ConstView& image);

inline bool is_jpeg(std::string_view bytes) { return bytes.starts_with("\xFF\xD8"); }
Array decode_jpeg(std::string_view bytes);
/// Takes dense uint8 RGB.
std::string encode_jpeg(const ConstView& image, int quality);

// The float formats hold a disparity map or a flow field, with NaN for no value.

inline bool is_pfm(std::string_view bytes) {
  return bytes.starts_with("Pf") || bytes.starts_with("PF");
}
Array decode_pfm(std::string_view bytes);
std::string encode_pfm(const ConstView& map);

inline bool is_flo(std::string_view bytes) { return bytes.starts_with("PIEH"); }
inline constexpr float kLargestFlo = 1e9F;
Array decode_flo(std::string_view bytes);
std::string encode_flo(const ConstView& flow);

inline bool is_npy(std::string_view bytes) { return bytes.starts_with("\x93NUMPY"); }
Array decode_npy(std::string_view bytes);
std::string encode_npy(const ConstView& map);

}  // namespace costvol::io
