#include "eval/layouts.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "eval/scenes.h"
#include "io/file.h"

namespace costvol::eval {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

fs::path if_there(const fs::path& path) { return io::is_there(path) ? path : fs::path(); }

bool has_any(const fs::path& folder, std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [&](const char* name) { return io::is_there(folder / name); });
}

// The first that is there, or else the first.
fs::path first_of(const fs::path& folder, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (io::is_there(folder / name)) return folder / name;
  }
  return folder / *names.begin();
}

// Without the hidden ones, which archives from macOS bring. None, if it is no folder.
Names names_in(const fs::path& folder) {
  Names names;
  if (std::error_code error; !fs::is_directory(folder, error)) return names;
  for (const fs::path& entry : io::sorted_entries(folder)) {
    if (!entry.filename().string().starts_with('.')) names.insert(entry.filename().string());
  }
  return names;
}

std::vector<DatasetPair> list_kitti(const fs::path& set, bool is_2012, Task task) {
  const fs::path left = is_2012 ? first_of(set, {"image_0", "colored_0"}) : set / "image_2";
  const char* const right = !is_2012                       ? "image_3"
                            : left.filename() == "image_0" ? "image_1"
                                                           : "colored_1";
  const auto truth = [&](const char* region) {
    if (task == Task::flow) return set / concat("flow_", region);
    return set / concat("disp_", region, is_2012 ? "" : "_0");
  };
  Names files = names_in(left);
  files.merge(names_in(truth("occ")));
  files.merge(names_in(truth("noc")));

  constexpr std::string_view kFirstFrame = "_10.png";
  std::vector<DatasetPair> pairs;
  for (const std::string& file : files) {
    if (!file.ends_with(kFirstFrame)) continue;
    const std::string scene = file.substr(0, file.size() - kFirstFrame.size());
    const DatasetPair pair{
        .name = scene + "_10",
        .first = left / file,
        .second = task == Task::flow ? left / (scene + "_11.png") : set / right / file,
        .truth = if_there(truth("occ") / file),
        .visible_truth = if_there(truth("noc") / file),
        .objects = is_2012 ? fs::path() : if_there(set / "obj_map" / file)};
    if (pair.has_truth() || io::is_there(pair.second)) pairs.push_back(pair);
  }
  return pairs;
}

// ETH3D's ground truth is an archive of its own, which is unpacked over the images or beside them.
constexpr std::string_view kTruthSuffix = "_gt";

std::vector<DatasetPair> list_stereo_scenes(const fs::path& set) {
  const fs::path truths = set.string() + std::string(kTruthSuffix);
  Names scenes = names_in(set);
  scenes.merge(names_in(truths));
  std::vector<DatasetPair> pairs;
  for (const std::string& name : scenes) {
    const fs::path scene = set / name;
    const auto in_either = [&](const char* file) {
      return io::is_there(scene / file) ? scene / file : if_there(truths / name / file);
    };
    const DatasetPair pair{.name = name,
                           .first = scene / "im0.png",
                           .second = scene / "im1.png",
                           .truth = in_either("disp0GT.pfm"),
                           .occlusions = in_either("mask0nocc.png"),
                           .calibration = if_there(scene / "calib.txt")};
    if (pair.has_truth() || io::is_there(pair.first)) pairs.push_back(pair);
  }
  return pairs;
}

std::optional<FoundSet> recognise_stereo_scenes(fs::path set) {
  if (const std::string path = set.string(); path.ends_with(kTruthSuffix)) {
    const fs::path images = path.substr(0, path.size() - kTruthSuffix.size());
    if (images.has_filename() && !names_in(images).empty()) set = images;
  }
  const std::vector<DatasetPair> scenes = list_stereo_scenes(set);
  if (scenes.empty()) return std::nullopt;
  return FoundSet{benchmark_of_scenes(set, scenes), set};
}

// The set is the folder of the images, which may be absent.
std::vector<DatasetPair> list_middlebury_flow(const fs::path& set) {
  const bool is_test = set.filename().string().starts_with("eval");
  const fs::path truths = is_test ? fs::path() : set.parent_path() / "other-gt-flow";
  Names scenes = names_in(set);
  scenes.merge(names_in(truths));
  std::vector<DatasetPair> pairs;
  for (const std::string& name : scenes) {
    const DatasetPair pair{name, set / name / "frame10.png", set / name / "frame11.png",
                           is_test ? fs::path() : if_there(truths / name / "flow10.flo")};
    if (pair.has_truth() || io::is_there(pair.first)) pairs.push_back(pair);
  }
  return pairs;
}

// "frame_0008.png" for "frame_0007", and nothing for other names.
std::optional<std::string> frame_after(std::string_view frame) {
  constexpr std::string_view kPrefix = "frame_";
  unsigned number = 0;
  if (!frame.starts_with(kPrefix)) return std::nullopt;
  const auto [stop, error] = std::from_chars(frame.begin() + kPrefix.size(), frame.end(), number);
  if (error != std::errc() || stop != frame.end()) return std::nullopt;
  return concat(kPrefix, std::setfill('0'), std::setw(4), number + 1, ".png");
}

std::vector<DatasetPair> list_sintel(const fs::path& set) {
  // Without any images, the ground truth still serves to score the results of both passes.
  const bool has_images = has_any(set, {"clean", "final"});
  std::vector<DatasetPair> pairs;
  for (const char* pass : {"clean", "final"}) {
    for (const std::string& scene : names_in(set / (has_images ? pass : "flow"))) {
      Names frames;
      for (const fs::path& folder : {set / pass / scene, set / "flow" / scene}) {
        for (const std::string& file : names_in(folder)) frames.insert(fs::path(file).stem());
      }
      for (const std::string& frame : frames) {
        const std::optional<std::string> next = frame_after(frame);
        if (!next) continue;
        const auto file_in = [&](const char* folder, const char* extension) {
          return set / folder / scene / (frame + extension);
        };
        const DatasetPair pair{.name = concat(pass, "/", scene, "/", frame),
                               .first = file_in(pass, ".png"),
                               .second = set / pass / scene / *next,
                               .truth = if_there(file_in("flow", ".flo")),
                               .occlusions = if_there(file_in("occlusions", ".png")),
                               .invalid = if_there(file_in("invalid", ".png"))};
        if (pair.has_truth() || (io::is_there(pair.first) && io::is_there(pair.second)))
          pairs.push_back(pair);
      }
    }
  }
  return pairs;
}

std::optional<FoundSet> recognise(const fs::path& folder, Task task) {
  if (has_any(folder, {"disp_noc_0", "disp_occ_0", "obj_map"})) {
    return FoundSet{Benchmark::kitti2015, folder};
  }
  // KITTI 2012's multi-view extension has an image_2 as well.
  if (has_any(folder, {"disp_noc", "disp_occ", "image_0", "colored_0"})) {
    return FoundSet{Benchmark::kitti2012, folder};
  }
  if (io::is_there(folder / "image_2")) return FoundSet{Benchmark::kitti2015, folder};
  if (task == Task::stereo) return recognise_stereo_scenes(folder);
  const std::string name = folder.filename().string();
  if (name.starts_with("other-data") || name.starts_with("eval-data")) {
    return FoundSet{Benchmark::middlebury, folder};
  }
  if (has_any(folder, {"other-data", "other-data-gray", "other-gt-flow"})) {
    return FoundSet{Benchmark::middlebury, first_of(folder, {"other-data", "other-data-gray"})};
  }
  if (has_any(folder, {"clean", "final", "flow"})) return FoundSet{Benchmark::sintel, folder};
  return std::nullopt;
}

// So that the last part is the folder's name.
fs::path with_own_name(const fs::path& folder) {
  fs::path path = folder.lexically_normal();
  if (path.filename().empty()) path = path.parent_path();
  return path.filename() == "." || path.filename() == ".." ? fs::canonical(folder) : path;
}

}  // namespace

FoundSet find_set(const fs::path& folder, Task task) {
  io::sorted_entries(folder);  // It says why a folder cannot be read.
  const fs::path root = with_own_name(folder);
  std::vector<fs::path> candidates = {root};
  for (const char* name : {"training", "trainingQ", "trainingH", "trainingF", "two_view_training",
                           "two_view_training_gt", "testing", "test", "testQ", "testH", "testF",
                           "two_view_test", "two_view_testing", "eval-data", "eval-data-gray"}) {
    candidates.insert(candidates.end(), {root / name, root / "MiddEval3" / name});
  }
  // Results that were saved in the root can look like a set with no pairs.
  std::optional<FoundSet> empty;
  for (const fs::path& candidate : candidates) {
    if (!io::is_there(candidate)) continue;
    const std::optional<FoundSet> set = recognise(candidate, task);
    if (set && !list_pairs(*set, task).empty()) return *set;
    if (!set && has_any(candidate, {"flow_occ", "flow_noc"})) {
      fail<FileError>(candidate.string(),
                      ": it could be KITTI 2015 or 2012; add the folder image_2 for the first, or "
                      "image_0 for the second, even if it is empty");
    }
    if (set && !empty) empty = set;
    // A test set must not stand in for a training set that lacks this task.
    if (set && candidate != root) break;
  }
  if (empty) {
    fail<FileError>(empty->folder.string(), ": it looks like ", to_string(empty->benchmark),
                    ", but has no ", to_string(task), " pairs");
  }
  fail<FileError>(folder.string(), ": no ", to_string(task),
                  " benchmark is here or in its training folder; that would have image_2 (KITTI "
                  "2015), image_0 (KITTI 2012), ",
                  task == Task::stereo ? "or SCENE/im0.png (Middlebury, ETH3D)"
                                       : "other-data (Middlebury), or clean and final (Sintel)");
}

std::vector<DatasetPair> list_pairs(const FoundSet& set, Task task) {
  if (set.benchmark == Benchmark::sintel) return list_sintel(set.folder);
  if (set.benchmark == Benchmark::kitti2015 || set.benchmark == Benchmark::kitti2012) {
    return list_kitti(set.folder, set.benchmark == Benchmark::kitti2012, task);
  }
  return task == Task::stereo ? list_stereo_scenes(set.folder) : list_middlebury_flow(set.folder);
}

std::string middlebury_set_name(const fs::path& folder) {
  std::error_code unreadable;
  for (const fs::path& path : {folder, fs::canonical(folder, unreadable)}) {
    for (const char* name : {"trainingQ", "trainingH", "trainingF", "testQ", "testH", "testF"}) {
      if (path.filename() == name) return name;
    }
  }
  return "";
}

std::int64_t count_sintel_truths(const fs::path& set) {
  std::int64_t files = 0;
  for (const std::string& scene : names_in(set / "flow")) {
    files += std::ranges::count_if(names_in(set / "flow" / scene),
                                   [](const std::string& name) { return name.ends_with(".flo"); });
  }
  return files * (io::is_there(set / "clean") == io::is_there(set / "final") ? 2 : 1);
}

}  // namespace costvol::eval
