// DepthPipeline: gives each stage its views, from the caller or from one block of memory.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/message.h"
#include "geometry/obstacles.h"
#include "geometry/rectifier.h"
#include "geometry/reproject.h"
#include "geometry/rig_checks.h"
#include "kernels/stereo/health.h"
#include "matching/checks.h"
#include "matching/raw_format.h"
#include "matching/staging.h"
#include "matching/white_level.h"
#include "matching/working_memory.h"
#include "pipelines/outputs.h"

namespace costvol {
namespace {

Dims resized(Dims shape, ImageSize size) {
  shape[0] = size.height;
  shape[1] = size.width;
  return shape;
}

// A mosaic cannot be resampled, so the pipeline interpolates it before the matcher sees it.
StereoOptions without_bayer(StereoOptions options) {
  options.validate();
  options.bayer.reset();
  return options;
}

struct Call {
  const ConstView& left;
  const ConstView& right;
  const DepthOutputs& outputs;

  View health() const { return pipelines::view_of(outputs.health, left.device()); }
};

struct Needs {
  const Context& context;
  const RectifiedRig& rig;
  const DepthOptions& options;
  ImageSize size;
  bool has_maps;
  std::optional<BayerPattern> bayer;
  matching::RawFormat format{bayer, options.yuv};
};

// What the stages read and write. All of it is on the device.
struct Workspace {
  Workspace(matching::Staging& staging, const Call& call, const Needs& needs)
      : extremes(staging.take(DType::uint8, {sizeof(Extremes)})),
        health(staging.stand_in(call.health())),
        left(staging.upload(call.left)),
        right(staging.upload(call.right)),
        obstacles(staging.take(DType::uint8,
                               {geometry::obstacle_bytes(needs.context, needs.rig, needs.options,
                                                         call.outputs.obstacles)})),
        written(call.outputs) {
    for (View* view : pipelines::views_of(written)) *view = staging.stand_in(*view);
    const auto provide = [&](View& view, DType dtype, const Dims& shape) {
      if (!view) view = staging.take(dtype, resized(shape, needs.size));
    };
    provide(written.disparity, DType::float32, {0, 0});
    if (needs.options.min_confidence > 0) provide(written.confidence, DType::float32, {0, 0});
    const Dims left_shape = needs.format.shape_of(left);
    const Dims right_shape = needs.format.shape_of(right);
    if (needs.format)
      colours = {staging.take(left.dtype(), left_shape), staging.take(right.dtype(), right_shape)};
    if (!needs.has_maps && !written.left && !written.right) return;
    provide(written.left, left.dtype(), left_shape);
    provide(written.right, right.dtype(), right_shape);
  }

  View extremes;
  View health;
  ConstView left;
  ConstView right;
  View obstacles;
  std::array<View, 2> colours;  ///< Of mosaics and YUV.
  DepthOutputs written;
};

void check_call(const Call& call, ImageSize raw_size, const Needs& needs) {
  const Context& context = needs.context;
  const ImageSize size = needs.size;
  const auto& [left, right, outputs] = call;
  matching::check_pair("depth", context, {"left", left}, {"right", right});
  matching::check_bayer("depth", needs.bayer, {left, right});
  const Dims left_shape = needs.format.shape_of(left);
  geometry::check_calibrated_size(raw_size, image_size(left.slice(0, 0, left_shape[0])));
  geometry::check_depth_and_cloud(context, size, outputs.depth, outputs.cloud);
  geometry::check_obstacle_outputs(context, needs.rig, needs.options, outputs.obstacles);
  const auto checked = [&](const char* name, const View& view, DType dtype, const Dims& shape) {
    if (view) matching::check_field(context, {name, view}, dtype, shape);
    return matching::NamedView{name, view};
  };
  const Dims shape{size.height, size.width};
  matching::check_separate(
      {{"depth: depth", outputs.depth},
       {"depth: cloud", outputs.cloud},
       checked("depth: disparity", outputs.disparity, DType::float32, shape),
       checked("depth: confidence", outputs.confidence, DType::float32, shape),
       checked("depth: right_disparity", outputs.right_disparity, DType::float32, shape),
       checked("depth: the left output", outputs.left, left.dtype(), resized(left_shape, size)),
       checked("depth: the right output", outputs.right, right.dtype(),
               resized(needs.format.shape_of(right), size)),
       {"depth: voxels", outputs.obstacles.voxels},
       {"depth: ground", outputs.obstacles.ground},
       {"depth: height", outputs.obstacles.height},
       {"depth: scan", outputs.obstacles.scan}},
      {{"an image", left}, {"an image", right}});
}

}  // namespace

struct DepthPipeline::State {
  RectifiedRig rig;
  Rectifier rectifier;
  StereoMatcher matcher;
  DepthOptions options;
  std::optional<BayerPattern> bayer;
  int own_reach;  ///< The matcher's, before `min_depth` extends it.
  matching::WorkingMemory memory{};
  matching::SideLane side_lane{matcher.context()};

  Needs needs() const {
    return {matcher.context(),
            rig,
            options,
            *rig.size,
            static_cast<bool>(rectifier.state_->memory),
            bayer};
  }
  int reach() const { return matcher.options().highest_reported(); }
};

DepthPipeline::DepthPipeline(Context context, const Rectification& rectification,
                             const StereoOptions& matching, const DepthOptions& options)
    : state_(
          std::make_unique<State>(State{rectification.rig, Rectifier(context, rectification),
                                        StereoMatcher(std::move(context), without_bayer(matching)),
                                        options, matching.bayer, matching.highest_reported()})) {
  set_options(options);
}

DepthPipeline::DepthPipeline(std::unique_ptr<State> state) : state_(std::move(state)) {}
DepthPipeline::~DepthPipeline() = default;
DepthPipeline::DepthPipeline(DepthPipeline&& other) noexcept = default;
DepthPipeline& DepthPipeline::operator=(DepthPipeline&& other) noexcept = default;

DepthPipeline DepthPipeline::twin() const {
  auto state = std::make_unique<State>(State{rig(), state_->rectifier, state_->matcher.twin(),
                                             state_->options, state_->bayer, state_->own_reach});
  Rectifier::State maps = *state_->rectifier.state_;
  maps.context = state->matcher.context();
  state->rectifier.state_ = std::make_shared<const Rectifier::State>(std::move(maps));
  return DepthPipeline(std::move(state));
}

void DepthPipeline::reserve(const ConstView& left, const ConstView& right,
                            const DepthOutputs& outputs) {
  const Rectifier::State& maps = *state_->rectifier.state_;
  const Call call{left, right, outputs};
  check_call(call, maps.raw_size, state_->needs());
  matching::Staging measure(context(), nullptr);
  const Workspace unplaced(measure, call, state_->needs());
  state_->memory.grow(context(), measure.used(), measure.used());
  const Dims matched = rig().along_rows(unplaced.written.disparity).shape();
  state_->matcher.reserve(matched[0], matched[1]);
}

void DepthPipeline::run(const ConstView& left, const ConstView& right,
                        const DepthOutputs& outputs) {
  reserve(left, right, outputs);
  const Rectifier::State& maps = *state_->rectifier.state_;
  matching::Staging staging(context(), state_->memory.data());
  const Needs needs = state_->needs();
  Workspace memory(staging, {left, right, outputs}, needs);
  DepthOutputs& written = memory.written;

  ConstView first = memory.left;
  ConstView second = memory.right;
  if (needs.format) {
    needs.format.convert(context(), std::exchange(first, memory.colours[0]), memory.colours[0]);
    needs.format.convert(context(), std::exchange(second, memory.colours[1]), memory.colours[1]);
  }
  if (written.left) {
    state_->rectifier.rectify(first, second, written.left, written.right);
    first = written.left;
    second = written.right;
  }
  const auto turned = [&](const auto& view) { return rig().along_rows(view); };
  state_->matcher.match(
      turned(first), turned(second),
      {turned(written.disparity), turned(written.confidence), turned(written.right_disparity),
       static_cast<StereoHealth*>(memory.health.data())});
  if (memory.health && left.dtype() == right.dtype()) {
    // The first channel of UYVY has no brightness.
    const auto unrectified = [&](const ConstView& raw, int side) {
      return as_source_image(options().yuv ? memory.colours[side] : raw);
    };
    const stereo::DuplicateArgs raw{unrectified(memory.left, 0), unrectified(memory.right, 1),
                                    static_cast<int>(size_of(left.dtype())),
                                    static_cast<StereoHealth*>(memory.health.data())};
    with_backend(context(), context().device(),
                 [&](const auto& backend) { flag_duplicate(backend, raw); });
  }

  WhiteLevel white;
  if (geometry::has_colour(written.cloud)) {
    white =
        matching::find_white_levels(context(), first, first, state_->matcher.options().white_level,
                                    static_cast<Extremes*>(memory.extremes.data()))[0];
  }
  geometry::ReprojectArgs args = geometry::reproject_args(
      rig(), state_->options, {written.disparity, written.confidence, first}, white, written.depth,
      written.cloud);
  args.is_bgr = args.is_bgr && !needs.format;
  args.left_places = maps.left.x;
  args.right_places = maps.right.x;
  args.unseen_rows = maps.unseen_rows;
  if (written.depth || written.cloud || needs.has_maps) {
    with_backend(context(), context().device(),
                 [&](const auto& backend) { geometry::reproject(backend, args); });
  }
  geometry::write_obstacles(context(), rig(), options(), {written.disparity, written.confidence},
                            state_->reach(), written.obstacles, memory.obstacles.data(),
                            &state_->side_lane);

  DepthOutputs given = outputs;
  const auto from = pipelines::views_of(written);
  const auto to = pipelines::views_of(given);
  for (std::size_t i = 0; i < from.size(); ++i) staging.deliver(*from[i], *to[i]);
  staging.deliver(memory.health, Call{left, right, outputs}.health());
}

std::int64_t DepthPipeline::memory_bytes() const {
  const Array& tables = state_->rectifier.state_->memory;
  return state_->memory.bytes() + state_->matcher.memory_bytes() +
         (tables ? element_count(tables.shape()) : 0);
}

void DepthPipeline::set_options(const DepthOptions& options) {
  options.validate();
  state_->options = options;
  const double nearest = options.min_depth > 0
                             ? geometry::focal_baseline(rig()) / options.min_depth - rig().doffs
                             : -kMaxImageSide;
  state_->matcher.set_reach(
      static_cast<int>(std::clamp<double>(std::ceil(nearest), state_->own_reach, kMaxImageSide)));
}

const DepthOptions& DepthPipeline::options() const { return state_->options; }
const RectifiedRig& DepthPipeline::rig() const { return state_->rig; }
Dims DepthPipeline::map_shape() const { return {rig().size->height, rig().size->width}; }
Dims DepthPipeline::cloud_shape(int floats_per_point) const {
  return {rig().size->height, rig().size->width, floats_per_point};
}
Dims DepthPipeline::voxels_shape() const { return {most_voxels(rig(), options()), kPackedXyz}; }
ScanLayout DepthPipeline::scan_layout() const {
  return geometry::scan_layout(rig(), options(), state_->reach());
}
const Context& DepthPipeline::context() const { return state_->matcher.context(); }

}  // namespace costvol
