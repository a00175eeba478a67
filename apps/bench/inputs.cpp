#include "inputs.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "core/message.h"
#include "costvol/stereo.h"

namespace costvol::bench {
namespace {

// (height, width, 2).
Array real_flow() {
  const char* const root = std::getenv("COSTVOL_DATA");
  std::ifstream file(
      concat(root != nullptr ? root : "", "/sintel/training/flow/market_5/frame_0002.flo"),
      std::ios::binary);
  if (std::int32_t header[3]; file.read(reinterpret_cast<char*>(header), sizeof header)) {
    Array flow(DType::float32, {header[2], header[1], 2});
    if (!file.read(static_cast<char*>(flow.data()), 4 * element_count(flow.shape()))) {
      fail<FileError>("Sintel's flow file ends early");
    }
    return flow;
  }
  const Context host = Context::cpu(1);
  const Array disparity = copy_to(host, timing_sample().truth, {});
  fill_holes(host, disparity);
  Array flow(DType::float32, {disparity.shape()[0], disparity.shape()[1], 2});
  for (int y = 0; y < flow.shape()[0]; ++y) {
    for (int x = 0; x < flow.shape()[1]; ++x) {
      flow.at<float>(y, x, 0) = -disparity.at<float>(y, x);
      flow.at<float>(y, x, 1) = 0;
    }
  }
  return flow;
}

}  // namespace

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

Array lookup_coords(const Dims& shape) {
  const Array flow = real_flow();
  const float shrink_y = static_cast<float>(shape[2]) / static_cast<float>(flow.shape()[0]);
  const float shrink_x = static_cast<float>(shape[3]) / static_cast<float>(flow.shape()[1]);
  std::minstd_rand engine;
  std::uniform_real_distribution<float> noise(-2, 2);
  Array coords(DType::float32, {shape[0], 2, shape[2], shape[3]});
  for (int n = 0; n < shape[0]; ++n) {
    for (int y = 0; y < shape[2]; ++y) {
      for (int x = 0; x < shape[3]; ++x) {
        const float* const motion =
            &flow.at<float>(y * flow.shape()[0] / shape[2], x * flow.shape()[1] / shape[3], 0);
        coords.at<float>(n, 0, y, x) = static_cast<float>(x) + motion[0] * shrink_x + noise(engine);
        coords.at<float>(n, 1, y, x) = static_cast<float>(y) + motion[1] * shrink_y + noise(engine);
      }
    }
  }
  return coords;
}

}  // namespace costvol::bench
