// Dataset: where each benchmark wants its results.
#include <set>

#include "core/view_checks.h"
#include "costvol/dataset.h"
#include "costvol/field.h"
#include "eval/layouts.h"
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

}  // namespace

std::string Dataset::find_method(const fs::path& results) const {
  if (benchmark_ != Benchmark::middlebury || task_ != Task::stereo) return "";
  std::set<std::string> methods;
  for (const DatasetPair& pair : pairs_) {
    methods.merge(methods_in(results / set_name_of(folder_) / pair.name));
    methods.merge(methods_in(results / pair.name));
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
    case Benchmark::sintel:
      break;
  }
  return pair.name + ".flo";
}

fs::path Dataset::find_result(const fs::path& results, const DatasetPair& pair,
                              const std::string& method) const {
  const bool names_methods = benchmark_ == Benchmark::middlebury && task_ == Task::stereo;
  const fs::path usual = results / result_path(pair, method);
  std::vector<fs::path> places = {usual};
  if (names_methods) places.push_back(results / pair.name / usual.filename());
  if (benchmark_ == Benchmark::kitti2015) places.push_back(results / usual.filename());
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

}  // namespace costvol
