#include "eval/flow_datasets.h"

#include <cmath>

#include "costvol/io.h"
#include "io/file.h"

namespace costvol::eval {

namespace fs = std::filesystem;

FlowSample FlowSampleFiles::load() const {
  return {name, read_image(first), read_image(second), read_flow(truth)};
}

std::vector<FlowSampleFiles> kitti_flow_samples(const fs::path& training) {
  const fs::path images = training / (fs::exists(training / "image_2") ? "image_2" : "image_0");
  std::vector<FlowSampleFiles> samples;
  for (const fs::path& truth : io::sorted_entries(training / "flow_occ")) {
    const std::string name = truth.stem().string();
    if (io::extension_of(truth) != ".png" || !name.ends_with("_10")) continue;
    samples.push_back({name, images / truth.filename(),
                       images / (name.substr(0, name.size() - 2) + "11.png"), truth});
  }
  return samples;
}

std::vector<FlowSampleFiles> sintel_samples(const fs::path& training) {
  std::vector<FlowSampleFiles> samples;
  for (const char* pass : {"clean", "final"}) {
    if (!fs::exists(training / pass)) continue;
    for (const fs::path& scene : io::sorted_entries(training / pass)) {
      if (!fs::is_directory(scene)) continue;
      for (const fs::path& first : io::sorted_entries(scene)) {
        const fs::path name = scene.filename() / first.stem();
        const fs::path truth = training / "flow" / (name.string() + ".flo");
        if (!fs::exists(truth)) continue;
        const int number = std::atoi(first.stem().string().substr(sizeof "frame").c_str());
        const fs::path second =
            scene / concat("frame_", std::to_string(10'001 + number).substr(1), ".png");
        if (fs::exists(second)) samples.push_back({(pass / name).string(), first, second, truth});
      }
    }
  }
  return samples;
}

std::vector<FlowSampleFiles> middlebury_flow_samples(const fs::path& root) {
  std::vector<FlowSampleFiles> samples;
  for (const fs::path& scene : io::sorted_entries(root / "other-gt-flow")) {
    const fs::path images = root / "other-data" / scene.filename();
    if (!fs::is_directory(scene)) continue;
    samples.push_back({scene.filename().string(), images / "frame10.png", images / "frame11.png",
                       scene / "flow10.flo"});
  }
  return samples;
}

FlowSample as_flow(const StereoSample& sample) {
  const Dims& shape = sample.truth.shape();
  const Array flow(DType::float32, {shape[0], shape[1], 2});
  for (std::int64_t y = 0; y < shape[0]; ++y) {
    for (std::int64_t x = 0; x < shape[1]; ++x) {
      const float disparity = sample.truth.at<float>(y, x);
      flow.at<float>(y, x, 0) = -disparity;
      flow.at<float>(y, x, 1) = std::isnan(disparity) ? disparity : 0;
    }
  }
  return {sample.name, sample.left, sample.right, flow};
}

}  // namespace costvol::eval
