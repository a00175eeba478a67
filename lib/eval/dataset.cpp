// Dataset: its pairs and their ground truth.
#include "costvol/dataset.h"

#include <algorithm>

#include "core/message.h"
#include "costvol/field.h"
#include "costvol/io.h"
#include "costvol/matching.h"
#include "eval/layouts.h"
#include "eval/scenes.h"

namespace costvol {
namespace {

namespace fs = std::filesystem;

void read_middlebury_rules(const fs::path& calibration, GroundTruth& truth) {
  const eval::SceneNotes notes = eval::read_scene_notes(calibration);
  if (!notes.ndisp || *notes.ndisp < 1 || *notes.ndisp > kMaxImageSide) {
    fail<FileError>(calibration.string(), ": ndisp is missing, or is not a number from 1 to ",
                    kMaxImageSide);
  }
  truth.disparity_count = notes.ndisp;
  truth.is_integer = notes.isint.value_or(0) != 0;
}

void require_size_of(const ConstView& truth, const fs::path& path, const ConstView& other) {
  if (size_text(other) == size_text(truth)) return;
  fail<FileError>(path.string(), ": it is ", size_text(other), " and the ground truth is ",
                  size_text(truth), "; they must be the same size");
}

Array read_mask_for(const ConstView& truth, const fs::path& path) {
  Array mask = read_mask(path);
  require_size_of(truth, path, mask);
  return mask;
}

// A copy without the pixels that are set, or that are not set, in a mask.
Array without(const ConstView& truth, const fs::path& mask_path, bool are_set) {
  const Array mask = read_mask_for(truth, mask_path);
  Array rest = copy_to(Context::cpu(1), truth, Device::cpu());
  for_pixels(rest, [&](std::int64_t x, std::int64_t y) {
    if ((mask.at<std::uint8_t>(y, x) != 0) == are_set) set_value(rest, x, y, kNoValue);
  });
  return rest;
}

struct TruthKind {
  fs::path DatasetPair::*file;
  std::string name;
};

std::vector<TruthKind> kinds_of_truth(Benchmark benchmark, Task task) {
  if (benchmark == Benchmark::sintel) {
    return {{&DatasetPair::occlusions, "occlusions"}, {&DatasetPair::invalid, "invalid"}};
  }
  if (benchmark == Benchmark::eth3d) return {{&DatasetPair::occlusions, "mask0nocc.png"}};
  if (benchmark == Benchmark::middlebury) {
    if (task == Task::flow) return {};
    return {{&DatasetPair::occlusions, "mask0nocc.png"}, {&DatasetPair::calibration, "calib.txt"}};
  }
  const bool is_2015 = benchmark == Benchmark::kitti2015;
  const auto folder = [&](const char* region) {
    return task == Task::flow ? concat("flow_", region)
                              : concat("disp_", region, is_2015 ? "_0" : "");
  };
  std::vector<TruthKind> kinds = {{&DatasetPair::visible_truth, folder("noc")},
                                  {&DatasetPair::truth, folder("occ")}};
  if (is_2015) kinds.push_back({&DatasetPair::objects, "obj_map"});
  return kinds;
}

}  // namespace

std::string to_string(Task task) { return task == Task::stereo ? "stereo" : "flow"; }

std::string to_string(Benchmark benchmark) {
  constexpr const char* kNames[] = {"KITTI 2015", "KITTI 2012", "Middlebury", "Sintel", "ETH3D"};
  return kNames[static_cast<int>(benchmark)];
}

Dataset::Dataset(const fs::path& folder, Task task) : task_(task) {
  const eval::FoundSet set = eval::find_set(folder, task);
  benchmark_ = set.benchmark;
  folder_ = set.folder;
  pairs_ = eval::list_pairs(set, task);
}

int Dataset::downscale() const {
  if (benchmark_ != Benchmark::middlebury || task_ != Task::stereo) return 1;
  const std::string name = eval::middlebury_set_name(folder_);
  return name.ends_with('Q') ? 4 : name.ends_with('H') ? 2 : 1;
}

std::vector<std::string> Dataset::absences() const {
  const auto scored = std::ranges::count_if(pairs_, &DatasetPair::has_truth);
  std::vector<std::string> lines;
  if (scored < std::ssize(pairs_)) {
    lines.push_back(concat("Ground truth is absent for ", std::ssize(pairs_) - scored, " of ",
                           pairs_.size(), " pairs."));
  }
  const auto truths = benchmark_ == Benchmark::sintel ? eval::count_sintel_truths(folder_) : 0;
  if (scored < truths) {
    lines.push_back(concat("Frames are absent for ", truths - scored, " of ", truths,
                           " pairs that the flow files cover."));
  }
  if (benchmark_ == Benchmark::middlebury && task_ == Task::stereo &&
      eval::middlebury_set_name(folder_).empty()) {
    lines.emplace_back(
        "The folder is not called trainingQ, H or F, so the images count as full size.");
  }
  for (const TruthKind& kind : kinds_of_truth(benchmark_, task_)) {
    const auto lacking = std::ranges::count_if(pairs_, [&](const DatasetPair& pair) {
      return pair.has_truth() && (pair.*kind.file).empty();
    });
    if (lacking == 0) continue;
    lines.push_back(
        concat(kind.name, " is absent for ", lacking, " of ", scored, " pairs with ground truth."));
  }
  return lines;
}

GroundTruth Dataset::load_truth(const DatasetPair& pair) const {
  const auto read = task_ == Task::stereo ? read_disparity : read_flow;
  GroundTruth truth;
  // ETH3D's ndisp is the image's width, and no range.
  if (benchmark_ == Benchmark::middlebury && !pair.calibration.empty()) {
    read_middlebury_rules(pair.calibration, truth);
  }
  if (!pair.truth.empty()) {
    truth.all = read(pair.truth);
    if (!pair.invalid.empty()) truth.all = without(truth.all, pair.invalid, true);
    if (!pair.occlusions.empty()) {
      // Sintel marks the occluded pixels, and the others the visible ones.
      truth.visible = without(truth.all, pair.occlusions, benchmark_ == Benchmark::sintel);
    }
  }
  if (!pair.visible_truth.empty()) {
    truth.visible = read(pair.visible_truth);
    require_size_of(truth.widest(), pair.visible_truth, truth.visible);
  }
  if (!pair.objects.empty() && pair.has_truth()) {
    truth.foreground = read_mask_for(truth.widest(), pair.objects);
  }
  return truth;
}

}  // namespace costvol
