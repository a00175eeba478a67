// Times a GPU with several frames at once: batches on the device, and grey frames from the host.
#include "costvol/queue.h"

#include <benchmark/benchmark.h>

#include "benchmarks.h"
#include "core/message.h"
#include "inputs.h"
#include "timer.h"

namespace costvol::bench {
namespace {

using StereoQueue = FrameQueue<StereoMatcher>;

constexpr int kFrameWidth = 1242;
constexpr int kFrameHeight = 375;

StereoMatcher matcher_for(const Method& method) {
  StereoOptions options;
  options.preset = method.preset;
  return StereoMatcher(method.context, options);
}

// Frames in the memory that `allocate` gives.
struct Frames {
  template <class Allocate>
  Frames(const Context& context, int count, int channels, const Allocate& allocate) {
    const auto image = [&](const Array& sample) {
      const Array colour = tiled(sample, kFrameWidth, kFrameHeight);
      arrays.push_back(allocate(DType::uint8, Dims{kFrameHeight, kFrameWidth, channels}));
      copy(context, colour.slice(2, 0, channels), arrays.back());
      return arrays.back();
    };
    const Sample& sample = timing_sample(Task::stereo);
    for (int i = 0; i < count; ++i) {
      const Array map =
          arrays.emplace_back(allocate(DType::float32, Dims{kFrameHeight, kFrameWidth}));
      all.push_back({image(sample.first), image(sample.second), {map, {}, {}}});
    }
  }

  std::vector<Array> arrays;
  std::vector<StereoQueue::Frame> all;
};

void time_batch(benchmark::State& state, const Method& method) {
  constexpr int kPairs = 8;
  const Frames frames(method.context, kPairs, 3, [&](DType dtype, const Dims& shape) {
    return Array(dtype, shape, method.context.device());
  });
  StereoQueue queue(matcher_for(method), {.frames = static_cast<int>(state.range())});
  queue.run_batch(frames.all);
  const std::unique_ptr<Timer> timer = make_timer(method.context);
  std::vector<double> times;
  for ([[maybe_unused]] const auto iteration : state) {
    times.push_back(timer->seconds_for([&] { queue.run_batch(frames.all); }));
    state.SetIterationTime(times.back());
  }
  state.counters["us_per_pair"] = 1e6 * median(times) / kPairs;
}

// By the host's clock, from the first byte to the last float. With no frames in flight it is
// the matcher's own call.
void time_from_host(benchmark::State& state, const Method& method, bool is_pinned) {
  constexpr int kRun = 64;
  const auto in_flight = static_cast<int>(state.range());
  const Frames frames(method.context, 8, 1, [&](DType dtype, const Dims& shape) {
    return is_pinned ? Array::pinned(method.context, dtype, shape) : Array(dtype, shape);
  });
  StereoMatcher matcher = matcher_for(method);
  StereoQueue queue(matcher, {.frames = std::max(in_flight, 1), .borrows_images = true});
  const auto run = [&] {
    for (int i = 0; i < kRun; ++i) {
      const StereoQueue::Frame& frame = frames.all[i % frames.all.size()];
      while (queue.is_full()) queue.pop();
      in_flight > 0 ? queue.push(frame) : matcher.match(frame.first, frame.second, frame.outputs);
    }
    while (queue.size() > 0) queue.pop();
  };
  run();
  const std::unique_ptr<Timer> timer = make_timer(Context::cpu(1));
  std::vector<double> times;
  for ([[maybe_unused]] const auto iteration : state) {
    times.push_back(timer->seconds_for(run));
    state.SetIterationTime(times.back());
  }
  state.counters["us_per_frame"] = 1e6 * median(times) / kRun;
}

}  // namespace

void register_queues(const std::vector<Method>& methods) {
  for (const Method& method : methods) {
    if (!method.context.device().is_cuda() || method.cost != MatchingCost::census) continue;
    const auto add = [&](const char* kind, auto time, auto... arguments) {
      return benchmark::RegisterBenchmark(concat(kind, "/", method.name).c_str(), time, method,
                                          arguments...)
          ->ArgName("frames")
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    };
    add("batch", time_batch)->RangeMultiplier(2)->Range(1, 8);
    add("host_pinned", time_from_host, true)->Arg(0)->Arg(1)->Arg(2)->Arg(4);
    add("host_ordinary", time_from_host, false)->Arg(0)->Arg(1)->Arg(2)->Arg(4);
  }
}

}  // namespace costvol::bench
