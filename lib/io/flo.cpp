// FLO: "PIEH", width and height as 32-bit integers, then u and v for each pixel; little-endian.
#include "io/codecs.h"
#include "io/raw_floats.h"

namespace costvol::io {
namespace {

constexpr std::size_t kSizesAt = 4;
using Sizes = std::array<std::int32_t, 2>;

// The format has no NaN: anything beyond the limit means no value.
constexpr float kUnknownFlow = 1e10F;

}  // namespace

Array decode_flo(Source& source) {
  const std::string_view bytes = source.start();
  Sizes sizes{};
  if (bytes.size() < kSizesAt + sizeof sizes) fail<FileError>("damaged FLO: the file ends early");
  std::memcpy(sizes.data(), &bytes[kSizesAt], sizeof sizes);
  const auto [width, height] = sizes;
  check_claimed_size(width, height);
  source.skip_header(kSizesAt + sizeof sizes);
  FloatReader<float> body(source, std::endian::little, std::int64_t{2} * width * height);

  Array flow(DType::float32, {height, width, 2});
  body.fill(flow);
  // As Middlebury's reader does: the size is wrong, or the values are doubles.
  if (char surplus = 0; source.read(&surplus, 1) > 0) {
    fail<FileError>("damaged FLO: it has more data than ", width, "x", height, " float32 vectors");
  }
  auto* const values = static_cast<float*>(flow.data());
  std::replace_if(
      values, values + element_count(flow.shape()),
      [](float value) { return std::abs(value) > kLargestFlo; },
      std::numeric_limits<float>::quiet_NaN());
  return flow;
}

std::string encode_flo(const ConstView& flow) {
  const Sizes sizes = {static_cast<std::int32_t>(flow.shape()[1]),
                       static_cast<std::int32_t>(flow.shape()[0])};
  std::string bytes = "PIEH";
  bytes.append(reinterpret_cast<const char*>(sizes.data()), sizeof sizes);
  append_floats(bytes, flow, kUnknownFlow);
  return bytes;
}

}  // namespace costvol::io
