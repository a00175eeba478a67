// Times a frame of the motion pipeline, in turns with the two matches that it needs.
#include "costvol/motion.h"

#include <benchmark/benchmark.h>

#include "benchmarks.h"
#include "costvol/image_size.h"
#include "inputs.h"
#include "timer.h"

namespace costvol::bench {
namespace {

// The frames are two crops of one pair, which is nearly a turn of the camera.
void time_motion(benchmark::State& state, const Method& method) {
  const Context& context = method.context;
  const Sample& sample = timing_sample(Task::stereo);
  const std::int64_t height = sample.first.shape()[0];
  const std::int64_t width = sample.first.shape()[1];
  constexpr int kSlide = 6;
  const auto frame = [&](const Array& image, int first) {
    return copy_to(context, image.slice(1, first, first + width - kSlide), context.device());
  };
  const Array lefts[] = {frame(sample.first, 0), frame(sample.first, kSlide)};
  const Array rights[] = {frame(sample.second, 0), frame(sample.second, kSlide)};
  const ImageSize size = image_size(lefts[0]);
  const auto map = [&](const Dims& shape, DType dtype = DType::float32) {
    return Array(dtype, shape, context.device());
  };
  const Array maps[] = {map({height, size.width}), map({height, size.width, 2}),
                        map({height, size.width}), map({height, size.width}, DType::uint8)};

  MotionOptions options;
  options.stereo.preset = options.flow.preset = method.preset;
  MotionPipeline pipeline(
      context, {{720, 720, size.width / 2.0, size.height / 2.0, 0.54, 0, size}, size}, options);
  StereoMatcher stereo(context, options.stereo);
  FlowMatcher flow(context, options.flow);
  const std::unique_ptr<Timer> timer = make_timer(context);
  std::vector<double> own;
  std::vector<double> parts;
  int now = 0;
  const auto run = [&] {
    pipeline.run(lefts[now], rights[now], {maps[0], maps[1], maps[2], {}, maps[3]});
  };
  run();
  for ([[maybe_unused]] const auto iteration : state) {
    now = 1 - now;
    own.push_back(timer->seconds_for(run));
    state.SetIterationTime(own.back());
    parts.push_back(timer->seconds_for([&] {
      stereo.match(lefts[now], rights[now], maps[0]);
      flow.match(lefts[1 - now], lefts[now], maps[1]);
    }));
  }
  state.counters["median_ms"] = 1e3 * median(own);
  state.counters["over_matches"] = median(own) / median(parts);
}

}  // namespace

void register_motion(const std::vector<Method>& methods) {
  for (const Method& method : methods) {
    if (method.cost != MatchingCost::census) continue;
    benchmark::RegisterBenchmark(("motion/" + method.name).c_str(), time_motion, method)
        ->UseManualTime()
        ->Iterations(15)
        ->Unit(benchmark::kMillisecond);
  }
}

}  // namespace costvol::bench
