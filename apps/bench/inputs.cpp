#include "inputs.h"

#include <cstdlib>
#include <filesystem>

#include "core/message.h"

namespace costvol::bench {

std::vector<Dataset> find_datasets() {
  namespace fs = std::filesystem;
  std::vector<Dataset> datasets;
  const auto add = [&](const char* name, const fs::path& folder, auto list,
                       eval::OutlierRule rule) {
    if (!fs::exists(folder)) return;
    Dataset dataset{name, list(folder), rule};
    if (!dataset.samples.empty()) datasets.push_back(std::move(dataset));
  };
  if (const char* const root = std::getenv("COSTVOL_DATA")) {
    add("kitti2015", fs::path(root) / "kitti2015/training", eval::kitti_samples, eval::kKittiD1);
    add("kitti2012", fs::path(root) / "kitti2012/training", eval::kitti_samples, eval::kKittiD1);
    add("middlebury", fs::path(root) / "middlebury/trainingQ", eval::middlebury_samples,
        eval::kOverOnePixel);
  }
  add("sample", fs::exists(COSTVOL_SAMPLES) ? COSTVOL_SAMPLES : "data", eval::middlebury_samples,
      eval::kOverOnePixel);
  return datasets;
}

const eval::StereoSample& timing_sample() {
  static const eval::StereoSample sample = [] {
    const std::vector<Dataset> datasets = find_datasets();
    if (datasets.empty()) {
      fail<FileError>("no images found: set COSTVOL_DATA, or run in the repository");
    }
    return datasets.front().samples.front().load();
  }();
  return sample;
}

Array tiled(const ConstView& image, int width, int height) {
  const Dims& shape = image.shape();
  Array result(DType::uint8, {height, width, shape[2]});
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      for (int c = 0; c < shape[2]; ++c) {
        result.at<std::uint8_t>(y, x, c) = image.at<std::uint8_t>(y % shape[0], x % shape[1], c);
      }
    }
  }
  return result;
}

}  // namespace costvol::bench
