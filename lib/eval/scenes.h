// The folders of stereo scenes, which Middlebury and ETH3D lay out alike.
#pragma once

#include "costvol/dataset.h"

namespace costvol::eval {

/// What a calib.txt says on scoring. Each is absent unless it is there as a whole number.
struct SceneNotes {
  std::optional<int> width;
  std::optional<int> ndisp;
  std::optional<int> isint;
};

SceneNotes read_scene_notes(const std::filesystem::path& calibration);

/// Middlebury or ETH3D. Throws FileError for a mixture, as their rules differ.
Benchmark benchmark_of_scenes(const std::filesystem::path& set,
                              const std::vector<DatasetPair>& scenes);

}  // namespace costvol::eval
