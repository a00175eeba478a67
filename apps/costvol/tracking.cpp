#include "tracking.h"

#include "console.h"
#include "frames/run.h"
#include "spelling.h"

namespace costvol::cli {
namespace {

const char* cause_of(CameraMotion::Fault fault) {
  if (fault == CameraMotion::Fault::bad_frame) return "this frame or the one before is faulty";
  return fault == CameraMotion::Fault::repeated_frame ? "the frame is repeated"
                                                      : "too few matches agree";
}

}  // namespace

Tracker::Tracker(Context context, StereoArguments matcher, DepthArguments geometry, bool gives_maps)
    : context_(std::move(context)),
      matcher_(std::move(matcher)),
      geometry_(std::move(geometry)),
      gives_maps_(gives_maps) {}

std::optional<MotionMaps> Tracker::take(const FramePair& pair) {
  const FramePair coloured = in_colour(context_, pair, matcher_.options.bayer);
  MotionPipeline& pipeline = pipeline_ ? *pipeline_ : set_up(coloured);
  MotionMaps maps;
  if (gives_maps_) {
    const Dims shape = pipeline.map_shape();
    maps = {Array(DType::float32, shape), Array(DType::float32, shape),
            Array(DType::float32, {shape[0], shape[1], 2}), Array(DType::uint8, shape)};
  }
  const bool has_step =
      pipeline.run(coloured.first, coloured.second,
                   {maps.disparity, maps.flow, maps.next_disparity, {}, maps.moving});
  return has_step ? std::optional(maps) : std::nullopt;
}

MotionPipeline& Tracker::set_up(const FramePair& pair) {
  RangeRequest request = matcher_.range;
  request.is_for_sequence = true;
  const Rectification rectification =
      geometry_.fit_to(context_, pair.first, pair.second, true).fit.rectification;
  const RangeChoice choice =
      choose_range(context_, rectification, pair.first, pair.second, request);
  MotionOptions options{without_bayer(matcher_.options), {matcher_.options.preset}};
  options.stereo.range = choice.range;
  options.stereo.reach = matcher_.options.reach.value_or(choice.reach);
  return pipeline_.emplace(context_, rectification, options);
}

Path follow_camera(PairSource& source, Tracker& tracker,
                   const std::function<void(const std::string&, const MotionMaps&)>& use) {
  constexpr int kMostWarnings = 10;
  Path path;
  Progress progress(source.count(), "frames");
  std::string earlier;
  FuturePair next = source.read(0);
  while (const std::optional<FramePair> pair = next.get()) {
    next = source.read(std::ssize(path.poses) + 1);
    std::string error = pair->error;
    std::optional<MotionMaps> maps;
    try {
      if (error.empty()) maps = tracker.take(*pair);
    } catch (const InvalidArgument& refusal) {
      // What the first frame is refused for, all would be, unless it is for what it shows.
      const bool is_its_own = std::string_view(refusal.option()) == "force";
      if (!tracker.has_started() && !is_its_own) throw;
      error = explain(refusal);
    }
    const CameraMotion camera = tracker.camera();
    path.names.push_back(pair->name);
    path.poses.push_back(camera.stored_pose);
    progress.advance();
    if (!error.empty()) {
      print_error(pair->name + ": " + error);
      ++path.failed_frames;
      continue;
    }
    if (maps && !camera.is_known() && ++path.unknown_steps <= kMostWarnings)
      print_warning(concat(pair->name, ": the step is unknown, as ", cause_of(camera.fault)));
    if (maps && use) use(earlier, *maps);
    earlier = pair->name;
  }
  for (const std::string& warning : source.warnings()) print_warning(warning);
  if (std::ssize(path.poses) - path.failed_frames < 2)
    fail<FileError>(source.paths().front(),
                    ": motion needs two frames that can be read and matched");
  return path;
}

}  // namespace costvol::cli
