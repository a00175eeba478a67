// From a stereo rig's images to depth in metres, and to point clouds.
//
//   costvol::DepthPipeline pipeline(context, costvol::opencv::rectification_for(rig, size));
//   costvol::Array depth(costvol::DType::float32, pipeline.map_shape());
//   pipeline.run(left, right, {depth});
#pragma once

#include <Eigen/Geometry>
#include <array>
#include <limits>
#include <memory>

#include "costvol/diagnosis.h"
#include "costvol/obstacles.h"
#include "costvol/opencv_rectification.h"
#include "costvol/rig.h"
#include "costvol/stereo.h"
#include "costvol/yuv.h"

#pragma GCC visibility push(default)
namespace costvol {

enum class ChannelOrder { rgb, bgr };
constexpr auto names_of(ChannelOrder /*any*/) { return std::array{"rgb", "bgr"}; }

/// Assign it an Eigen::Isometry3f, whose own layout changes with a program's compiler flags.
using Pose = Eigen::Transform<float, 3, Eigen::Isometry, Eigen::DontAlign>;

struct DepthOptions {
  /// Pixels beyond these limits are too near or too far, and get no point. A pipeline searches as
  /// near as `min_depth`, even beyond its range.
  float min_depth = 0;
  float max_depth = std::numeric_limits<float>::infinity();
  float min_confidence = 0;
  /// Takes the points from the rectified left camera's optical frame to yours. Depth stays in that
  /// camera's frame.
  Pose transform = Pose::Identity();
  ChannelOrder channel_order = ChannelOrder::rgb;  ///< Of colour images.
  /// Of a pipeline's images, if they are not grey, colour or mosaics.
  std::optional<YuvFormat> yuv = std::nullopt;
  ObstacleOptions obstacles = {};

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// The floats of a point: the last axis of a cloud.
inline constexpr int kPackedXyz = 3;
inline constexpr int kPointXyz = 4;  ///< As pcl::PointXYZ: x y z 1.
/// As pcl::PointXYZRGB: x y z 1, the bits 0xFFRRGGBB, 0 0 0.
inline constexpr int kPointXyzRgb = 8;

/// Each has the rectified size and any strides. Leave out the ones that you do not need.
struct DepthOutputs {
  /// Along the optical axis: float32 metres, with NaN for no value, -infinity for too near and
  /// +infinity for too far. Or uint16 millimetres, with 0 for all three.
  View depth = {};
  /// Float32 (height, width, floats of a point). A pixel without depth has NaN in x, y and z.
  View cloud = {};
  /// As in StereoOutputs.
  View disparity = {};
  View confidence = {};
  View right_disparity = {};
  /// The rectified images, with the type and channels of the raw ones. Mosaics and YUV give RGB.
  View left = {};
  View right = {};
  /// It must be on the same device as the left image.
  StereoHealth* health = nullptr;
  ObstacleOutputs obstacles = {};
};

/// Rectifies images by bilinear sampling, to 1/128 pixel. What lies outside the raw image is 0.
class Rectifier {
 public:
  /// It copies the maps to the context's device.
  Rectifier(Context context, const Rectification& rectification);

  /// All four views are on the context's device. The images are as for StereoMatcher. With a CUDA
  /// context this only enqueues work.
  void rectify(const ConstView& left, const ConstView& right, const View& rectified_left,
               const View& rectified_right) const;

 private:
  friend class DepthPipeline;
  struct State;
  std::shared_ptr<const State> state_;
};

/// What `reproject` reads. All have the size of `disparity`.
struct DepthInputs {
  ConstView disparity;
  ConstView confidence = {};  ///< Needed for `min_confidence`.
  ConstView image = {};       ///< The rectified left image, needed for coloured points.
  /// As in StereoOptions.
  std::optional<float> white_level = std::nullopt;
};

/// Turns any disparity map into depth, a cloud, or both, as in DepthOutputs. All views are on one
/// device. A pixel whose d + doffs is not positive is too far.
void reproject(const Context& context, const RectifiedRig& rig, const DepthInputs& inputs,
               const View& depth, const View& cloud = {}, const DepthOptions& options = {});

/// The same for what a planner needs. It takes temporary memory from the context's allocator.
void find_obstacles(const Context& context, const RectifiedRig& rig, const DepthInputs& inputs,
                    const ObstacleOutputs& outputs, const DepthOptions& options = {});

/// The scan covers the camera's view. Here and below, `rig` has its size.
ScanLayout scan_layout(const RectifiedRig& rig, const DepthOptions& options = {});
/// The rows of `ObstacleOutputs::voxels`, which no scene can exceed.
std::int64_t most_voxels(const RectifiedRig& rig, const DepthOptions& options = {});
/// From a scan's frame to the cloud's, for the `ground` of the same call. The scan's is at the
/// camera, with x forward, y to the left and z up.
Pose scan_pose(const GroundPlane& ground, const DepthOptions& options = {});

struct FitOptions {
  opencv::RectifyOptions view = {};
  /// Whether the images are rectified already. Unset, they decide.
  std::optional<bool> rectified = std::nullopt;
  /// As in StereoOptions.
  std::optional<BayerPattern> bayer = std::nullopt;
  std::optional<YuvFormat> yuv = std::nullopt;  ///< As in DepthOptions.
};

struct RigFit {
  Rectification rectification;
  std::string remark;      ///< For the user: what is done to the images, and on what evidence.
  bool is_evident = true;  ///< False if the images suit both readings, and were taken as raw.
};

/// `rectification_for`, with a look at one of the rig's pairs. It settles what a calibration leaves
/// open, by which reading lines the images up best: whether they are rectified already, and which
/// lens four coefficients belong to. If the lens stays open, the error's `option()` is "lens". It
/// allocates and waits, so call it at start-up.
RigFit fit_rig(const Context& context, const StereoRig& rig, const ConstView& left,
               const ConstView& right, const FitOptions& options = {});

/// `choose_range` for a rig's own images, which it rectifies first.
RangeChoice choose_range(const Context& context, const Rectification& rectification,
                         const ConstView& left, const ConstView& right,
                         const RangeRequest& request = {});

/// Chains rectification, matching, depth, cloud and obstacles. Use it from one thread at a time.
///
/// It allocates only for the first frame, and for one with more outputs or deeper images. On a CUDA
/// context, a call whose views are all on the GPU only enqueues work, and a CUDA graph can capture
/// it after `reserve`. Host views are copied for you, and then the call waits.
class DepthPipeline {
 public:
  using Outputs = DepthOutputs;

  DepthPipeline(Context context, const Rectification& rectification,
                const StereoOptions& matching = {}, const DepthOptions& options = {});
  ~DepthPipeline();
  DepthPipeline(DepthPipeline&& other) noexcept;
  DepthPipeline& operator=(DepthPipeline&& other) noexcept;
  /// One like this, with working memory of its own, and on a GPU with a stream of its own.
  DepthPipeline twin() const;

  /// A left pixel gets no value if it, or its match, lies outside the raw image.
  void run(const ConstView& left, const ConstView& right, const DepthOutputs& outputs);

  /// Allocates now for calls with views like these, whose contents it does not touch.
  /// Growing the memory, even in vain, invalidates captured graphs.
  void reserve(const ConstView& left, const ConstView& right, const DepthOutputs& outputs);
  /// The memory held, in bytes.
  std::int64_t memory_bytes() const;

  /// For a camera that moves on the robot. A captured graph keeps the options that it had.
  void set_options(const DepthOptions& options);

  const DepthOptions& options() const;
  const RectifiedRig& rig() const;
  /// (height, width) of the outputs.
  Dims map_shape() const;
  Dims cloud_shape(int floats_per_point = kPointXyzRgb) const;
  Dims voxels_shape() const;
  ScanLayout scan_layout() const;
  const Context& context() const;

 private:
  struct State;
  explicit DepthPipeline(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace costvol
#pragma GCC visibility pop
