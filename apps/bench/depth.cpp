// Times the depth pipeline in turns with its matcher alone. The counters are medians.
#include "costvol/depth.h"

#include <benchmark/benchmark.h>

#include "benchmarks.h"
#include "costvol/field.h"
#include "inputs.h"
#include "timer.h"

namespace costvol::bench {
namespace {

// A barrel distortion, a turn of one degree, and a little zoom. Both cameras get the same, so that
// the images stay a stereo pair.
Rectification bent_rig(ImageSize size) {
  const RectifiedRig rig{
      0.6 * size.width, 0.6 * size.width, size.width / 2.0, size.height / 2.0, 0.5, 0, size};
  const Array map(DType::float32, {size.height, size.width, 2});
  for_pixels(map, [&](std::int64_t x, std::int64_t y) {
    const double right = (static_cast<double>(x) - rig.cx) / rig.fx;
    const double down = (static_cast<double>(y) - rig.cy) / rig.fy;
    const double scale = rig.fx * 0.97 * (1 - 0.05 * (right * right + down * down));
    set_value(map, x, y,
              {rig.cx + scale * (right - 0.017 * down), rig.cy + scale * (down + 0.017 * right)});
  });
  return {rig, size, map, map};
}

// Times `whole` and `alone` in turns.
template <class Whole, class Alone>
void time_against(benchmark::State& state, const Context& context, const Whole& whole,
                  const Alone& alone) {
  const std::unique_ptr<Timer> timer = make_timer(context);
  std::vector<double> whole_seconds;
  std::vector<double> alone_seconds;
  for ([[maybe_unused]] const auto iteration : state) {
    whole_seconds.push_back(timer->seconds_for(whole));
    alone_seconds.push_back(timer->seconds_for(alone));
    state.SetIterationTime(whole_seconds.back());
  }
  state.counters["median_ms"] = 1e3 * median(whole_seconds);
  state.counters["matcher_ms"] = 1e3 * median(alone_seconds);
  state.counters["added_percent"] = 100 * (median(whole_seconds) / median(alone_seconds) - 1);
}

void time_depth(benchmark::State& state, const Method& method, int floats_per_point) {
  const Context& context = method.context;
  const Sample& sample = timing_sample(Task::stereo);
  const Rectification maps = bent_rig(image_size(sample.first));
  StereoOptions options;
  options.preset = method.preset;
  DepthPipeline pipeline(context, maps, options);
  StereoMatcher matcher(context, options);
  const auto on_device = [&](const Array& image) {
    return copy_to(context, image, context.device());
  };
  const Array raw[] = {on_device(sample.first), on_device(sample.second)};
  const Array rectified[] = {on_device(sample.first), on_device(sample.second)};
  Rectifier(context, maps).rectify(raw[0], raw[1], rectified[0], rectified[1]);
  const Array map(DType::float32, pipeline.map_shape(), context.device());
  const Array cloud =
      floats_per_point == 0
          ? Array()
          : Array(DType::float32, pipeline.cloud_shape(floats_per_point), context.device());

  time_against(
      state, context,
      [&] {
        pipeline.run(raw[0], raw[1], {map, cloud});
      },
      [&] { matcher.match(rectified[0], rectified[1], map); });
}

// With rectified images, and a rig like KITTI's.
void time_obstacles(benchmark::State& state, const Method& method, std::string_view which) {
  const Context& context = method.context;
  const Sample& sample = timing_sample(Task::stereo);
  const ImageSize size = image_size(sample.first);
  StereoOptions options;
  options.preset = method.preset;
  DepthPipeline pipeline(context, {bent_rig(size).rig, size}, options);
  StereoMatcher matcher(context, options);
  const Array left = copy_to(context, sample.first, context.device());
  const Array right = copy_to(context, sample.second, context.device());
  const auto floats = [&](std::string_view name, const Dims& shape) {
    return which == name || which == "all" ? Array(DType::float32, shape, context.device())
                                           : Array();
  };
  const Array map = floats(which, pipeline.map_shape());
  const Array voxels = floats("voxels", pipeline.voxels_shape());
  const Array ground = floats("ground", {4});
  const Array height = floats("height", pipeline.map_shape());
  const Array scan = floats("scan", {pipeline.scan_layout().bearings});
  const DepthOutputs outputs{.disparity = map, .obstacles = {voxels, ground, height, scan}};
  time_against(
      state, context, [&] { pipeline.run(left, right, outputs); },
      [&] { matcher.match(left, right, map); });
}

void add_timing(const std::string& name, const std::function<void(benchmark::State&)>& time) {
  benchmark::RegisterBenchmark(name.c_str(), time)
      ->UseManualTime()
      ->Iterations(101)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace

void register_depth(const std::vector<Method>& methods) {
  for (const Method& method : methods) {
    if (method.preset != Preset::fast || method.cost != MatchingCost::census) continue;
    for (const auto& [name, floats] :
         {std::pair{"no_cloud", 0}, {"xyz", kPointXyz}, {"xyzrgb", kPointXyzRgb}}) {
      add_timing(
          concat("depth/", method.name, "/", name),
          [method, words = floats](benchmark::State& state) { time_depth(state, method, words); });
    }
    for (const char* which : {"ground", "height", "scan", "voxels", "all"}) {
      add_timing(concat("obstacles/", method.name, "/", which),
                 [=](benchmark::State& state) { time_obstacles(state, method, which); });
    }
  }
}

}  // namespace costvol::bench
