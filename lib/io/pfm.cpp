// PFM: "Pf", width, height and a scale as text, then floats with the bottom row first.
// "PF" has three channels. The Scene Flow datasets keep flow in the first two.
#include <sstream>

#include "core/field.h"
#include "io/codecs.h"
#include "io/file.h"
#include "io/raw_floats.h"

namespace costvol::io {

Array decode_pfm(std::string_view bytes) {
  constexpr std::size_t kLongestHeader = 256;
  std::istringstream header{std::string(bytes.substr(0, kLongestHeader))};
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
  const std::string_view body = bytes.substr(header.tellg());
  const std::int64_t depth = magic == "PF" ? 3 : 1;
  check_body_length<float>(body, width * height * depth);

  Array values(DType::float32, depth == 1 ? Dims{height, width} : Dims{height, width, depth});
  const View bottom_up(&values.at<float>(height - 1), {height, width * depth}, {-width * depth, 1});
  // Only the scale's sign counts: Middlebury writes 1/255 there without scaling its values.
  read_floats<float>(body, scale < 0 ? std::endian::little : std::endian::big, bottom_up);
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
  for (std::int64_t y = map.shape()[0] - 1; y >= 0; --y) {
    append_floats(bytes, map, y, std::numeric_limits<float>::infinity());
  }
  return bytes;
}

}  // namespace costvol::io
