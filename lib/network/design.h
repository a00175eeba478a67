// The refiner's design: its stages and their layers. A change here needs new
// weights, and a new version of their file.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/network/candidates.h"

namespace costvol::network {

/// Each is its number of components.
enum class Task { stereo = 1, flow = 2 };

constexpr int components_of(Task task) { return static_cast<int>(task); }
constexpr const char* name_of(Task task) { return task == Task::stereo ? "stereo" : "flow"; }

/// Each stage hands its field and its hidden channels to the next.
inline constexpr std::array kStageShifts{2, 2, 1, 0};

constexpr int hidden_channels(int shift) { return shift == kQuarterShift ? 48 : 16; }

/// The stages at a quarter of the size also look at these halvings of it.
inline constexpr int kContextLevels = 3;

/// In the order in which they run.
std::vector<LayerShape> layer_shapes(Task task);

}  // namespace costvol::network
