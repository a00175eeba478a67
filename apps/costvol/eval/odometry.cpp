#include "eval/odometry.h"

#include <numeric>
#include <set>

#include "console.h"
#include "saving.h"
#include "tracking.h"

namespace costvol::cli {
namespace {

namespace fs = std::filesystem;

double mean_of(const std::vector<double>& values) {
  if (values.empty()) return NAN;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

struct Column {
  const char* key;
  const char* label;
  int decimals;
  double value;
};

std::array<Column, 6> columns_of(const OdometryScore& score) {
  return {{{"distance", "m", 1, score.distance},
           {"drift_percent", "drift %", 2, mean_of(score.stretch_shifts)},
           {"drift_degrees_per_metre", "deg/m", 4, mean_of(score.stretch_turns)},
           {"step_centimetres", "step cm", 2, 100 * median_of(score.step_shifts)},
           {"step_degrees", "step deg", 3, median_of(score.step_turns)},
           {"end_percent", "end %", 2, 100 * score.end_shift / score.distance}}};
}

void print_scores(const std::vector<std::pair<std::string, OdometryScore>>& scores, bool as_json) {
  Json json;
  Table table{"KITTI odometry", {{"sequence"}}};
  for (const auto& [name, score] : scores) {
    table.rows.push_back({on_one_line(name)});
    for (const auto& [key, label, decimals, value] : columns_of(score)) {
      json[name][key] = value;
      if (table.rows.size() == 2) table.rows[0].emplace_back(label);
      table.rows.back().push_back(
          std::isfinite(value) ? concat(std::fixed, std::setprecision(decimals), value) : "-");
    }
  }
  if (as_json) return print_json(json);
  print_table(table);
  std::cout << "\nDrift is the mean over stretches of 100 to 800 m, so shorter runs have none. A "
               "step's error is the median.\n";
}

std::set<std::string> stems_in(const fs::path& folder) {
  std::set<std::string> stems;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    const bool is_hidden = entry.path().filename().string().starts_with('.');
    if (!is_hidden && (entry.is_directory(absent) || entry.path().extension() == ".txt"))
      stems.insert(entry.path().stem());
  }
  return stems;
}

// The grey cameras, to which the truth belongs.
Poses track_sequence(const Context& context, const fs::path& folder, StereoArguments matcher) {
  matcher.range.force = true;
  DepthArguments geometry;
  geometry.calibration = {folder / "calib.txt"};
  geometry.rig.cameras = {0, 1};
  geometry.fit.rectified = true;
  Tracker tracker(context, matcher, geometry, false);
  PairSource source(folder / "image_0", folder / "image_1", {});
  Path path = follow_camera(source, tracker);
  if (path.failed_frames > 0)
    fail<FileError>(folder.string(), ": ", path.failed_frames, " frames failed");
  return std::move(path.poses);
}

}  // namespace

void evaluate_odometry(const Context& context, const std::string& folder,
                       const EvaluationFiles& files, const StereoArguments& matcher, bool as_json) {
  const fs::path root =
      fs::exists(fs::path(folder) / "dataset") ? fs::path(folder) / "dataset" : fs::path(folder);
  const std::set<std::string> with_truth = stems_in(root / "poses");
  std::set<std::string> names =
      stems_in(files.results.empty() ? root / "sequences" : fs::path(files.results));
  if (files.save.empty())
    std::erase_if(names, [&](const std::string& name) { return !with_truth.contains(name); });
  if (names.empty()) {
    fail<FileError>(folder, ": no poses/NN.txt has its ",
                    files.results.empty() ? "sequences/NN" : "NN.txt in " + files.results);
  }
  if (!files.save.empty()) {
    if (is_same_file(files.save, root / "poses"))
      fail("--save ", files.save, ": it would overwrite the benchmark's own files");
    make_folders(files.save);
    probe_output(fs::path(files.save) / (*names.begin() + ".txt"));
  }

  std::vector<std::pair<std::string, OdometryScore>> scores;
  OdometryScore all;
  for (const std::string& name : names) {
    const std::string file = name + ".txt";
    const Poses truth = with_truth.contains(name) ? read_poses(root / "poses" / file) : Poses();
    const Poses poses = files.results.empty()
                            ? track_sequence(context, root / "sequences" / name, matcher)
                            : read_poses(fs::path(files.results) / file);
    if (!files.save.empty()) {
      std::string rows;
      for (const CameraMotion::Transform& pose : poses) rows += kitti_row(pose);
      write_together([&](FileBatch& batch) { batch.add(fs::path(files.save) / file, rows); });
    }
    if (truth.empty()) continue;
    if (poses.size() != truth.size())
      fail<FileError>("sequence ", name, " has ", poses.size(), " poses and ", truth.size(),
                      " true ones");
    all += scores.emplace_back(name, score_odometry(poses, truth)).second;
  }
  if (!scores.empty()) scores.emplace_back("all", all);
  print_scores(scores, as_json);
}

}  // namespace costvol::cli
