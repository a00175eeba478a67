#include "inputs.h"

#include <cstdlib>
#include <random>

#include "costvol/field.h"
#include "costvol/io.h"

namespace costvol::bench {
namespace {

namespace fs = std::filesystem;

// Empty if it is absent.
fs::path in_data(const char* name) {
  const char* const root = std::getenv("COSTVOL_DATA");
  return root != nullptr && fs::exists(fs::path(root) / name) ? fs::path(root) / name : fs::path();
}

Array real_flow() {
  const fs::path file = in_data("sintel/training/flow/market_5/frame_0002.flo");
  if (!file.empty()) return read_flow(file);
  const Context host = Context::cpu(1);
  const Array disparity = copy_to(host, timing_sample(Task::stereo).truth, {});
  fill_holes(host, disparity);
  return as_flow(disparity);
}

Sample first_sample(Task task) {
  const std::vector<Suite> suites = find_suites(task);
  if (suites.empty() && task == Task::flow) return timing_sample(Task::stereo);
  if (suites.empty())
    fail<FileError>("no images found: set COSTVOL_DATA, or run in the repository");
  Sample first;
  suites.front().for_samples([&](const Sample& sample) {
    first = sample;
    return false;
  });
  return first;
}

}  // namespace

void Suite::for_samples(const std::function<bool(const Sample&)>& visit) const {
  for (const Dataset& dataset : datasets) {
    for (const DatasetPair& pair : dataset.pairs()) {
      if (!pair.has_truth()) continue;
      const GroundTruth truth = dataset.load_truth(pair);
      const bool is_stereo = dataset.task() == Task::stereo;
      const Sample sample{pair.name,
                          read_image(pair.first),
                          read_image(pair.second),
                          is_stereo && truth.visible ? truth.visible : truth.widest(),
                          {0, truth.disparity_count.value_or(128) - 1}};
      if (!visit(sample)) return;
    }
  }
}

std::vector<Suite> find_suites(Task task) {
  std::vector<Suite> suites;
  const auto add = [&](const char* name, std::initializer_list<fs::path> folders) {
    Suite suite{name, {}};
    for (const fs::path& folder : folders) {
      if (fs::exists(folder)) suite.datasets.emplace_back(folder, task);
    }
    if (!suite.datasets.empty()) suites.push_back(std::move(suite));
  };
  if (task == Task::flow) {
    add("kitti", {in_data("kitti2015"), in_data("kitti2012")});
    add("sintel", {in_data("sintel")});
    add("middlebury", {in_data("middlebury-flow")});
    return suites;
  }
  add("kitti2015", {in_data("kitti2015")});
  add("kitti2012", {in_data("kitti2012")});
  add("middlebury", {in_data("middlebury")});
  add("sample", {fs::exists(COSTVOL_SAMPLES) ? COSTVOL_SAMPLES : "data"});
  return suites;
}

const Sample& timing_sample(Task task) {
  static const Sample stereo = first_sample(Task::stereo);
  if (task == Task::stereo) return stereo;
  static const Sample flow = first_sample(Task::flow);
  return flow;
}

Array as_flow(const ConstView& disparity) {
  Array flow(DType::float32, {disparity.shape()[0], disparity.shape()[1], 2});
  for_pixels(flow, [&](std::int64_t x, std::int64_t y) {
    set_value(flow, x, y, {-disparity.at<float>(y, x), 0});
  });
  return flow;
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
