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

  const std::unique_ptr<Timer> timer = make_timer(context);
  std::vector<double> whole;
  std::vector<double> alone;
  for ([[maybe_unused]] const auto iteration : state) {
    whole.push_back(timer->seconds_for([&] { pipeline.run(raw[0], raw[1], {map, cloud}); }));
    alone.push_back(timer->seconds_for([&] { matcher.match(rectified[0], rectified[1], map); }));
    state.SetIterationTime(whole.back());
  }
  state.counters["median_ms"] = 1e3 * median(whole);
  state.counters["matcher_ms"] = 1e3 * median(alone);
  state.counters["added_percent"] = 100 * (median(whole) / median(alone) - 1);
}

}  // namespace

void register_depth(const std::vector<Method>& methods) {
  for (const Method& method : methods) {
    if (method.preset != Preset::fast || method.cost != MatchingCost::census) continue;
    for (const auto& [name, floats] :
         {std::pair{"no_cloud", 0}, {"xyz", kPointXyz}, {"xyzrgb", kPointXyzRgb}}) {
      benchmark::RegisterBenchmark(concat("depth/", method.name, "/", name).c_str(), time_depth,
                                   method, floats)
          ->UseManualTime()
          ->Iterations(101)
          ->Unit(benchmark::kMillisecond);
    }
  }
}

}  // namespace costvol::bench
