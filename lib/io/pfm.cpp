// PFM: "Pf", width, height and a scale as text, then floats with the bottom row first.
// "PF" has three channels. The Scene Flow datasets keep flow in the first two.
#include "costvol/field.h"
#include "io/codecs.h"
#include "io/netpbm_header.h"
#include "io/raw_floats.h"

namespace costvol::io {
namespace {

template <class AnyView>
AnyView bottom_up(const AnyView& field) {
  const std::int64_t height = field.shape()[0];
  Dims strides = field.strides();
  strides[0] = -strides[0];
  return {field.slice(0, height - 1, height).data(), field.dtype(), field.shape(), strides};
}

// A few blanks may lie before the data or after it. Any other surplus means that the header is
// wrong, or that the data were changed as if they were text.
std::size_t find_pfm_body(Source& source, const NetpbmHeader& header, std::int64_t body_bytes) {
  constexpr std::int64_t kMostBlanks = 256;
  const std::size_t first = find_netpbm_body(source, header, body_bytes);
  const std::int64_t end = static_cast<std::int64_t>(first) + body_bytes;
  if (!source.bytes_left()) source.extend_start(end + kMostBlanks + 1);
  const std::int64_t surplus = source.bytes_left().value_or(kMaxFileBytes) - end;
  if (surplus <= 0) return first;
  if (surplus <= kMostBlanks) {
    source.extend_start(end + surplus);
    const auto has_blanks_at = [&](std::size_t offset) {
      const std::string_view all = source.start();
      return offset < all.size() &&
             all.substr(offset, surplus).find_first_not_of(kNetpbmBlanks) == std::string_view::npos;
    };
    const bool is_before = has_blanks_at(first);
    if (is_before != has_blanks_at(end)) return is_before ? first + surplus : first;
    if (is_before)
      fail<FileError>("damaged PFM: its surplus blanks could be before or after the data");
  }
  fail<FileError>("damaged PFM: it has more data than ", header.width, "x", header.height,
                  " float32 pixels");
}

// (height, width), or (height, width, 3).
Array decode_pfm_values(Source& source) {
  const NetpbmHeader header = parse_netpbm_header(
      source, "damaged PFM: the header must be Pf, a width, a height and a scale other than 0");
  Dims shape{header.height, header.width};
  if (source.start()[1] == 'F') shape.push_back(3);
  const std::int64_t count = element_count(shape);
  source.skip_header(find_pfm_body(source, header, count * size_of(DType::float32)));
  // Only the scale's sign counts: Middlebury writes 1/255 there without scaling its values.
  FloatReader<float> body(source, header.level < 0 ? std::endian::little : std::endian::big, count);
  Array values(DType::float32, shape);
  body.fill(bottom_up<View>(values));
  return values;
}

}  // namespace

Array decode_pfm_image(Source& source) {
  Array values = decode_pfm_values(source);
  if (values.rank() == 3) return values;
  const ConstView grey(&values.at<float>(0), {values.shape()[0], values.shape()[1], 1});
  return copy_to(Context::cpu(1), grey, Device::cpu());
}

Array decode_pfm(Source& source) {
  Array values = decode_pfm_values(source);
  if (values.rank() == 2) return values;
  for_pixels(values, [&](std::int64_t x, std::int64_t y) {
    if (std::abs(values.at<float>(y, x, 2)) > 0) {
      fail<FileError>("it is a 3-channel PFM picture; a flow field has 0 in its third channel");
    }
  });
  return copy_to(Context::cpu(1), values.slice(2, 0, 2), Device::cpu());
}

std::string encode_pfm(const ConstView& map, float no_value) {
  std::string bytes = concat("Pf\n", map.shape()[1], " ", map.shape()[0], "\n-1.0\n");
  append_floats(bytes, bottom_up(map), no_value);
  return bytes;
}

}  // namespace costvol::io
