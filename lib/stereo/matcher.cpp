// StereoMatcher: owns the memory, walks a frame's tiles, and brings host data to and from a GPU.
#include <algorithm>
#include <utility>

#include "costvol/array.h"
#include "costvol/message.h"
#include "costvol/stereo.h"
#include "kernels/stereo/fill.h"
#include "matching/side_lane.h"
#include "matching/staging.h"
#include "matching/white_level.h"
#include "network/weights.h"
#include "stereo/checks.h"
#include "stereo/safeguards.h"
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

template <class Record>
View bytes_of(Record* record, Device device) {
  return {reinterpret_cast<std::uint8_t*>(record), {sizeof(Record)}, device};
}

struct Frame {
  const ConstView& left;
  const ConstView& right;
  const StereoOutputs& outputs;
  ConstView volume;  ///< A caller's own costs, on the context's device.
  stereo::Settings settings;
  stereo::Tiling tiling;

  Size size() const { return {tiling.columns.length, tiling.rows.length}; }
  /// A caller's own costs belong to the images as they are.
  bool is_surveyed() const {
    return !volume &&
           (settings.corrects_drift || settings.requires_evidence || outputs.health != nullptr);
  }
};

// A part of a frame: what is matched, and within that the core that is published.
struct Tile {
  Tile(const stereo::Tiling& tiling, int row, int column)
      : rows(tiling.rows.extent(row)),
        columns(tiling.columns.extent(column)),
        core_rows(tiling.rows.core(row)),
        core_columns(tiling.columns.core(column)),
        frame_centre{tiling.columns.length / 2 - columns.begin,
                     tiling.rows.length / 2 - rows.begin} {}

  Size size() const { return {columns.length(), rows.length()}; }
  Offset core_origin() const {
    return {core_columns.begin - columns.begin, core_rows.begin - rows.begin};
  }

  Interval rows;
  Interval columns;
  Interval core_rows;
  Interval core_columns;
  Offset frame_centre;
};

using WhiteLevels = std::array<WhiteLevel, 2>;

}  // namespace

struct StereoMatcher::State {
  Context context;
  StereoOptions options;
  matching::StageObserver observer{};
  matching::WorkingMemory memory{};
  matching::SideLane side_lane{context};
  network::Weights weights{};

  template <class Backend>
  void reserve(const Backend& backend, const stereo::Settings& settings,
               const stereo::Tiling& tiling) {
    const Size frame{tiling.columns.length, tiling.rows.length};
    // A smaller frame may be split into larger tiles, so a split frame claims the whole limit.
    const std::int64_t needed =
        tiling.is_whole() ? tile_bytes(stereo::tile_shape(backend, frame, settings))
                          : std::min(tile_bytes(stereo::largest_tile_shape(frame, settings)),
                                     options.memory_limit);
    try {
      memory.grow(context, needed,
                  tile_bytes(stereo::tile_shape(backend, tiling.largest_tile(), settings)));
    } catch (const OutOfMemory& error) {
      fail_naming<OutOfMemory>("memory_limit", error.what());
    }
  }

  void reserve(const stereo::Settings& settings, Size size) {
    const stereo::Tiling tiling = stereo::plan_tiles(size, settings, options.memory_limit);
    with_backend(context, context.device(),
                 [&](const auto& backend) { reserve(backend, settings, tiling); });
  }

  bool guesses_holes(const Frame& frame) const {
    return options.fill && frame.settings.stages.has_refiner;
  }
  bool is_tallied(const Frame& frame) const {
    return frame.outputs.health != nullptr || guesses_holes(frame);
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
    auto* const records = static_cast<stereo::FrameRecords*>(memory.data());
    WhiteLevels whites;
    if (frame.left) {
      whites = matching::find_white_levels(context, frame.left, frame.right, options.white_level,
                                           records->extremes);
    }
    StereoHealth* const health = frame.outputs.health;
    if (is_tallied(frame)) fill_with_zeros(backend, bytes_of(&records->tally, context.device()));
    if (frame.is_surveyed()) survey(backend, frame, whites);
    for (int row = 0; row < frame.tiling.rows.count; ++row) {
      for (int column = 0; column < frame.tiling.columns.count; ++column) {
        match_tile(backend, frame, whites, {frame.tiling, row, column});
      }
    }
    if (health == nullptr) return;
    const Device device = frame.outputs.disparity.device();
    const bool is_direct = device == context.device();
    write_health(backend, stereo::HealthArgs{
                              &records->tally, frame.is_surveyed() ? &records->survey : nullptr,
                              frame.size().area(), is_direct ? health : &records->health});
    if (!is_direct)
      copy(context, bytes_of(&records->health, context.device()), bytes_of(health, device));
  }

  template <class Backend>
  stereo::TileMemory memory_for(const Backend& backend, const Frame& frame,
                                const Tile& tile) const {
    Arena arena(memory.data());
    return {arena, stereo::tile_shape(backend, tile.size(), frame.settings)};
  }

  template <class Backend>
  void take_images(const Backend& backend, const Frame& frame, const WhiteLevels& whites,
                   const Tile& tile, const stereo::Workspace& workspace) const {
    const stereo::Pipeline pipeline(backend, frame.settings, workspace, observer);
    const auto take = [&](Side side, const ConstView& image, WhiteLevel white) {
      if (!image) return pipeline.describe_blank(side, context.device());
      Staging staging(context, workspace.scratch.data);
      pipeline.take_image(side, staging.upload(crop(image, tile.rows, tile.columns)), white,
                          options.bayer);
    };
    take(Side::left, frame.left, whites[0]);
    take(Side::right, frame.right, whites[1]);
  }

  // A band alone would show too little of a scale, so all tiles share one survey.
  template <class Backend>
  void survey(const Backend& backend, const Frame& frame, const WhiteLevels& whites) const {
    const int rows = frame.tiling.rows.count;
    const int columns = frame.tiling.columns.count;
    const bool takes_all = rows * columns <= stereo::kProbeRows;
    const int count = takes_all ? rows * columns : stereo::kProbeRows;
    // Otherwise they go evenly from top to bottom, and criss-cross from side to side.
    const auto spread = [&](int step, int parts) {
      return (2 * (step % count) + 1) * parts / (2 * count);
    };
    int probes = 0;
    for (int i = 0; i < count; ++i) {
      const Tile tile = takes_all ? Tile(frame.tiling, i / columns, i % columns)
                                  : Tile(frame.tiling, spread(i, rows), spread(3 * i + 1, columns));
      const stereo::TileMemory own = memory_for(backend, frame, tile);
      take_images(backend, frame, whites, tile, own.full);
      const stereo::Safeguards safeguards(backend, frame.settings, own, observer);
      probes = safeguards.probe(tile.frame_centre, stereo::kProbeRows / count, probes);
      if (i + 1 == count) safeguards.survey(frame.size(), probes);
    }
  }

  template <class Backend>
  void match_tile(const Backend& backend, const Frame& frame, const WhiteLevels& whites,
                  const Tile& tile) const {
    const stereo::TileMemory own = memory_for(backend, frame, tile);
    const stereo::Pipeline pipeline(backend, frame.settings, own.full, observer);
    const stereo::Safeguards safeguards(backend, frame.settings, own, observer);

    const auto find_disparity = [&](Side side, const View& whole_disparity,
                                    const View& whole_confidence, const stereo::NearSearch& near) {
      const View disparity = crop(whole_disparity, tile.core_rows, tile.core_columns);
      const View confidence = crop(whole_confidence, tile.core_rows, tile.core_columns);
      Staging staging(context, own.full.scratch.data);
      const View disparity_map = staging.stand_in(disparity);
      const View confidence_map = staging.stand_in(confidence);
      const auto matched = pipeline.find_disparity(side);
      const stereo::Estimate found =
          frame.settings.stages.has_refiner
              ? stereo::Refinement(backend, frame.settings, own.full, observer)
                    .refine(side, matched, weights.layers())
              : stereo::Estimate::unrefined(matched);
      pipeline.publish(side, found.likely, found.chances, tile.core_origin(), disparity_map,
                       confidence_map);
      if (side == Side::left) side_lane.join(backend);
      safeguards.judge(side, found, near, tile.core_origin(), disparity_map, confidence_map);
      if (side == Side::left && is_tallied(frame)) {
        add_to_tally(backend, stereo::TallyArgs{size_of_image(disparity_map),
                                                as_float_map(disparity_map), &own.frame->tally});
      }
      if (guesses_holes(frame)) {
        guess_holes(backend,
                    stereo::GuessArgs{size_of_image(disparity_map), tile.core_origin(),
                                      sign_of(side), &own.frame->tally, found.dense, found.chances,
                                      as_float_map(disparity_map), as_float_map(confidence_map)});
      }
      staging.deliver(disparity_map, disparity);
      staging.deliver(confidence_map, confidence);
    };

    // The survey of a whole frame leaves its images in place.
    const bool was_probed_last = frame.is_surveyed() && frame.tiling.is_whole();
    if (!was_probed_last) take_images(backend, frame, whites, tile, own.full);
    if (frame.is_surveyed()) safeguards.realign(tile.frame_centre);
    if (frame.left) pipeline.describe();
    if (frame.volume) {
      pipeline.take_costs(frame.volume.slice(1, tile.rows.begin, tile.rows.end)
                              .slice(2, tile.columns.begin, tile.columns.end),
                          options.range.min);
    } else if (!frame.settings.is_census()) {
      pipeline.build_costs();
    }
    const View& right_disparity = frame.outputs.right_disparity;
    pipeline.sum_columns(Side::left, frame.settings.penalties.columns);
    // On a GPU the row pass leaves room for other work, and the column pass does not.
    const Backend beside = side_lane.fork(backend);
    pipeline.sum_rows(Side::left, frame.settings.penalties.rows, own.full.left.matches);
    // It is enqueued second, so that a GPU need not wait for its many launches.
    // Stages that are being timed take turns.
    const stereo::NearSearch near =
        stereo::Safeguards(observer ? backend : beside, frame.settings, own, observer)
            .look_out(Side::left, was_probed_last);
    if (frame.settings.stages.matches_both_views || right_disparity)
      pipeline.find_winners(Side::right);
    find_disparity(Side::left, frame.outputs.disparity, frame.outputs.confidence, near);
    if (right_disparity)
      find_disparity(Side::right, right_disparity, {},
                     safeguards.look_out(Side::right, was_probed_last));
  }
};

StereoMatcher::StereoMatcher(Context context, const StereoOptions& options)
    : state_(std::make_unique<State>(State{std::move(context), options})) {
  options.validate();
  if (stereo::has_refiner(options.preset))
    state_->weights = {state_->context, network::Task::stereo, options.weights};
}

StereoMatcher::StereoMatcher(std::unique_ptr<State> state) : state_(std::move(state)) {}
StereoMatcher::~StereoMatcher() = default;
StereoMatcher::StereoMatcher(StereoMatcher&& other) noexcept = default;
StereoMatcher& StereoMatcher::operator=(StereoMatcher&& other) noexcept = default;

StereoMatcher StereoMatcher::twin() const {
  return StereoMatcher(std::make_unique<State>(State{
      .context = matching::twin_of(context()), .options = options(), .weights = state_->weights}));
}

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

void StereoMatcher::set_reach(std::optional<int> reach) { state_->options.reach = reach; }

void StereoMatcher::observe_stages(std::function<void(const char* stage)> observer) {
  state_->observer = std::move(observer);
}

const Context& StereoMatcher::context() const { return state_->context; }
const StereoOptions& StereoMatcher::options() const { return state_->options; }

}  // namespace costvol
