// Heights and scans.
#include <iomanip>
#include <numbers>

#include "core/message.h"
#include "core/view_checks.h"
#include "costvol/io.h"
#include "io/file.h"

namespace costvol {

void write_height(const std::filesystem::path& path, const ConstView& height, FileBatch* batch) {
  require_float_map("write_height: height", height);
  check_height_extension(path);
  static_cast<void>(write_depth(path, height, batch));  // Only a PNG has misfits.
}

void write_scan(const std::filesystem::path& path, const ConstView& scan, const ScanLayout& layout,
                FileBatch* batch) {
  require_host("write_scan: scan", scan);
  if (scan.dtype() != DType::float32 || scan.shape() != Dims{layout.bearings}) {
    fail("write_scan: scan is ", to_string(scan.dtype()), " ", to_string(scan.shape()),
         "; it must be float32 with the layout's ", layout.bearings, " bearings");
  }
  check_scan_extension(path);
  std::string text = "bearing_degrees,range\n";
  for (int i = 0; i < layout.bearings; ++i) {
    const double bearing = layout.first_bearing + static_cast<double>(layout.bearing_step) * i;
    const float range = scan.at<float>(i);
    // Adding 0 takes the sign from a zero, and a NaN may have one too.
    text += concat(std::round(bearing * 180e3 / std::numbers::pi) / 1e3 + 0.0, ",", std::fixed,
                   std::setprecision(3), std::isnan(range) ? NAN : range, "\n");
  }
  io::write_file(path, text, batch);
}

void check_height_extension(const std::filesystem::path& path) {
  if (extension_of(path) != ".pfm" && extension_of(path) != ".npy")
    fail<FileError>(path.string(), ": cannot write: the extension must be .pfm or .npy");
}

void check_scan_extension(const std::filesystem::path& path) {
  if (extension_of(path) != ".csv")
    fail<FileError>(path.string(), ": cannot write: the extension must be .csv");
}

}  // namespace costvol
