#include "eval/stereo_datasets.h"

#include <limits>
#include <sstream>

#include "costvol/io.h"
#include "io/file.h"

namespace costvol::eval {
namespace {

namespace fs = std::filesystem;

int read_ndisp(const fs::path& calibration) {
  return io::decode_file(calibration, [](std::string_view text) {
    const std::size_t equals = text.find('=', text.find("ndisp"));
    int count = 0;
    if (equals != std::string_view::npos) {
      std::istringstream(std::string(text.substr(equals + 1))) >> count;
    }
    if (count < 1) fail<FileError>("ndisp is missing, or is not a positive number");
    return count;
  });
}

}  // namespace

StereoSample StereoSampleFiles::load() const {
  StereoSample sample{name, read_image(left), read_image(right), read_disparity(truth), range};
  if (visibility.empty()) return sample;
  const Array mask = read_image(visibility);
  const Dims& shape = sample.truth.shape();
  if (mask.dtype() != DType::uint8 || mask.shape()[0] != shape[0] || mask.shape()[1] != shape[1]) {
    fail<FileError>(visibility.string(), ": it must be an 8-bit image of the ground truth's size");
  }
  for (std::int64_t y = 0; y < shape[0]; ++y) {
    for (std::int64_t x = 0; x < shape[1]; ++x) {
      if (mask.at<std::uint8_t>(y, x, 0) != 255) {
        sample.truth.at<float>(y, x) = std::numeric_limits<float>::quiet_NaN();
      }
    }
  }
  return sample;
}

std::vector<StereoSampleFiles> kitti_samples(const fs::path& training) {
  const bool is_2012 = fs::exists(training / "disp_noc");
  std::vector<StereoSampleFiles> samples;
  for (const fs::path& truth :
       io::sorted_entries(training / (is_2012 ? "disp_noc" : "disp_noc_0"))) {
    if (io::extension_of(truth) != ".png") continue;
    samples.push_back({truth.stem().string(),
                       training / (is_2012 ? "image_0" : "image_2") / truth.filename(),
                       training / (is_2012 ? "image_1" : "image_3") / truth.filename(),
                       truth,
                       {},
                       {0, 127}});
  }
  return samples;
}

std::vector<StereoSampleFiles> middlebury_samples(const fs::path& training) {
  std::vector<StereoSampleFiles> samples;
  for (const fs::path& scene : io::sorted_entries(training)) {
    if (!fs::is_directory(scene) || !fs::exists(scene / "disp0GT.pfm")) continue;
    const fs::path mask = scene / "mask0nocc.png";
    samples.push_back({scene.filename().string(),
                       scene / "im0.png",
                       scene / "im1.png",
                       scene / "disp0GT.pfm",
                       fs::exists(mask) ? mask : fs::path(),
                       {0, read_ndisp(scene / "calib.txt") - 1}});
  }
  return samples;
}

}  // namespace costvol::eval
