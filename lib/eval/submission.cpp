// Dataset: where each benchmark wants its results.
#include <set>

#include "core/view_checks.h"
#include "costvol/dataset.h"
#include "costvol/field.h"
#include "eval/layouts.h"
#include "eval/preparation.h"
#include "io/file.h"
#include "io/kitti.h"

namespace costvol {
namespace {

namespace fs = std::filesystem;

// Middlebury's stereo results lie beside each other, as disp0NAME.pfm. Pictures of them may too, so
// other formats count only where there is no PFM.
std::set<std::string> methods_in(const fs::path& scene) {
  constexpr std::string_view kPrefix = "disp0";
  std::set<std::string> in_pfm;
  std::set<std::string> in_others;
  for (const fs::path& file :
       io::is_there(scene) ? io::sorted_entries(scene) : std::vector<fs::path>()) {
    const std::string stem = file.stem().string();
    if (!stem.starts_with(kPrefix) || stem.starts_with("disp0GT")) continue;
    (file.extension() == ".pfm" ? in_pfm : in_others).insert(stem.substr(kPrefix.size()));
  }
  return in_pfm.empty() ? in_others : in_pfm;
}

fs::path set_name_of(const fs::path& folder) {
  const std::string name = eval::middlebury_set_name(folder);
  return name.empty() ? folder.filename() : fs::path(name);
}

// The set's own name and then those of its smaller sizes, as Middlebury scores all at full size.
std::vector<fs::path> sizes_within(const fs::path& folder) {
  std::vector<fs::path> names = {set_name_of(folder)};
  for (std::string name = eval::middlebury_set_name(folder);
       name.ends_with('F') || name.ends_with('H');) {
    name.back() = name.back() == 'F' ? 'H' : 'Q';
    names.emplace_back(name);
  }
  return names;
}

std::set<std::string> methods_in(const fs::path& set, const std::vector<DatasetPair>& pairs) {
  std::set<std::string> methods;
  for (const DatasetPair& pair : pairs) methods.merge(methods_in(set / pair.name));
  return methods;
}

// One size serves for all scenes, so that a missing result is not made up for by another run's.
fs::path size_with_results(const Dataset& dataset, const fs::path& results,
                           const std::string& method) {
  const std::vector<fs::path> sizes = sizes_within(dataset.folder());
  if (sizes.size() == 1 || methods_in(results, dataset.pairs()).contains(method))
    return sizes.front();
  for (const fs::path& size : sizes) {
    if (methods_in(results / size, dataset.pairs()).contains(method)) return size;
  }
  return sizes.front();
}

}  // namespace

std::string Dataset::find_method(const fs::path& results) const {
  if (benchmark_ != Benchmark::middlebury || task_ != Task::stereo) return "";
  std::set<std::string> methods = methods_in(results, pairs_);
  for (const fs::path& size : sizes_within(folder_)) {
    methods.merge(methods_in(results / size, pairs_));
    if (!methods.empty()) break;
  }
  // NAME_s is the sparse form of NAME.
  if (!methods.empty()) methods.erase(*methods.begin() + "_s");
  if (methods.size() > 1) {
    fail<FileError>(results.string(), ": it has the results of ", *methods.begin(), " and ",
                    *methods.rbegin(), "; name one method");
  }
  return methods.empty() ? "" : *methods.begin();
}

fs::path Dataset::result_path(const DatasetPair& pair, const std::string& method) const {
  const bool is_stereo = task_ == Task::stereo;
  switch (benchmark_) {
    case Benchmark::kitti2015:
      return fs::path(is_stereo ? "disp_0" : "flow") / (pair.name + ".png");
    case Benchmark::kitti2012:
      return pair.name + ".png";
    case Benchmark::middlebury:
      return is_stereo ? set_name_of(folder_) / pair.name / ("disp0" + method + ".pfm")
                       : fs::path(pair.name) / "flow10.flo";
    case Benchmark::eth3d:
      return fs::path("low_res_two_view") / (pair.name + ".pfm");
    case Benchmark::sintel:
      break;
  }
  return pair.name + ".flo";
}

std::optional<TimingFile> Dataset::timing_file(const DatasetPair& pair, const std::string& method,
                                               double seconds) const {
  fs::path path = result_path(pair, method);
  const std::string line = concat(std::fixed, seconds, "\n");
  if (benchmark_ == Benchmark::eth3d)
    return TimingFile{path.replace_extension(".txt"), "runtime " + line};
  if (benchmark_ != Benchmark::middlebury || task_ != Task::stereo) return std::nullopt;
  return TimingFile{path.replace_filename("time" + method + ".txt"), line};
}

fs::path Dataset::find_result(const fs::path& results, const DatasetPair& pair,
                              const std::string& method) const {
  const bool names_methods = benchmark_ == Benchmark::middlebury && task_ == Task::stereo;
  fs::path usual = results / result_path(pair, method);
  if (names_methods)
    usual = results / size_with_results(*this, results, method) / pair.name / usual.filename();
  std::vector<fs::path> places = {usual};
  if (names_methods) places.push_back(results / pair.name / usual.filename());
  if (benchmark_ == Benchmark::kitti2015 || benchmark_ == Benchmark::eth3d) {
    places.push_back(results / usual.filename());
  }
  // The devkit of 2012 unpacks a submission into this folder.
  if (benchmark_ == Benchmark::kitti2012) places.push_back(results / "data" / usual.filename());

  for (fs::path place : places) {
    if (io::is_there(place)) return place;
    for (const char* extension : {".png", ".pfm", ".flo", ".npy"}) {
      if (io::is_there(place.replace_extension(extension))) return place;
    }
  }
  fail<FileError>(usual.string(), ": the result is missing");
}

Submitted Dataset::as_submitted(const ConstView& field) const {
  require_field("as_submitted: field", field);
  if (benchmark_ == Benchmark::kitti2015 || benchmark_ == Benchmark::kitti2012) {
    const io::KittiPixels kitti = io::to_kitti(field);
    return {io::from_kitti(kitti.png), kitti.misfits};
  }
  return {copy_to(Context::cpu(1), field, Device::cpu())};
}

Array Dataset::at_size_of(const GroundTruth& truth, const Array& result) const {
  require_field("at_size_of: result", result);
  const int reduction = benchmark_ == Benchmark::middlebury ? eval::reduction_of(result, truth) : 1;
  return reduction > 1 ? eval::enlarged(result, reduction) : result;
}

}  // namespace costvol
