// The camera's own motion, scene flow, and what moves, from one stereo frame after another.
//
//   costvol::MotionPipeline pipeline(context, rectification);
//   while (camera.read(left, right)) {
//     if (pipeline.run(left, right)) steer(pipeline.camera().pose());
//   }
#pragma once

#include <Eigen/Geometry>
#include <memory>

#include "costvol/depth.h"
#include "costvol/flow.h"

#pragma GCC visibility push(default)
namespace costvol {

struct MotionOptions {
  /// Its `bayer` and `white_level` serve the flow too.
  StereoOptions stereo = {};
  FlowOptions flow = {};
  /// `MotionOutputs::motion` is then 0 for all that stands still.
  bool remove_camera_motion = false;
  /// For `MotionOutputs::frame`, and the images' `yuv` format.
  DepthOptions depth = {};
};

/// Each is at the pixels of the previous frame's rectified left image, with any strides. Leave out
/// the ones that you do not need.
struct MotionOutputs {
  /// Float32 (height, width): the previous frame's, as in StereoOutputs.
  View disparity = {};
  /// Float32 (height, width, 2), and finite everywhere. For the still world it follows from depth
  /// and the camera's step, also where that is hidden or leaves the frame.
  View flow = {};
  /// Float32 (height, width): the disparity that the same point has in the new frame, or NaN.
  View next_disparity = {};
  /// Float32 (height, width, 3), in metres, or NaN: where the point is in the new camera's frame,
  /// less where it was in the previous one's. With `remove_camera_motion`, both places are in the
  /// previous one's.
  View motion = {};
  /// Uint8 (height, width): 255 where something moves on its own, else 0.
  View moving = {};
  /// What a DepthPipeline gives for the new frame, without matching it again.
  DepthOutputs frame = {};
};

/// In the optical frames of the rectified left camera.
struct CameraMotion {
  enum class Fault {
    none,
    no_step_yet,
    bad_frame,       ///< The `StereoHealth` of this frame or the previous one has a fault.
    repeated_frame,  ///< The left image has not changed at all.
    no_agreement,    ///< Too few matches fit one step, as after a cut or in the dark.
  };
  /// Eigen's own types change their layout with a program's compiler flags.
  using Transform = Eigen::Transform<double, 3, Eigen::Isometry, Eigen::DontAlign>;
  using Covariance = Eigen::Matrix<double, 6, 6, Eigen::DontAlign>;

  Fault fault = Fault::no_step_yet;
  Transform stored_step = Transform::Identity();
  Transform stored_pose = Transform::Identity();
  /// Of the step's error in the new frame: x, y and z in metres, and then the turns about them in
  /// radians. It is infinite on the diagonal if the step is unknown.
  Covariance covariance = Covariance::Zero();
  /// The share of the trusted matches that fit the step.
  double inlier_share = 0;

  bool is_known() const { return fault == Fault::none; }
  /// Takes points from the new frame to the previous one. The identity if it is unknown.
  Eigen::Isometry3d step() const { return stored_step; }
  /// From the new frame to the first: all known steps, chained.
  Eigen::Isometry3d pose() const { return stored_pose; }
};
constexpr auto names_of(CameraMotion::Fault /*any*/) {
  return std::array{"none", "no_step_yet", "bad_frame", "repeated_frame", "no_agreement"};
}

/// Odometry from frame to frame: it has no map and closes no loops. Use it from one thread at a
/// time. All results have the same bits on every CPU and GPU.
///
/// It allocates only for the first frame, and for one with more outputs or other image types. On a
/// CUDA context, a call whose views are all on the GPU only enqueues work. Host views are copied
/// for you, and then the call waits.
class MotionPipeline {
 public:
  MotionPipeline(Context context, const Rectification& rectification,
                 const MotionOptions& options = {});
  ~MotionPipeline();
  MotionPipeline(MotionPipeline&& other) noexcept;
  MotionPipeline& operator=(MotionPipeline&& other) noexcept;

  /// Takes the next frame, as DepthPipeline does. For the first it writes only `frame`, and gives
  /// false. A frame that it throws InvalidArgument for is left out.
  ///
  /// Where the step is unknown, the maps have only what the matchers found, and nothing is marked
  /// as moving.
  bool run(const ConstView& left, const ConstView& right, const MotionOutputs& outputs = {});

  /// For the last frame. It waits for a GPU.
  CameraMotion camera() const;

  /// The next frame is the first again.
  void reset();

  /// As `DepthPipeline::set_options`. The track goes on.
  void set_options(const DepthOptions& options);
  /// The one inside, for the shapes of `MotionOutputs::frame`.
  const DepthPipeline& depth() const;

  /// The memory held, in bytes.
  std::int64_t memory_bytes() const;
  const RectifiedRig& rig() const;
  /// (height, width) of the outputs.
  Dims map_shape() const;
  const Context& context() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace costvol
#pragma GCC visibility pop
