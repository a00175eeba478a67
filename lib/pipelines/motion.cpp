// MotionPipeline: keeps the previous frame, and chains stereo, flow and the steps of motion.
#include "costvol/motion.h"

#include <utility>

#include "kernels/motion/steps.h"
#include "kernels/network/steps.h"
#include "matching/checks.h"
#include "matching/raw_format.h"
#include "matching/staging.h"
#include "matching/white_level.h"
#include "matching/working_memory.h"
#include "motion/camera_motion.h"
#include "pipelines/outputs.h"

namespace costvol {
namespace {

constexpr std::array kMaps{&MotionOutputs::disparity, &MotionOutputs::flow,
                           &MotionOutputs::next_disparity, &MotionOutputs::motion,
                           &MotionOutputs::moving};

FlowOptions for_rectified_images(const MotionOptions& options) {
  FlowOptions flow = options.flow;
  flow.bayer.reset();
  if (!flow.white_level) flow.white_level = options.stereo.white_level;
  return flow;
}

struct FrameMemory {
  FrameMemory(Arena& arena, Size size)
      : disparity(take_raster<float>(arena, size)),
        confidence(take_raster<float>(arena, size)),
        described(network::take_sheets(arena, size, network::kImageSheets)),
        health(arena.take<StereoHealth>(1)) {}

  motion::FrameMaps maps() const {
    return {disparity, confidence, described[network::kCensusSheet]};
  }

  Raster<float> disparity;
  Raster<float> confidence;
  network::Sheets described;
  StereoHealth* health;
};

struct MotionMemory {
  MotionMemory(Arena& arena, Size size)
      : fit(arena.take<motion::FitMemory>(1)),
        extremes(arena.take<Extremes>(1)),
        frames{FrameMemory(arena, size), FrameMemory(arena, size)},
        grey(take_raster<Grey>(arena, size)),
        colour(take_raster<Colour>(arena, size)),
        blurred(take_raster<std::int32_t>(arena, size)),
        flow(take_raster<float>(arena, {size.width, 2 * size.height})),
        flow_confidence(take_raster<float>(arena, size)),
        filled(take_raster<float>(arena, size)),
        cells(take_raster<motion::Cell>(arena,
                                        tiles_for(size, {motion::kCellSide, motion::kCellSide}))) {}

  motion::FitMemory* fit;
  Extremes* extremes;
  std::array<FrameMemory, 2> frames;
  Raster<Grey> grey;
  Raster<Colour> colour;
  Raster<std::int32_t> blurred;
  Raster<float> flow;  ///< All rows of u, and then those of v.
  Raster<float> flow_confidence;
  Raster<float> filled;
  Raster<motion::Cell> cells;
};

// A call's views, on the device.
struct StagedCall {
  StagedCall(matching::Staging& staging, const ConstView& given_left, const ConstView& given_right,
             const MotionOutputs& given)
      : left(staging.upload(given_left)), right(staging.upload(given_right)) {
    for (const auto map : kMaps) outputs.*map = staging.stand_in(given.*map);
    outputs.frame = given.frame;
  }

  ConstView left;
  ConstView right;
  MotionOutputs outputs;
};

void check_motion_call(const Context& context, Size size, const ConstView& left,
                       const ConstView& right, const MotionOutputs& outputs) {
  matching::check_pair("motion", context, {"left", left}, {"right", right});
  const auto checked = [&](const char* name, const View& view, DType dtype, int channels = 0) {
    Dims shape{size.height, size.width};
    if (channels > 0) shape.push_back(channels);
    if (view) matching::check_field(context, {name, view}, dtype, shape);
    return matching::NamedView{name, view};
  };
  matching::check_separate(
      {checked("motion: disparity", outputs.disparity, DType::float32),
       checked("motion: flow", outputs.flow, DType::float32, 2),
       checked("motion: next_disparity", outputs.next_disparity, DType::float32),
       checked("motion: motion", outputs.motion, DType::float32, 3),
       checked("motion: moving", outputs.moving, DType::uint8)},
      {{"an image", left}, {"an image", right}});
}

template <class Backend>
void fit_step(const Backend& backend, const motion::Matches& matches, motion::FitMemory* fit) {
  motion::run(backend, motion::TakeSamples{matches, fit});
  motion::run(backend, motion::MakeGuesses{matches.camera, fit});
  motion::run(backend, motion::JudgeGuesses{matches.camera, fit});
  motion::run(backend, motion::ScoreGuesses{fit});
  motion::run(backend, motion::PickGuess{fit});
  for (const float scale : motion::kRoundScales) {
    motion::run(backend, motion::AddEquations{matches.camera, scale, fit});
    motion::run(backend, motion::JoinEquations{fit});
    motion::run(backend, motion::SolveEquations{fit});
  }
}

}  // namespace

struct MotionPipeline::State {
  State(Context given, const Rectification& rectification, MotionOptions chosen)
      : context(std::move(given)),
        options(std::move(chosen)),
        stereo(context, rectification, options.stereo, options.depth),
        flow(context, for_rectified_images(options)) {}

  View view_of(Raster<float> raster) const {
    return {raster.data, {size.height, size.width}, {raster.stride, 1}, context.device()};
  }

  MotionMemory memory() const {
    Arena arena(block.data());
    return {arena, size};
  }

  // Where the rectified left image of frame `which` goes.
  View image_for(int which, const ConstView& raw) {
    Dims shape = matching::RawFormat(options.stereo.bayer, stereo.options().yuv).shape_of(raw);
    shape[0] = size.height;
    shape[1] = size.width;
    for (Array* image : {&images[which], &images[1 - which]}) {
      const bool is_kept = image != &images[which] && frames > 0;
      if (!is_kept && (image->dtype() != raw.dtype() || image->shape() != shape))
        *image = Array(raw.dtype(), shape, context.device());
    }
    return images[which];
  }

  template <class Backend>
  void take_frame(const Backend& backend, const StagedCall& call, const View& health, int which) {
    const MotionMemory all = memory();
    const FrameMemory& frame = all.frames[which];
    const View image = image_for(which, call.left);
    const DepthOutputs& asked = call.outputs.frame;
    stereo.reserve(call.left, call.right, asked);  // This checks the views that are only copied to.
    DepthOutputs kept = asked;
    kept.disparity = view_of(frame.disparity);
    kept.confidence = view_of(frame.confidence);
    kept.left = image;
    kept.health = frame.health;
    stereo.run(call.left, call.right, kept);
    for (const auto map :
         {&DepthOutputs::disparity, &DepthOutputs::confidence, &DepthOutputs::left}) {
      if (asked.*map) copy(context, kept.*map, asked.*map);
    }
    if (health) copy(context, pipelines::view_of(frame.health, context.device()), health);
    const WhiteLevel white = matching::find_white_levels(
        context, image, image, options.stereo.white_level, all.extremes)[0];
    convert_image(backend, {as_source_image(image), white, all.grey, all.colour});
    network::run(backend, network::Blur{size, all.grey, all.blurred});
    network::run(backend,
                 network::Describe{size, all.grey, all.blurred, all.colour, frame.described});
  }

  template <class Backend>
  void take_step(const Backend& backend, const MotionOutputs& outputs, int which) {
    const MotionMemory all = memory();
    const FrameMemory& previous = all.frames[1 - which];
    const FrameMemory& current = all.frames[which];
    const std::int64_t stride = all.flow.stride;
    const View field(all.flow.data, {size.height, size.width, 2}, {stride, 1, size.height * stride},
                     context.device());
    flow.match(images[1 - which], images[which], {field, view_of(all.flow_confidence), {}});
    const motion::Matches matches{
        size,     motion::camera_of(stereo.rig()),     previous.maps(),    current.maps(),
        all.flow, {all.flow.row(size.height), stride}, all.flow_confidence};
    fit_step(backend, matches, all.fit);
    motion::run(backend, motion::ConcludeStep{{previous.health, current.health}, all.fit});
    if (std::ranges::none_of(kMaps, [&](auto map) { return static_cast<bool>(outputs.*map); }))
      return;

    copy(context, view_of(previous.disparity), view_of(all.filled));
    fill_holes(context, stereo.rig().along_rows(view_of(all.filled)));
    const motion::Scene scene{matches, all.filled, &all.fit->track, all.cells};
    motion::run(backend, motion::CountVotes{scene});
    motion::run(backend, motion::LabelCells{scene});
    using Floats = motion::Output<float>;
    write_maps(backend,
               motion::WriteMaps{scene, options.remove_camera_motion, Floats::of(outputs.disparity),
                                 Floats::of(outputs.flow), Floats::of(outputs.next_disparity),
                                 Floats::of(outputs.motion),
                                 motion::Output<std::uint8_t>::of(outputs.moving)});
  }

  Context context;
  MotionOptions options;
  DepthPipeline stereo;
  FlowMatcher flow;
  Size size{stereo.rig().size->width, stereo.rig().size->height};
  matching::WorkingMemory block;
  matching::WorkingMemory staged;
  std::array<Array, 2> images;
  std::int64_t frames = 0;
};

MotionPipeline::MotionPipeline(Context context, const Rectification& rectification,
                               const MotionOptions& options)
    : state_(std::make_unique<State>(std::move(context), rectification, options)) {}

MotionPipeline::~MotionPipeline() = default;
MotionPipeline::MotionPipeline(MotionPipeline&& other) noexcept = default;
MotionPipeline& MotionPipeline::operator=(MotionPipeline&& other) noexcept = default;

bool MotionPipeline::run(const ConstView& left, const ConstView& right,
                         const MotionOutputs& outputs) {
  State& state = *state_;
  check_motion_call(context(), state.size, left, right, outputs);
  const std::int64_t bytes = bytes_for<MotionMemory>(state.size);
  state.block.grow(context(), bytes, bytes);
  state.flow.reserve(state.size.height, state.size.width);
  matching::Staging measure(context(), nullptr);
  const StagedCall unplaced(measure, left, right, outputs);
  state.staged.grow(context(), measure.used(), 0);
  matching::Staging staging(context(), state.staged.data());
  const StagedCall call(staging, left, right, outputs);

  const bool is_first = state.frames == 0;
  const auto which = static_cast<int>(state.frames % 2);
  with_backend(context(), context().device(), [&](const auto& backend) {
    state.take_frame(backend, call, pipelines::view_of(outputs.frame.health, left.device()), which);
    if (is_first) return motion::run(backend, motion::StartTrack{state.memory().fit});
    state.take_step(backend, call.outputs, which);
  });
  ++state.frames;
  if (is_first) return false;
  for (const auto map : kMaps) staging.deliver(call.outputs.*map, outputs.*map);
  return true;
}

CameraMotion MotionPipeline::camera() const {
  if (state_->frames < 2) return motion::camera_motion_of(nullptr);
  const auto bytes_of = [](motion::Track* track, Device device) {
    return View(reinterpret_cast<std::uint8_t*>(track), {sizeof *track}, device);
  };
  motion::Track track{};
  copy(context(), bytes_of(&state_->memory().fit->track, context().device()),
       bytes_of(&track, Device::cpu()));
  return motion::camera_motion_of(&track);
}

void MotionPipeline::reset() { state_->frames = 0; }

void MotionPipeline::set_options(const DepthOptions& options) {
  state_->stereo.set_options(options);
}
const DepthPipeline& MotionPipeline::depth() const { return state_->stereo; }

std::int64_t MotionPipeline::memory_bytes() const {
  std::int64_t bytes = state_->stereo.memory_bytes() + state_->flow.memory_bytes() +
                       state_->block.bytes() + state_->staged.bytes();
  for (const Array& image : state_->images)
    bytes += image ? element_count(image.shape()) * size_of(image.dtype()) : 0;
  return bytes;
}

const RectifiedRig& MotionPipeline::rig() const { return state_->stereo.rig(); }
Dims MotionPipeline::map_shape() const { return state_->stereo.map_shape(); }
const Context& MotionPipeline::context() const { return state_->context; }

}  // namespace costvol
