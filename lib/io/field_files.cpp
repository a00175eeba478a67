// Disparity, flow, confidence and depth files.
#include <algorithm>
#include <cfloat>

#include "core/depth_formats.h"
#include "core/view_checks.h"
#include "costvol/field.h"
#include "costvol/io.h"
#include "io/codecs.h"
#include "io/file.h"
#include "io/kitti.h"

namespace costvol {
namespace {

namespace fs = std::filesystem;

// Clears both components wherever one is beyond the limit, and counts those that were numbers.
std::int64_t clear_misfits(const View& field, double limit) {
  std::int64_t misfits = 0;
  for_pixels(field, [&](std::int64_t x, std::int64_t y) {
    const auto [u, v] = value_at(field, x, y);
    if (std::abs(u) <= limit && std::abs(v) <= limit) return;
    if (!std::isnan(u) && !std::isnan(v)) ++misfits;
    set_value(field, x, y, kNoValue);
  });
  return misfits;
}

void check_field(const char* name, const ConstView& field, bool must_be_flow) {
  must_be_flow ? require_flow_field(name, field) : require_float_map(name, field);
  require_host(name, field);
  if (element_count(field.shape()) == 0) fail(name, " is empty");
}

// The largest values are the nearest or the fastest things, which must not vanish. Noise around a
// disparity of 0 may.
void refuse_losses(const fs::path& path, const ConstView& field, const ConstView& png) {
  double worst = 0;
  for_pixels(field, [&](std::int64_t x, std::int64_t y) {
    const FieldValue value = value_at(field, x, y);
    if (!value.has_value() || png.at<std::uint16_t>(y, x, png.shape()[2] - 1) != 0) return;
    for (const double part : {value.u, value.v})
      worst = std::abs(part) > std::abs(worst) ? part : worst;
  });
  if (std::abs(worst) < 1) return;
  fail<FileError>(
      path.string(), ": cannot write: ", is_flow(field) ? "the flow" : "the disparity", " reaches ",
      std::round(worst), " px, and a KITTI PNG holds ",
      is_flow(field) ? "less than 512; use .flo or .npy" : "0 to 255; use .pfm or .npy");
}

// The extension has been checked.
std::int64_t write_field(const fs::path& path, const ConstView& field, FileBatch* batch) {
  const std::string extension = extension_of(path);
  if (extension == ".png") {
    const io::KittiPixels kitti = io::to_kitti(field);
    if (kitti.misfits > 0) refuse_losses(path, field, kitti.png);
    io::write_file(path, io::encode_png(kitti.png), batch);
    return kitti.misfits;
  }
  if (!is_flow(field)) {
    io::write_file(path, extension == ".pfm" ? io::encode_pfm(field) : io::encode_npy(field),
                   batch);
    return 0;
  }
  const bool is_flo = extension == ".flo";
  const Array fitting = copy_to(Context::cpu(1), field, Device::cpu());
  const std::int64_t misfits = clear_misfits(fitting, is_flo ? io::kLargestFlo : FLT_MAX);
  io::write_file(path, is_flo ? io::encode_flo(fitting) : io::encode_npy(fitting), batch);
  return misfits;
}

Array read_field_of_kind(const fs::path& path, bool must_be_flow) {
  Array field = read_field(path);
  if (is_flow(field) == must_be_flow) return field;
  fail<FileError>(path.string(), ": it is ", describe_field(field), ", not ",
                  must_be_flow ? "a flow field" : "a disparity map");
}

}  // namespace

Array io::decode_field(Source& source) {
  Array field = [&] {
    if (is_png(source)) return from_kitti(decode_png(source));
    if (is_pfm(source)) return decode_pfm(source);
    if (is_flo(source)) return decode_flo(source);
    if (is_npy(source)) return decode_npy(source);
    fail<FileError>("it is not a KITTI PNG, PFM, FLO or NPY file");
  }();
  if (is_flow(field)) clear_misfits(field, FLT_MAX);
  return field;
}

Array read_field(const fs::path& path) { return io::decode_file(path, io::decode_field); }

Array read_disparity(const fs::path& path) { return read_field_of_kind(path, false); }
Array read_flow(const fs::path& path) { return read_field_of_kind(path, true); }

std::int64_t write_disparity(const fs::path& path, const ConstView& disparity, FileBatch* batch) {
  check_field("write_disparity: disparity", disparity, false);
  check_map_extension(path);
  return write_field(path, disparity, batch);
}

std::int64_t write_flow(const fs::path& path, const ConstView& flow, FileBatch* batch) {
  check_field("write_flow: flow", flow, true);
  check_flow_extension(path);
  return write_field(path, flow, batch);
}

void write_confidence(const fs::path& path, const ConstView& confidence, FileBatch* batch) {
  check_field("write_confidence: confidence", confidence, false);
  check_map_extension(path);
  if (extension_of(path) != ".png") {
    write_field(path, confidence, batch);
    return;
  }
  const Array png(DType::uint16, confidence.shape());
  for_pixels(confidence, [&](std::int64_t x, std::int64_t y) {
    const float value = confidence.at<float>(y, x);
    if (!(value >= 0 && value <= 1)) {
      fail("write_confidence: a value is ", value, "; it must be from 0 to 1");
    }
    png.at<std::uint16_t>(y, x) = static_cast<std::uint16_t>(std::lround(value * 65535));
  });
  io::write_file(path, io::encode_png(png), batch);
}

std::int64_t write_depth(const fs::path& path, const ConstView& depth, FileBatch* batch) {
  check_field("write_depth: depth", depth, false);
  check_map_extension(path);
  if (extension_of(path) != ".png") {
    // Infinity means free space here, so it cannot stand for no value.
    io::write_file(
        path, extension_of(path) == ".pfm" ? io::encode_pfm(depth, NAN) : io::encode_npy(depth),
        batch);
    return 0;
  }
  const Array png(DType::uint16, depth.shape());
  std::int64_t misfits = 0;
  for_pixels(depth, [&](std::int64_t x, std::int64_t y) {
    const float metres = depth.at<float>(y, x);
    png.at<std::uint16_t>(y, x) = to_millimetres(metres);
    if (png.at<std::uint16_t>(y, x) == 0 && std::isfinite(metres)) ++misfits;
  });
  io::write_file(path, io::encode_png(png), batch);
  return misfits;
}

void check_map_extension(const fs::path& path) {
  const std::string extension = extension_of(path);
  if (extension != ".png" && extension != ".pfm" && extension != ".npy") {
    fail<FileError>(path.string(), ": cannot write: the extension must be .png, .pfm or .npy");
  }
}

void check_flow_extension(const fs::path& path) {
  const std::string extension = extension_of(path);
  if (extension != ".flo" && extension != ".png" && extension != ".npy") {
    fail<FileError>(path.string(), ": cannot write: the extension must be .flo, .png or .npy");
  }
}

}  // namespace costvol
