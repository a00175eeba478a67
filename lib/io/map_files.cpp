// Disparity and confidence files.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/view_checks.h"
#include "costvol/io.h"
#include "io/codecs.h"
#include "io/file.h"

namespace costvol {
namespace {

constexpr float kKittiScale = 256;
constexpr float kLargest16Bit = 65535;

template <class To, class From, class Convert>
Array convert_map(const ConstView& map, const Convert& convert) {
  Array result(dtype_of<To>(), {map.shape()[0], map.shape()[1]});
  for (std::int64_t y = 0; y < map.shape()[0]; ++y) {
    for (std::int64_t x = 0; x < map.shape()[1]; ++x) {
      result.at<To>(y, x) = static_cast<To>(convert(map.at<From>(y, x)));
    }
  }
  return result;
}

Array from_kitti(const Array& png) {
  if (png.dtype() != DType::uint16 || png.shape()[2] != 1) {
    fail<FileError>("it is a ", png.shape()[2], "-channel ", to_string(png.dtype()),
                    " PNG; a KITTI disparity map is 1-channel uint16");
  }
  return convert_map<float, std::uint16_t>(png, [](float stored) {
    return stored == 0 ? std::numeric_limits<float>::quiet_NaN() : stored / kKittiScale;
  });
}

// `to_16_bits` is used for a PNG.
template <class To16Bits>
void write_map(const char* name, const std::filesystem::path& path, const ConstView& map,
               FileBatch* batch, const To16Bits& to_16_bits) {
  require_float_map(name, map);
  require_host(name, map);
  if (element_count(map.shape()) == 0) fail(name, " is empty");
  check_map_extension(path);
  const std::string extension = io::extension_of(path);
  const auto encode = [&] {
    if (extension == ".pfm") return io::encode_pfm(map);
    if (extension == ".npy") return io::encode_npy(map);
    return io::encode_png(convert_map<std::uint16_t, float>(map, to_16_bits));
  };
  io::write_file(path, encode(), batch);
}

}  // namespace

Array read_disparity(const std::filesystem::path& path) {
  return io::decode_file(path, [](std::string_view bytes) {
    if (io::is_png(bytes)) return from_kitti(io::decode_png(bytes));
    if (io::is_pfm(bytes)) return io::decode_pfm(bytes);
    if (io::is_npy(bytes)) return io::decode_npy(bytes, io::Field::disparity);
    fail<FileError>("it is not a KITTI PNG, PFM or NPY file");
  });
}

std::int64_t write_disparity(const std::filesystem::path& path, const ConstView& disparity,
                             FileBatch* batch) {
  std::int64_t misfits = 0;
  write_map("write_disparity: disparity", path, disparity, batch, [&](float value) {
    // 0 means no value, so a real 0 is stored as 1.
    if (value >= 0 && value < kKittiScale) {
      return std::clamp(std::round(value * kKittiScale), 1.0F, kLargest16Bit);
    }
    if (!std::isnan(value)) ++misfits;
    return 0.0F;
  });
  return misfits;
}

void write_confidence(const std::filesystem::path& path, const ConstView& confidence,
                      FileBatch* batch) {
  write_map("write_confidence: confidence", path, confidence, batch, [](float value) {
    if (!(value >= 0 && value <= 1)) {
      fail("write_confidence: a value is ", value, "; it must be from 0 to 1");
    }
    return std::round(value * kLargest16Bit);
  });
}

void check_map_extension(const std::filesystem::path& path) {
  const std::string extension = io::extension_of(path);
  if (extension != ".png" && extension != ".pfm" && extension != ".npy") {
    fail<FileError>(path.string(), ": cannot write: the extension must be .png, .pfm or .npy");
  }
}

}  // namespace costvol
