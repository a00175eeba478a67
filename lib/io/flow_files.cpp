// Flow files.
#include <cmath>
#include <limits>

#include "core/view_checks.h"
#include "costvol/io.h"
#include "io/codecs.h"
#include "io/file.h"

namespace costvol {
namespace {

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
// A KITTI PNG has u and v in its first two channels, and 1 in the third where there is a value.
constexpr float kKittiScale = 64;
constexpr float kKittiZero = 32768;

template <class Visit>
void for_pixels(const ConstView& field, const Visit& visit) {
  for (std::int64_t y = 0; y < field.shape()[0]; ++y) {
    for (std::int64_t x = 0; x < field.shape()[1]; ++x) visit(y, x);
  }
}

// Clears both components wherever one does not fit, and counts those that were numbers.
template <class Fits>
std::int64_t clear_misfits(const View& flow, const Fits& fits) {
  std::int64_t misfits = 0;
  for_pixels(flow, [&](std::int64_t y, std::int64_t x) {
    auto& u = flow.at<float>(y, x, 0);
    auto& v = flow.at<float>(y, x, 1);
    if (fits(u) && fits(v)) return;
    if (!std::isnan(u) && !std::isnan(v)) ++misfits;
    u = v = kNaN;
  });
  return misfits;
}

float kitti_level(float value) { return std::round(value * kKittiScale) + kKittiZero; }

Array to_kitti(const ConstView& flow) {
  Array png(DType::uint16, {flow.shape()[0], flow.shape()[1], 3});
  for_pixels(flow, [&](std::int64_t y, std::int64_t x) {
    const bool has_value = !std::isnan(flow.at<float>(y, x, 0));
    for (int i = 0; i < 2; ++i) {
      png.at<std::uint16_t>(y, x, i) =
          has_value ? static_cast<std::uint16_t>(kitti_level(flow.at<float>(y, x, i))) : 0;
    }
    png.at<std::uint16_t>(y, x, 2) = has_value ? 1 : 0;
  });
  return png;
}

Array from_kitti(const Array& png) {
  if (png.dtype() != DType::uint16 || png.shape()[2] != 3) {
    fail<FileError>("it is a ", png.shape()[2], "-channel ", to_string(png.dtype()),
                    " PNG; a KITTI flow field is 3-channel uint16");
  }
  Array flow(DType::float32, {png.shape()[0], png.shape()[1], 2});
  for_pixels(flow, [&](std::int64_t y, std::int64_t x) {
    for (int i = 0; i < 2; ++i) {
      const auto level = static_cast<float>(png.at<std::uint16_t>(y, x, i));
      flow.at<float>(y, x, i) =
          png.at<std::uint16_t>(y, x, 2) != 0 ? (level - kKittiZero) / kKittiScale : kNaN;
    }
  });
  return flow;
}

}  // namespace

Array read_flow(const std::filesystem::path& path) {
  Array flow = io::decode_file(path, [](std::string_view bytes) {
    if (io::is_png(bytes)) return from_kitti(io::decode_png(bytes));
    if (io::is_flo(bytes)) return io::decode_flo(bytes);
    if (io::is_npy(bytes)) return io::decode_npy(bytes, io::Field::flow);
    fail<FileError>("it is not a FLO, KITTI PNG or NPY file");
  });
  clear_misfits(flow, [](float value) { return !std::isnan(value); });
  return flow;
}

std::int64_t write_flow(const std::filesystem::path& path, const ConstView& flow,
                        FileBatch* batch) {
  require_flow_field("write_flow: flow", flow);
  require_host("write_flow: flow", flow);
  if (element_count(flow.shape()) == 0) fail("write_flow: flow is empty");
  check_flow_extension(path);
  const std::string extension = io::extension_of(path);
  const Array fitting = copy_to(Context::cpu(1), flow, Device::cpu());
  const std::int64_t misfits = clear_misfits(fitting, [&](float value) {
    if (extension == ".png") return kitti_level(value) >= 0 && kitti_level(value) < 2 * kKittiZero;
    return extension == ".flo" ? std::abs(value) <= io::kLargestFlo : std::isfinite(value);
  });
  const auto encode = [&] {
    if (extension == ".png") return io::encode_png(to_kitti(fitting));
    return extension == ".flo" ? io::encode_flo(fitting) : io::encode_npy(fitting);
  };
  io::write_file(path, encode(), batch);
  return misfits;
}

void check_flow_extension(const std::filesystem::path& path) {
  const std::string extension = io::extension_of(path);
  if (extension != ".flo" && extension != ".png" && extension != ".npy") {
    fail<FileError>(path.string(), ": cannot write: the extension must be .flo, .png or .npy");
  }
}

}  // namespace costvol
