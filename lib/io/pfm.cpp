// PFM: "Pf", width, height and a scale as text, then floats with the bottom row first.
// "PF" has three channels. The Scene Flow datasets keep flow in the first two.
#include <sstream>

#include "costvol/field.h"
#include "io/codecs.h"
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

}  // namespace

Array decode_pfm(Source& source) {
  constexpr std::size_t kLongestHeader = 256;
  std::istringstream header{std::string(source.start().substr(0, kLongestHeader))};
  header.imbue(std::locale::classic());
  std::string magic;
  std::int64_t width = 0;
  std::int64_t height = 0;
  double scale = 0;
  header >> magic >> width >> height >> scale;
  int separator = header.get();
  if (separator == '\r' && header.peek() == '\n') separator = header.get();
  if (!header || magic.size() != 2 || scale == 0 || std::isspace(separator) == 0) {
    fail<FileError>(
        "damaged PFM: the header must be Pf, a width, a height and a scale other than 0");
  }
  check_claimed_size(width, height);
  source.skip_header(header.tellg());
  const std::int64_t depth = magic == "PF" ? 3 : 1;
  // Only the scale's sign counts: Middlebury writes 1/255 there without scaling its values.
  FloatReader<float> body(source, scale < 0 ? std::endian::little : std::endian::big,
                          width * height * depth);

  Array values(DType::float32, depth == 1 ? Dims{height, width} : Dims{height, width, depth});
  body.fill(bottom_up<View>(values));
  if (depth == 1) return values;
  for_pixels(values, [&](std::int64_t x, std::int64_t y) {
    if (std::abs(values.at<float>(y, x, 2)) > 0) {
      fail<FileError>("it is a 3-channel PFM picture; a flow field has 0 in its third channel");
    }
  });
  return copy_to(Context::cpu(1), values.slice(2, 0, 2), Device::cpu());
}

std::string encode_pfm(const ConstView& map) {
  std::string bytes = concat("Pf\n", map.shape()[1], " ", map.shape()[0], "\n-1.0\n");
  append_floats(bytes, bottom_up(map), std::numeric_limits<float>::infinity());
  return bytes;
}

}  // namespace costvol::io
