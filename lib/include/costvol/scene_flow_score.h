// Scores scene flow as the KITTI 2015 devkit does.
#pragma once

#include "costvol/score.h"

#pragma GCC visibility push(default)
namespace costvol {

/// Fields as in score.h, all at the first frame's pixels.
struct SceneFlowFields {
  Array disparity;
  Array next_disparity;
  Array flow;
};

struct SceneFlowScore {
  Score d1;
  Score d2;
  Score fl;
  /// Over the pixels that have all three truths; an outlier is one in any. It has no `error_sum`.
  ErrorSums sf;

  SceneFlowScore& operator+=(const SceneFlowScore& other);
};

/// `mask` is as for `score`.
SceneFlowScore score_scene_flow(const SceneFlowFields& estimate, const SceneFlowFields& truth,
                                const ConstView& mask = {});

}  // namespace costvol
#pragma GCC visibility pop
