// File formats, between bytes and arrays. Decoders throw FileError with the cause alone.
#pragma once

#include <cmath>
#include <optional>
#include <string>

#include "costvol/array.h"
#include "io/source.h"

namespace costvol::io {

/// Absent if the host image is dense already.
inline Array copy_unless_dense(const ConstView& image) {
  return image.strides() == dense_strides(image.shape())
             ? Array()
             : copy_to(Context::cpu(1), image, Device::cpu());
}

inline bool is_png(const Source& source) { return source.start().starts_with("\x89PNG"); }
Array decode_png(Source& source);
/// Its quick half, for a sound file of 8 or 16 bits without a palette or interlacing. For any other
/// it gives nothing, and consumes no byte.
std::optional<Array> decode_plain_png(Source& source);
/// Its general half.
Array decode_any_png(Source& source);
std::string encode_png(const ConstView& image);

inline bool is_jpeg(const Source& source) { return source.start().starts_with("\xFF\xD8"); }
Array decode_jpeg(Source& source);
/// Takes dense uint8 RGB.
std::string encode_jpeg(const ConstView& image, int quality);

inline bool is_pnm(const Source& source) {
  return source.start().starts_with("P5") || source.start().starts_with("P6") ||
         source.start().starts_with("P7\n");
}
Array decode_pnm(Source& source);

Array decode_pfm_image(Source& source);

/// Nothing, and no byte is consumed, unless the format is one of those above.
std::optional<Array> decode_own_image(Source& source);

// The float formats hold a disparity map or a flow field, with NaN for no value.

inline bool is_pfm(const Source& source) {
  return source.start().starts_with("Pf") || source.start().starts_with("PF");
}
Array decode_pfm(Source& source);
/// Middlebury has infinity for no value.
std::string encode_pfm(const ConstView& map, float no_value = INFINITY);

inline bool is_flo(const Source& source) { return source.start().starts_with("PIEH"); }
inline constexpr float kLargestFlo = 1e9F;
Array decode_flo(Source& source);
std::string encode_flo(const ConstView& flow);

inline bool is_npy(const Source& source) { return source.start().starts_with("\x93NUMPY"); }
Array decode_npy(Source& source);
std::string encode_npy(const ConstView& map);

/// Any of those three, or a KITTI PNG.
Array decode_field(Source& source);

}  // namespace costvol::io
