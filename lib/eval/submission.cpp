// Dataset: where each benchmark wants its results.
#include "core/field.h"
#include "costvol/dataset.h"
#include "io/file.h"
#include "io/kitti.h"

namespace costvol {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

// Middlebury's stereo results lie beside each other, as disp0NAME.pfm. Sparse ones end in _s.
std::string only_method_in(const fs::path& scene) {
  constexpr std::string_view kPrefix = "disp0";
  std::vector<std::string> methods;
  for (const fs::path& file : io::sorted_entries(scene)) {
    const std::string stem = file.stem().string();
    if (!stem.starts_with(kPrefix) || stem.starts_with("disp0GT") || file.extension() != ".pfm") {
      continue;
    }
    const std::string method = stem.substr(kPrefix.size());
    if (methods.empty() || method != methods.back() + "_s") methods.push_back(method);
  }
  if (methods.size() > 1) {
    fail<FileError>(scene.string(), ": it has the results of ", methods[0], " and ", methods[1],
                    "; name one method");
  }
  return methods.empty() ? "" : methods[0];
}

}  // namespace

fs::path Dataset::result_path(const DatasetPair& pair, const std::string& method) const {
  const bool is_stereo = task_ == Task::stereo;
  switch (benchmark_) {
    case Benchmark::kitti2015:
      return fs::path(is_stereo ? "disp_0" : "flow") / (pair.name + ".png");
    case Benchmark::kitti2012:
      return pair.name + ".png";
    case Benchmark::middlebury:
      return is_stereo ? folder_.filename() / pair.name / ("disp0" + method + ".pfm")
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
    if (names_methods && method.empty() && is_there(place.parent_path())) {
      place.replace_filename("disp0" + only_method_in(place.parent_path()) + ".pfm");
    }
    if (is_there(place)) return place;
    for (const char* extension : {".png", ".pfm", ".flo", ".npy"}) {
      if (is_there(place.replace_extension(extension))) return place;
    }
  }
  const fs::path wanted = results / result_path(pair, method.empty() ? "NAME" : method);
  fail<FileError>(wanted.string(), ": the result is missing");
}

Array Dataset::as_submitted(const ConstView& field) const {
  require_field("as_submitted: field", field);
  if (benchmark_ == Benchmark::kitti2015 || benchmark_ == Benchmark::kitti2012) {
    return io::from_kitti(io::to_kitti(field).png);
  }
  return copy_to(Context::cpu(1), field, Device::cpu());
}

}  // namespace costvol
