// Times whole frames, beside the peer, and each stage. The counters are medians.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <map>
#include <span>

#include "benchmarks.h"
#include "core/message.h"
#include "inputs.h"
#include "peer.h"
#include "timer.h"

namespace costvol::bench {
namespace {

struct Shape {
  int width;
  int height;
  int disparities;

  std::string name() const { return concat(width, "x", height, "x", disparities); }
  double cells() const { return static_cast<double>(width) * height * disparities; }
};

constexpr Shape kKitti{1242, 375, 128};
// The last two are ten times KITTI: in pixels alone, and at a finer scale.
constexpr Shape kShapes[] = {kKitti,           {640, 480, 64},    {741, 500, 70},
                             {1242, 375, 256}, {1920, 1080, 256}, {3928, 1186, 128},
                             {2780, 838, 256}};

// A warmed-up matcher, with its images and output on its device.
struct Frame {
  Frame(const Method& method, Shape shape)
      : host_left(tiled(timing_sample().left, shape.width, shape.height)),
        host_right(tiled(timing_sample().right, shape.width, shape.height)),
        left(copy_to(method.context, host_left, method.context.device())),
        right(copy_to(method.context, host_right, method.context.device())),
        disparity(DType::float32, {shape.height, shape.width}, method.context.device()),
        matcher(method.context, options_for(method, shape)) {
    match();
  }

  static StereoOptions options_for(const Method& method, Shape shape) {
    StereoOptions options;
    options.preset = method.preset;
    options.cost = method.cost;
    options.range = {0, shape.disparities - 1};
    return options;
  }

  void match() { matcher.match(left, right, disparity); }

  Array host_left, host_right, left, right, disparity;
  StereoMatcher matcher;
};

// The peer takes turns with costvol, so that a machine's drifting speed cancels out of the ratio.
void time_frames(benchmark::State& state, const Method& method, Shape shape, int threads) {
  Frame frame(method, shape);
  const std::unique_ptr<Timer> timer = make_timer(method.context);
  const std::unique_ptr<Peer> peer =
      method.context.device().is_cuda()
          ? nullptr
          : make_peer(frame.host_left, frame.host_right, frame.matcher.options().range, threads);
  if (peer) peer->match();

  std::vector<double> own_times;
  std::vector<double> peer_times;
  for ([[maybe_unused]] const auto iteration : state) {
    own_times.push_back(timer->seconds_for([&] { frame.match(); }));
    state.SetIterationTime(own_times.back());
    if (peer) peer_times.push_back(timer->seconds_for([&] { peer->match(); }));
  }
  state.counters["median_ms"] = 1e3 * median(own_times);
  state.counters["ps_per_cell"] = 1e12 * median(own_times) / shape.cells();
  state.counters["peak_MiB"] = static_cast<double>(frame.matcher.memory_bytes()) / (1 << 20);
  if (!peer) return;
  state.counters["sgbm_3way_ms"] = 1e3 * median(peer_times);
  state.counters["speedup"] = median(peer_times) / median(own_times);
}

void time_stages(benchmark::State& state, const Method& method) {
  Frame frame(method, kKitti);
  const std::unique_ptr<Timer> timer = make_timer(method.context);
  std::vector<const char*> stages;
  frame.matcher.observe_stages([&](const char* stage) {
    timer->lap();
    stages.push_back(stage);
  });

  std::map<std::string, std::vector<double>> times;
  for ([[maybe_unused]] const auto iteration : state) {
    stages.clear();
    timer->start();
    frame.match();
    const std::vector<double> laps = timer->laps();
    std::map<std::string, double> of_frame;  // A stage may run once for each view.
    double total = 0;
    for (std::size_t i = 0; i < laps.size(); ++i) {
      of_frame[stages[i]] += laps[i];
      total += laps[i];
    }
    for (const auto& [stage, seconds] : of_frame) times[stage].push_back(seconds);
    state.SetIterationTime(total);
  }
  for (const auto& [stage, seconds] : times) state.counters[stage + "_ms"] = 1e3 * median(seconds);
}

}  // namespace

void register_speed(const std::vector<Method>& methods, int threads) {
  for (const Method& method : methods) {
    // The other costs are timed at the first shape alone.
    for (const Shape shape :
         std::span(kShapes, method.cost == MatchingCost::census ? std::size(kShapes) : 1)) {
      benchmark::RegisterBenchmark(concat("speed/", method.name, "/", shape.name()).c_str(),
                                   time_frames, method, shape, threads)
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
    benchmark::RegisterBenchmark(concat("stages/", method.name, "/", kKitti.name()).c_str(),
                                 time_stages, method)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
}

}  // namespace costvol::bench
