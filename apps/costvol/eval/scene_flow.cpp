#include "eval/scene_flow.h"

#include "console.h"
#include "costvol/field.h"
#include "costvol/scene_flow_score.h"
#include "saving.h"
#include "spelling.h"
#include "tracking.h"

namespace costvol::cli {
namespace {

namespace fs = std::filesystem;

struct Part {
  Array SceneFlowFields::*field;
  const char* label;
  const char* result_folder;
  const char* truth_folders[2];  // With all pixels, and with the visible ones.
};
constexpr Part kParts[] = {
    {&SceneFlowFields::disparity, "D1", "disp_0", {"disp_occ_0", "disp_noc_0"}},
    {&SceneFlowFields::next_disparity, "D2", "disp_1", {"disp_occ_1", "disp_noc_1"}},
    {&SceneFlowFields::flow, "Fl", "flow", {"flow_occ", "flow_noc"}}};

// By the kind of truth, and then for the background, the foreground and all.
using Cells = std::array<std::optional<SceneFlowScore>, 6>;

std::vector<Figure> scene_flow_figures() {
  std::vector<Figure> figures;
  for (const auto& [key, table] :
       {std::pair{"occ", "All pixels"}, {"noc", "Non-occluded pixels"}}) {
    for (const char* region : {"bg", "fg", "all"}) {
      for (const auto& [start, label] : {std::pair{"d1", "D1"},
                                         {"d2", "D2"},
                                         {"fl", "Fl"},
                                         {"sf", "SF"},
                                         {"density", "density"}}) {
        figures.push_back(
            {concat(start, "_", region, "_", key), table, region, label, Figure::Unit::percent});
      }
    }
  }
  return figures;
}

// In the order of the figures.
std::vector<double> values_of(const Cells& cells) {
  std::vector<double> values;
  for (const std::optional<SceneFlowScore>& cell : cells) {
    const SceneFlowScore sums = cell.value_or(SceneFlowScore());
    values.insert(values.end(),
                  {sums.d1.outlier_percent(), sums.d2.outlier_percent(), sums.fl.outlier_percent(),
                   sums.sf.outlier_percent(), 100 * sums.d1.density()});
  }
  return values;
}

struct Totals {
  void add(const Cells& more) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (const std::optional<SceneFlowScore>& own = more[i]) {
        cells[i] = cells[i].value_or(SceneFlowScore()) += *own;
        ++pairs[i];
      }
    }
  }

  Scoreboard::Total of(const std::string& key) const {
    const std::size_t index = std::ranges::find(figures, key, &Figure::key) - figures.begin();
    return {values_of(cells)[index], pairs[index * cells.size() / figures.size()]};
  }

  std::vector<Figure> figures = scene_flow_figures();
  Cells cells;
  std::array<int, 6> pairs = {};
};

class SceneFlowEvaluation {
 public:
  SceneFlowEvaluation(const Context& context, const Dataset& dataset, const EvaluationFiles& files,
                      const StereoArguments& matcher, Findings& findings, Totals& totals)
      : context_(context),
        dataset_(dataset),
        files_(files),
        matcher_(matcher),
        findings_(findings),
        totals_(totals) {}

  bool has_truth(const DatasetPair& pair, int kind) const {
    return std::ranges::all_of(kParts, [&](const Part& part) {
      return fs::exists(file_of(dataset_.folder(), part.truth_folders[kind], pair));
    });
  }

  void add(const DatasetPair& pair) const {
    PairFindings found{pair.name};
    try {
      const SceneFlowFields estimate = files_.results.empty() ? compute(pair, found) : read(pair);
      if (!files_.save.empty()) save(pair, estimate);
      judge(pair, estimate, found);
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      found = {.name = pair.name, .error = explain(error)};
      print_error(pair.name + ": " + found.error);
      findings_.withholds_totals = !files_.results.empty();
    }
    findings_.pairs.push_back(std::move(found));
  }

 private:
  static fs::path file_of(const fs::path& root, const char* folder, const DatasetPair& pair) {
    return root / folder / (pair.name + ".png");
  }

  SceneFlowFields compute(const DatasetPair& pair, PairFindings& found) const {
    StereoArguments matcher = matcher_;
    matcher.range.force = true;  // A benchmark scores its hard pairs too.
    DepthArguments geometry;
    const std::string scene = pair.name.substr(0, pair.name.find('_'));
    geometry.calibration = {dataset_.folder() / "calib_cam_to_cam" / (scene + ".txt")};
    geometry.fit.rectified = true;
    Tracker tracker(context_, matcher, geometry, true);
    MotionMaps maps;
    for (const fs::path& left : {pair.first, pair.second}) {
      const ImageFiles images(left, dataset_.folder() / "image_3" / left.filename());
      const auto start = std::chrono::steady_clock::now();
      maps = tracker.take({pair.name, images.first, images.second}).value_or(MotionMaps());
      const auto spent = std::chrono::steady_clock::now() - start;
      found.compute_ms = std::chrono::duration<double, std::milli>(spent).count();
    }
    // So that scoring the saved files gives the same figures.
    SceneFlowFields fields{maps.disparity, maps.next_disparity, maps.flow};
    for (const Part& part : kParts)
      fields.*part.field = dataset_.as_submitted(fields.*part.field).field;
    return fields;
  }

  SceneFlowFields read(const DatasetPair& pair) const {
    SceneFlowFields fields;
    for (const Part& part : kParts)
      fields.*part.field = read_field(file_of(files_.results, part.result_folder, pair));
    return fields;
  }

  void save(const DatasetPair& pair, const SceneFlowFields& fields) const {
    std::vector<std::string> warnings;
    write_together([&](FileBatch& batch) {
      for (const Part& part : kParts)
        save_field(file_of(files_.save, part.result_folder, pair), fields.*part.field, batch,
                   warnings);
    });
  }

  void judge(const DatasetPair& pair, const SceneFlowFields& estimate, PairFindings& found) const {
    Cells cells;
    for (int kind = 0; kind < 2; ++kind) {
      if (!has_truth(pair, kind)) continue;
      SceneFlowFields truth;
      for (const Part& part : kParts)
        truth.*part.field = read_field(file_of(dataset_.folder(), part.truth_folders[kind], pair));
      const SceneFlowScore all = score_scene_flow(estimate, truth);
      const std::size_t first = std::size_t{3} * kind;
      cells[first + 2] = all;
      if (!files_.report.empty() && !found.page)
        found.page = page_of(pair, estimate, truth, kind, all.sf.outlier_percent());
      if (pair.objects.empty()) continue;
      const Array mask = read_mask(pair.objects);
      cells[first + 1] = score_scene_flow(estimate, truth, mask);
      for_pixels(mask, [&](std::int64_t x, std::int64_t y) { mask.at<std::uint8_t>(y, x) ^= 1; });
      cells[first] = score_scene_flow(estimate, truth, mask);
    }
    if (cells[2] || cells[5]) found.values = values_of(cells);
    totals_.add(cells);
  }

  PairPage page_of(const DatasetPair& pair, const SceneFlowFields& estimate,
                   const SceneFlowFields& truth, int kind, double outlier_percent) const {
    const Array image = fs::exists(pair.first) ? load_image(pair.first) : Array();
    PairPage page{std::isnan(outlier_percent) ? -1 : outlier_percent, ""};
    for (const Part& part : kParts) {
      GroundTruth shown;
      (kind == 0 ? shown.all : shown.visible) = truth.*part.field;
      page.html += make_page(findings_, concat(pair.name, ", ", part.label), image,
                             estimate.*part.field, shown)
                       .html;
    }
    return page;
  }

  const Context& context_;
  const Dataset& dataset_;
  const EvaluationFiles& files_;
  const StereoArguments& matcher_;
  Findings& findings_;
  Totals& totals_;
};

}  // namespace

Findings evaluate_scene_flow(const Context& context, const std::string& folder,
                             const EvaluationFiles& files, const StereoArguments& matcher) {
  const Dataset dataset(folder, Task::flow);
  if (dataset.benchmark() != Benchmark::kitti2015)
    fail<FileError>(folder, ": it is ", to_string(dataset.benchmark()),
                    "; only KITTI 2015 has scene flow");
  const auto totals = std::make_shared<Totals>();
  Findings findings{{to_string(dataset.benchmark()), "scene flow", dataset.folder().string(),
                     totals->figures,
                     [totals](const std::string& key) { return totals->of(key); }}};
  const SceneFlowEvaluation evaluation(context, dataset, files, matcher, findings, *totals);

  std::vector<DatasetPair> pairs = dataset.pairs();
  std::erase_if(pairs, [&](const DatasetPair& pair) {
    const bool can_be_saved = !files.save.empty() && fs::exists(pair.second);
    return !evaluation.has_truth(pair, 0) && !evaluation.has_truth(pair, 1) && !can_be_saved;
  });
  if (pairs.empty()) {
    fail<FileError>(
        dataset.folder().string(),
        ": no pair has the truth of both disparities and the flow; --save writes results "
        "without it");
  }
  if (!files.save.empty()) {
    for (const Part& part : kParts) make_folders(fs::path(files.save) / part.result_folder);
  }
  Progress progress(std::ssize(pairs), "pairs");
  for (const DatasetPair& pair : pairs) {
    evaluation.add(pair);
    progress.advance();
  }
  if (std::ranges::all_of(pairs, [](const DatasetPair& pair) { return pair.objects.empty(); }))
    findings.notes.emplace_back("Without obj_map, background and foreground cannot be told apart.");
  findings.note_failures();
  return findings;
}

}  // namespace costvol::cli
