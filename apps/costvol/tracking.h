// What the commands that follow a camera share.
#pragma once

#include <optional>

#include "costvol/poses.h"
#include "depth_options.h"
#include "frames/source.h"
#include "matcher_options.h"

namespace costvol::cli {

/// On the host. Those that were not asked for are absent.
struct MotionMaps {
  Array disparity;
  Array next_disparity;
  Array flow;
  Array moving;
};

/// Sets a pipeline up from the first pair that allows it, and then serves all.
class Tracker {
 public:
  Tracker(Context context, StereoArguments matcher, DepthArguments geometry, bool gives_maps);

  /// Gives the maps from the last frame to this one, if there was one. A pair that it throws for is
  /// left out; if that is only for what the pair shows, the error's `option()` is "force".
  std::optional<MotionMaps> take(const FramePair& pair);

  bool has_started() const { return pipeline_.has_value(); }
  CameraMotion camera() const { return pipeline_ ? pipeline_->camera() : CameraMotion(); }

 private:
  MotionPipeline& set_up(const FramePair& pair);

  Context context_;
  StereoArguments matcher_;
  DepthArguments geometry_;
  bool gives_maps_;
  std::optional<MotionPipeline> pipeline_;
};

struct Path {
  std::vector<std::string> names;
  Poses poses;  ///< A frame whose step is unknown has the pose of the one before.
  std::int64_t unknown_steps = 0;
  std::int64_t failed_frames = 0;
};

/// Names each frame that fails or has no known step, and goes on. `use` gets each step's maps, with
/// the name of the earlier frame.
Path follow_camera(PairSource& source, Tracker& tracker,
                   const std::function<void(const std::string&, const MotionMaps&)>& use = {});

}  // namespace costvol::cli
