// DepthPipeline: gives each stage its views, from the caller or from one block of memory.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/message.h"
#include "geometry/rectifier.h"
#include "geometry/reproject.h"
#include "geometry/rig_checks.h"
#include "kernels/stereo/health.h"
#include "matching/checks.h"
#include "matching/staging.h"
#include "matching/white_level.h"
#include "matching/working_memory.h"

namespace costvol {
namespace {

Dims resized(Dims shape, ImageSize size) {
  shape[0] = size.height;
  shape[1] = size.width;
  return shape;
}

// The shape of a raw image after any interpolation of its mosaic.
Dims coloured(const ConstView& image, bool is_mosaic) {
  return is_mosaic ? Dims{image.shape()[0], image.shape()[1], 3} : image.shape();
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

  View health() const {
    if (outputs.health == nullptr) return {};
    return {reinterpret_cast<std::uint8_t*>(outputs.health), {sizeof(StereoHealth)}, left.device()};
  }
};

struct Needs {
  ImageSize size;
  bool has_maps;
  bool uses_confidence;
  std::optional<BayerPattern> bayer;
};

// What the stages read and write. All of it is on the device.
struct Workspace {
  Workspace(matching::Staging& staging, const Call& call, const Needs& needs)
      : extremes(staging.take(DType::uint8, {sizeof(Extremes)})),
        health(staging.stand_in(call.health())),
        left(staging.upload(call.left)),
        right(staging.upload(call.right)) {
    const auto or_own = [&](const View& given, bool is_needed, DType dtype, const Dims& shape) {
      return !given && is_needed ? staging.take(dtype, shape) : staging.stand_in(given);
    };
    const DepthOutputs& given = call.outputs;
    const Dims map_shape{needs.size.height, needs.size.width};
    const bool rectifies = needs.has_maps || given.left || given.right;
    const Dims left_shape = coloured(left, needs.bayer.has_value());
    const Dims right_shape = coloured(right, needs.bayer.has_value());
    if (needs.bayer)
      colours = {staging.take(left.dtype(), left_shape), staging.take(right.dtype(), right_shape)};
    written = {staging.stand_in(given.depth),
               staging.stand_in(given.cloud),
               or_own(given.disparity, true, DType::float32, map_shape),
               or_own(given.confidence, needs.uses_confidence, DType::float32, map_shape),
               staging.stand_in(given.right_disparity),
               or_own(given.left, rectifies, left.dtype(), resized(left_shape, needs.size)),
               or_own(given.right, rectifies, right.dtype(), resized(right_shape, needs.size))};
  }

  View extremes;
  View health;
  ConstView left;
  ConstView right;
  std::array<View, 2> colours;  ///< Of mosaics.
  DepthOutputs written;
};

void check_call(const Context& context, const Call& call, ImageSize raw_size, const Needs& needs) {
  const ImageSize size = needs.size;
  const auto& [left, right, outputs] = call;
  matching::check_pair("depth", context, {"left", left}, {"right", right});
  matching::check_bayer("depth", needs.bayer, {left, right});
  geometry::check_calibrated_size(raw_size, image_size(left));
  geometry::check_depth_and_cloud(context, size, outputs.depth, outputs.cloud);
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
       checked("depth: the left output", outputs.left, left.dtype(),
               resized(coloured(left, needs.bayer.has_value()), size)),
       checked("depth: the right output", outputs.right, right.dtype(),
               resized(coloured(right, needs.bayer.has_value()), size))},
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

  Needs needs() const {
    return {*rig.size, static_cast<bool>(rectifier.state_->memory), options.min_confidence > 0,
            bayer};
  }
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
  check_call(context(), call, maps.raw_size, state_->needs());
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
  const Workspace memory(staging, {left, right, outputs}, state_->needs());
  const DepthOutputs& written = memory.written;

  ConstView first = memory.left;
  ConstView second = memory.right;
  if (state_->bayer) {
    demosaic(context(), std::exchange(first, memory.colours[0]), *state_->bayer, memory.colours[0]);
    demosaic(context(), std::exchange(second, memory.colours[1]), *state_->bayer,
             memory.colours[1]);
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
    const stereo::DuplicateArgs raw{as_source_image(memory.left), as_source_image(memory.right),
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
  args.is_bgr = args.is_bgr && !state_->bayer;
  args.left_places = maps.left.x;
  args.right_places = maps.right.x;
  args.unseen_rows = maps.unseen_rows;
  with_backend(context(), context().device(),
               [&](const auto& backend) { geometry::reproject(backend, args); });

  for (const auto output : {&DepthOutputs::depth, &DepthOutputs::cloud, &DepthOutputs::disparity,
                            &DepthOutputs::confidence, &DepthOutputs::right_disparity,
                            &DepthOutputs::left, &DepthOutputs::right}) {
    staging.deliver(written.*output, outputs.*output);
  }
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
  const double focal_length = rig().mounting == Mounting::right ? rig().fx : rig().fy;
  const double nearest = options.min_depth > 0
                             ? focal_length * rig().baseline / options.min_depth - rig().doffs
                             : -kMaxImageSide;
  state_->matcher.set_reach(
      static_cast<int>(std::clamp<double>(std::ceil(nearest), state_->own_reach, kMaxImageSide)));
}

const RectifiedRig& DepthPipeline::rig() const { return state_->rig; }
Dims DepthPipeline::map_shape() const { return {rig().size->height, rig().size->width}; }
Dims DepthPipeline::cloud_shape(int floats_per_point) const {
  return {rig().size->height, rig().size->width, floats_per_point};
}
const Context& DepthPipeline::context() const { return state_->matcher.context(); }

}  // namespace costvol
