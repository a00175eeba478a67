// Times whole frames, beside the peer, and each stage. The counters are medians.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <map>
#include <span>

#include "benchmarks.h"
#include "core/message.h"
#include "costvol/flow.h"
#include "inputs.h"
#include "peer.h"
#include "timer.h"

namespace costvol::bench {
namespace {

struct Shape {
  int width;
  int height;
  int disparities = 0;  ///< None for flow.

  std::string name() const {
    return concat(width, "x", height, disparities > 0 ? concat("x", disparities) : "");
  }
  double pixels() const { return static_cast<double>(width) * height; }
};

// The last two are ten times KITTI: in pixels alone, and at a finer scale.
constexpr Shape kShapes[] = {{1242, 375, 128},  {1242, 375, 80},  {640, 480, 64},
                             {741, 500, 70},    {1242, 375, 256}, {1920, 1080, 256},
                             {3928, 1186, 128}, {2780, 838, 256}};

constexpr Shape kFlowShapes[] = {{1242, 375}, {640, 480}, {1920, 1080}, {3840, 2160}};

// The images on the host, and with an output on the method's device.
struct Views {
  Views(const Method& method, Task task, Shape shape, const Dims& result_shape)
      : host_first(tiled(timing_sample(task).first, shape.width, shape.height)),
        host_second(tiled(timing_sample(task).second, shape.width, shape.height)),
        first(copy_to(method.context, host_first, method.context.device())),
        second(copy_to(method.context, host_second, method.context.device())),
        result(DType::float32, result_shape, method.context.device()) {}

  Array host_first, host_second, first, second, result;
};

struct StereoFrame : Views {
  StereoFrame(const Method& method, Shape shape)
      : Views(method, Task::stereo, shape, {shape.height, shape.width}),
        matcher(method.context, options_for(method, shape)) {}

  static StereoOptions options_for(const Method& method, Shape shape) {
    StereoOptions options;
    options.preset = method.preset;
    options.cost = method.cost;
    options.range = {0, shape.disparities - 1};
    return options;
  }

  void match() { matcher.match(first, second, result); }
  std::pair<const char*, std::unique_ptr<Peer>> make_peer(int threads) const {
    return {"sgbm_3way", make_sgbm_3way(host_first, host_second, matcher.options().range, threads)};
  }

  StereoMatcher matcher;
};

// One channel stands in for a mosaic, as the time does not depend on the colours.
struct MosaicFrame : StereoFrame {
  MosaicFrame(const Method& method, Shape shape) : StereoFrame(method, shape) {
    for (Array* image : {&first, &second})
      *image = copy_to(method.context, image->slice(2, 0, 1), method.context.device());
    StereoOptions options = matcher.options();
    options.bayer = BayerPattern::rggb;
    matcher = StereoMatcher(method.context, options);
  }
};

struct FlowFrame : Views {
  FlowFrame(const Method& method, Shape shape)
      : Views(method, Task::flow, shape, {shape.height, shape.width, 2}),
        matcher(method.context, {method.preset, method.cost}) {}

  void match() { matcher.match(first, second, result); }
  std::pair<const char*, std::unique_ptr<Peer>> make_peer(int threads) const {
    if (matcher.options().preset == Preset::fast) {
      return {"dis_medium", make_dis_medium(host_first, host_second, threads)};
    }
    return {"dense_rlof", make_dense_rlof(host_first, host_second, threads)};
  }

  FlowMatcher matcher;
};

// The peer takes turns with costvol, so that a machine's drifting speed cancels out of the ratio.
template <class Frame>
void time_frames(benchmark::State& state, const Method& method, Shape shape, int threads) {
  Frame frame(method, shape);
  frame.match();
  const std::unique_ptr<Timer> timer = make_timer(method.context);
  const char* peer_name = "";
  std::unique_ptr<Peer> peer;
  if (!method.context.device().is_cuda()) std::tie(peer_name, peer) = frame.make_peer(threads);
  if (peer) peer->match();

  std::vector<double> own_times;
  std::vector<double> peer_times;
  for ([[maybe_unused]] const auto iteration : state) {
    own_times.push_back(timer->seconds_for([&] { frame.match(); }));
    state.SetIterationTime(own_times.back());
    if (peer) peer_times.push_back(timer->seconds_for([&] { peer->match(); }));
  }
  state.counters["median_ms"] = 1e3 * median(own_times);
  const double per_pixel = median(own_times) / shape.pixels();
  if (shape.disparities > 0) {
    state.counters["ps_per_cell"] = 1e12 * per_pixel / shape.disparities;
  } else {
    state.counters["ns_per_pixel"] = 1e9 * per_pixel;
  }
  state.counters["peak_MiB"] = static_cast<double>(frame.matcher.memory_bytes()) / (1 << 20);
  if (!peer) return;
  state.counters[concat(peer_name, "_ms")] = 1e3 * median(peer_times);
  state.counters["speedup"] = median(peer_times) / median(own_times);
}

template <class Frame>
void time_stages(benchmark::State& state, const Method& method, Shape shape) {
  Frame frame(method, shape);
  frame.match();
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
    std::map<std::string, double> of_frame;  // A stage may run several times.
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

// The stages, and the costs other than census, are timed at the first shape alone.
template <class Frame>
void add(const char* prefix, const Method& method, std::span<const Shape> shapes, int threads) {
  const auto name = [&](const char* kind, Shape shape) {
    return concat(prefix, kind, "/", method.name, "/", shape.name());
  };
  for (const Shape shape : method.cost == MatchingCost::census ? shapes : shapes.first(1)) {
    benchmark::RegisterBenchmark(name("speed", shape).c_str(), time_frames<Frame>, method, shape,
                                 threads)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::RegisterBenchmark(name("stages", shapes[0]).c_str(), time_stages<Frame>, method,
                               shapes[0])
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

}  // namespace

void register_speed(const std::vector<Method>& methods, int threads) {
  for (const Method& method : methods) add<StereoFrame>("", method, kShapes, threads);
  for (const Method& method : methods) {
    if (method.cost == MatchingCost::census)
      add<MosaicFrame>("mosaic_", method, std::span(kShapes).first(1), threads);
    if (method.serves_flow()) add<FlowFrame>("flow_", method, kFlowShapes, threads);
  }
}

}  // namespace costvol::bench
