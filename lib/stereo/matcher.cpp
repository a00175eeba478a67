// StereoMatcher: owns the memory, walks a frame's tiles, and brings host data to and from a GPU.
#include <algorithm>
#include <utility>

#include "costvol/array.h"
#include "costvol/message.h"
#include "costvol/stereo.h"
#include "matching/staging.h"
#include "matching/white_level.h"
#include "stereo/checks.h"
#include "stereo/pipeline.h"
#include "stereo/tiling.h"

namespace costvol {
namespace {

using matching::Staging;
using stereo::Interval;
using stereo::Side;

template <class AnyView>
AnyView crop(const AnyView& view, Interval rows, Interval columns) {
  if (!view) return view;
  return view.slice(0, rows.begin, rows.end).slice(1, columns.begin, columns.end);
}

struct Frame {
  const ConstView& left;
  const ConstView& right;
  const StereoOutputs& outputs;
  ConstView volume;  ///< A caller's own costs, on the context's device.
  stereo::Settings settings;
  stereo::Tiling tiling;
};

}  // namespace

struct StereoMatcher::State {
  Context context;
  StereoOptions options;
  matching::StageObserver observer{};
  matching::WorkingMemory memory{};

  template <class Backend>
  void reserve(const Backend& backend, const stereo::Settings& settings,
               const stereo::Tiling& tiling) {
    const Size frame{tiling.columns.length, tiling.rows.length};
    // A smaller frame may be split into larger tiles, so a split frame claims the whole limit.
    const std::int64_t needed =
        tiling.is_whole()
            ? workspace_bytes(stereo::workspace_shape(backend, frame, settings))
            : std::min(workspace_bytes(stereo::largest_workspace_shape(frame, settings)),
                       options.memory_limit);
    try {
      memory.grow(
          context, needed,
          workspace_bytes(stereo::workspace_shape(backend, tiling.largest_tile(), settings)));
    } catch (const OutOfMemory& error) {
      fail_naming<OutOfMemory>("memory_limit", error.what());
    }
  }

  void reserve(const stereo::Settings& settings, Size size) {
    const stereo::Tiling tiling = stereo::plan_tiles(size, settings, options.memory_limit);
    with_backend(context, context.device(),
                 [&](const auto& backend) { reserve(backend, settings, tiling); });
  }

  void match(const Frame& frame) {
    with_backend(context, context.device(), [&](const auto& backend) { match(backend, frame); });
    if (!options.fill) return;
    fill_holes(context, frame.outputs.disparity);
    if (frame.outputs.right_disparity) fill_holes(context, frame.outputs.right_disparity);
    if (observer) observer("fill");
  }

  template <class Backend>
  void match(const Backend& backend, const Frame& frame) {
    reserve(backend, frame.settings, frame.tiling);
    // Every workspace keeps the peaks at the start of the block.
    std::array<WhiteLevel, 2> whites;
    if (frame.left) {
      whites = matching::find_white_levels(context, frame.left, frame.right, options.white_level,
                                           static_cast<float*>(memory.data()));
    }
    for (int row = 0; row < frame.tiling.rows.count; ++row) {
      for (int column = 0; column < frame.tiling.columns.count; ++column) {
        match_tile(backend, frame, whites, row, column);
      }
    }
  }

  template <class Backend>
  void match_tile(const Backend& backend, const Frame& frame,
                  const std::array<WhiteLevel, 2>& whites, int row, int column) const {
    const Interval rows = frame.tiling.rows.extent(row);
    const Interval columns = frame.tiling.columns.extent(column);
    const Interval core_rows = frame.tiling.rows.core(row);
    const Interval core_columns = frame.tiling.columns.core(column);
    Arena arena(memory.data());
    const stereo::Workspace workspace(
        arena, stereo::workspace_shape(backend, {columns.length(), rows.length()}, frame.settings));
    const stereo::Pipeline pipeline(backend, frame.settings, workspace, observer);

    const auto describe = [&](Side side, const ConstView& image, WhiteLevel white) {
      if (!image) return pipeline.describe_blank(side, context.device());
      pipeline.describe(side,
                        Staging(context, workspace.scratch.data).upload(crop(image, rows, columns)),
                        white, options.bayer);
    };
    const auto find_disparity = [&](Side side, const View& whole_disparity,
                                    const View& whole_confidence) {
      const View disparity = crop(whole_disparity, core_rows, core_columns);
      const View confidence = crop(whole_confidence, core_rows, core_columns);
      Staging staging(context, workspace.scratch.data);
      const View disparity_map = staging.stand_in(disparity);
      const View confidence_map = staging.stand_in(confidence);
      pipeline.find_disparity(side,
                              {core_columns.begin - columns.begin, core_rows.begin - rows.begin},
                              disparity_map, confidence_map);
      staging.deliver(disparity_map, disparity);
      staging.deliver(confidence_map, confidence);
    };

    const View& right_disparity = frame.outputs.right_disparity;
    describe(Side::left, frame.left, whites[0]);
    describe(Side::right, frame.right, whites[1]);
    if (frame.volume) {
      pipeline.take_costs(
          frame.volume.slice(1, rows.begin, rows.end).slice(2, columns.begin, columns.end),
          options.range.min);
    } else if (!frame.settings.is_census()) {
      pipeline.build_costs();
    }
    pipeline.find_winners(Side::left);
    if (frame.settings.stages.matches_both_views || right_disparity)
      pipeline.find_winners(Side::right);
    find_disparity(Side::left, frame.outputs.disparity, frame.outputs.confidence);
    if (right_disparity) find_disparity(Side::right, right_disparity, {});
  }
};

StereoMatcher::StereoMatcher(Context context, const StereoOptions& options)
    : state_(std::make_unique<State>(State{std::move(context), options})) {
  options.validate();
}

StereoMatcher::~StereoMatcher() = default;
StereoMatcher::StereoMatcher(StereoMatcher&& other) noexcept = default;
StereoMatcher& StereoMatcher::operator=(StereoMatcher&& other) noexcept = default;

void StereoMatcher::match(const ConstView& left, const ConstView& right, const View& disparity) {
  match(left, right, StereoOutputs{disparity, {}, {}});
}

void StereoMatcher::match(const ConstView& left, const ConstView& right,
                          const StereoOutputs& outputs) {
  matching::check_pair("stereo", context(), {"left", left}, {"right", right});
  matching::check_bayer("stereo", options().bayer, {left, right});
  const Size size = size_of_image(left);
  stereo::check_outputs(context(), size, {left, right, {}}, outputs);
  const stereo::Settings settings = stereo::resolve_settings(options(), size);
  state_->match({left,
                 right,
                 outputs,
                 {},
                 settings,
                 stereo::plan_tiles(size, settings, options().memory_limit)});
}

void StereoMatcher::match(const MatchingVolume& volume, const StereoOutputs& outputs,
                          const ConstView& left, const ConstView& right) {
  const Size size = stereo::check_volume(context(), volume, options().range);
  if (left || right) stereo::check_guides(context(), size, left, right);
  matching::check_bayer("stereo", options().bayer, {left, right});
  stereo::check_outputs(context(), size, {left, right, volume.values}, outputs);
  const stereo::Settings settings = stereo::resolve_settings(options(), volume);
  const stereo::Tiling tiling = stereo::plan_tiles(size, settings, options().memory_limit);
  if (volume.values.device() == context().device()) {
    return state_->match({left, right, outputs, volume.values, settings, tiling});
  }
  const Array uploaded = copy_to(context(), volume.values, context().device());
  state_->match({left, right, outputs, uploaded, settings, tiling});
  context().synchronize();
}

void StereoMatcher::reserve(std::int64_t height, std::int64_t width) {
  matching::check_image_size("stereo", height, width);
  const Size size{static_cast<int>(width), static_cast<int>(height)};
  state_->reserve(stereo::resolve_settings(options(), size), size);
}

void StereoMatcher::reserve(const MatchingVolume& volume) {
  const Size size = stereo::check_volume(context(), volume, options().range);
  state_->reserve(stereo::resolve_settings(options(), volume), size);
}

std::int64_t StereoMatcher::memory_bytes() const { return state_->memory.bytes(); }

void StereoMatcher::observe_stages(std::function<void(const char* stage)> observer) {
  state_->observer = std::move(observer);
}

const Context& StereoMatcher::context() const { return state_->context; }
const StereoOptions& StereoMatcher::options() const { return state_->options; }

}  // namespace costvol
