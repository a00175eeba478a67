#include "eval/scenes.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "io/source.h"

namespace costvol::eval {
namespace {

std::optional<int> noted_number(const std::string& text, const char* key) {
  const std::size_t equals = text.find('=', text.find(key));
  int number = 0;
  if (equals == std::string::npos || !(std::istringstream(text.substr(equals + 1)) >> number)) {
    return std::nullopt;
  }
  return number;
}

// Such as "forest_2s": a place, a number, and the large or the small pair of cameras.
bool is_named_by_eth3d(std::string_view scene) {
  constexpr std::string_view kPlaces[] = {
      "delivery_area", "electro",        "forest",  "lakeside", "playground", "sand_box",
      "storage_room",  "storage_room_2", "terrace", "terrains", "tunnel"};
  return (scene.ends_with('l') || scene.ends_with('s')) &&
         std::ranges::count(kPlaces, scene.substr(0, scene.rfind('_'))) > 0;
}

std::optional<Benchmark> evidence_in(const DatasetPair& scene) {
  if (is_named_by_eth3d(scene.name)) return Benchmark::eth3d;
  if (scene.calibration.empty()) return std::nullopt;
  try {
    const SceneNotes notes = read_scene_notes(scene.calibration);
    if (!notes.ndisp) return std::nullopt;
    return notes.ndisp == notes.width && !notes.isint ? Benchmark::eth3d : Benchmark::middlebury;
  } catch (const FileError&) {
    return std::nullopt;  // A damaged file must not stop the other scenes.
  }
}

}  // namespace

SceneNotes read_scene_notes(const std::filesystem::path& calibration) {
  const std::string text = io::read_text_file(calibration);
  return {noted_number(text, "width"), noted_number(text, "ndisp"), noted_number(text, "isint")};
}

Benchmark benchmark_of_scenes(const std::filesystem::path& set,
                              const std::vector<DatasetPair>& scenes) {
  std::map<Benchmark, std::string> examples;
  for (const DatasetPair& scene : scenes) {
    if (const auto benchmark = evidence_in(scene)) examples.emplace(*benchmark, scene.name);
  }
  if (examples.size() > 1) {
    fail<FileError>(set.string(), ": ", examples[Benchmark::middlebury],
                    " is a scene like Middlebury's and ", examples[Benchmark::eth3d],
                    " is one like ETH3D's; their rules differ, so give each a folder");
  }
  if (!examples.empty()) return examples.begin()->first;
  return set.filename().string().starts_with("two_view_") ? Benchmark::eth3d
                                                          : Benchmark::middlebury;
}

}  // namespace costvol::eval
