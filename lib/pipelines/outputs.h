// The views in each engine's outputs, for code that treats them all alike.
#pragma once

#include <array>

#include "costvol/depth.h"
#include "costvol/flow.h"

namespace costvol::pipelines {

inline auto views_of(StereoOutputs& outputs) {
  return std::array{&outputs.disparity, &outputs.confidence, &outputs.right_disparity};
}
inline auto views_of(FlowOutputs& outputs) {
  return std::array{&outputs.flow, &outputs.confidence, &outputs.occlusion};
}
inline auto views_of(DepthOutputs& outputs) {
  auto& [voxels, ground, height, scan] = outputs.obstacles;
  return std::array{&outputs.depth,
                    &outputs.cloud,
                    &outputs.disparity,
                    &outputs.confidence,
                    &outputs.right_disparity,
                    &outputs.left,
                    &outputs.right,
                    &voxels,
                    &ground,
                    &height,
                    &scan};
}

/// A health record as bytes. It is absent if `health` is null.
inline View view_of(StereoHealth* health, Device device) {
  if (health == nullptr) return {};
  return {reinterpret_cast<std::uint8_t*>(health), {sizeof(StereoHealth)}, device};
}

}  // namespace costvol::pipelines
