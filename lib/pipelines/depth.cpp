// DepthPipeline: gives each stage its views, from the caller or from one block of memory.
#include "core/message.h"
#include "geometry/rectifier.h"
#include "geometry/reproject.h"
#include "geometry/rig_checks.h"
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

struct Call {
  const ConstView& left;
  const ConstView& right;
  const DepthOutputs& outputs;
};

struct Needs {
  ImageSize size;
  bool has_maps;
  bool uses_confidence;
};

// What the stages read and write. All of it is on the device.
struct Workspace {
  Workspace(matching::Staging& staging, const Call& call, const Needs& needs)
      : peak(staging.take(DType::float32, {1})),
        left(staging.upload(call.left)),
        right(staging.upload(call.right)) {
    const auto or_own = [&](const View& given, bool is_needed, DType dtype, const Dims& shape) {
      return !given && is_needed ? staging.take(dtype, shape) : staging.stand_in(given);
    };
    const DepthOutputs& given = call.outputs;
    const Dims map_shape{needs.size.height, needs.size.width};
    const bool rectifies = needs.has_maps || given.left || given.right;
    written = {staging.stand_in(given.depth),
               staging.stand_in(given.cloud),
               or_own(given.disparity, true, DType::float32, map_shape),
               or_own(given.confidence, needs.uses_confidence, DType::float32, map_shape),
               staging.stand_in(given.right_disparity),
               or_own(given.left, rectifies, left.dtype(), resized(left.shape(), needs.size)),
               or_own(given.right, rectifies, right.dtype(), resized(right.shape(), needs.size))};
  }

  View peak;
  ConstView left;
  ConstView right;
  DepthOutputs written;
};

void check_call(const Context& context, const Call& call, ImageSize raw_size, ImageSize size) {
  const auto& [left, right, outputs] = call;
  matching::check_pair("depth", context, {"left", left}, {"right", right});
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
       checked("depth: the left output", outputs.left, left.dtype(), resized(left.shape(), size)),
       checked("depth: the right output", outputs.right, right.dtype(),
               resized(right.shape(), size))},
      {{"an image", left}, {"an image", right}});
}

}  // namespace

struct DepthPipeline::State {
  RectifiedRig rig;
  Rectifier rectifier;
  StereoMatcher matcher;
  DepthOptions options;
  matching::WorkingMemory memory{};

  Needs needs() const {
    return {*rig.size, static_cast<bool>(rectifier.state_->memory), options.min_confidence > 0};
  }
};

DepthPipeline::DepthPipeline(Context context, const Rectification& rectification,
                             const StereoOptions& matching, const DepthOptions& options)
    : state_(std::make_unique<State>(State{rectification.rig, Rectifier(context, rectification),
                                           StereoMatcher(std::move(context), matching), options})) {
  options.validate();
}

DepthPipeline::~DepthPipeline() = default;
DepthPipeline::DepthPipeline(DepthPipeline&& other) noexcept = default;
DepthPipeline& DepthPipeline::operator=(DepthPipeline&& other) noexcept = default;

void DepthPipeline::reserve(const ConstView& left, const ConstView& right,
                            const DepthOutputs& outputs) {
  const Rectifier::State& maps = *state_->rectifier.state_;
  const Call call{left, right, outputs};
  check_call(context(), call, maps.raw_size, maps.size);
  matching::Staging measure(context(), nullptr);
  const Workspace unplaced(measure, call, state_->needs());
  state_->memory.grow(context(), measure.used(), measure.used());
  state_->matcher.reserve(maps.size.height, maps.size.width);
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
  if (written.left) {
    state_->rectifier.rectify(first, second, written.left, written.right);
    first = written.left;
    second = written.right;
  }
  state_->matcher.match(first, second,
                        {written.disparity, written.confidence, written.right_disparity});

  WhiteLevel white;
  if (geometry::has_colour(written.cloud)) {
    white =
        matching::find_white_levels(context(), first, first, state_->matcher.options().white_level,
                                    static_cast<float*>(memory.peak.data()))[0];
  }
  geometry::ReprojectArgs args = geometry::reproject_args(
      rig(), state_->options, {written.disparity, written.confidence, first}, white, written.depth,
      written.cloud);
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
}

std::int64_t DepthPipeline::memory_bytes() const {
  const Array& tables = state_->rectifier.state_->memory;
  return state_->memory.bytes() + state_->matcher.memory_bytes() +
         (tables ? element_count(tables.shape()) : 0);
}

void DepthPipeline::set_options(const DepthOptions& options) {
  options.validate();
  state_->options = options;
}

const RectifiedRig& DepthPipeline::rig() const { return state_->rig; }
Dims DepthPipeline::map_shape() const { return {rig().size->height, rig().size->width}; }
Dims DepthPipeline::cloud_shape(int floats_per_point) const {
  return {rig().size->height, rig().size->width, floats_per_point};
}
const Context& DepthPipeline::context() const { return state_->matcher.context(); }

}  // namespace costvol
