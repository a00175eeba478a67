// How stereo on the CPU gains from threads, as a whole and stage by stage. The counters are
// medians.
#include <benchmark/benchmark.h>

#include <map>
#include <numeric>

#include "benchmarks.h"
#include "core/message.h"
#include "core/thread_pool.h"
#include "inputs.h"
#include "peaks.h"
#include "timer.h"

namespace costvol::bench {
namespace {

struct ScalingCase {
  Preset preset;
  int width;
  int height;
  int disparities;
};

struct Rates {
  double frames = 0;
  double multiply_adds = 0;
};

double multiply_adds_per_second(const Context& context, Timer& timer) {
  std::vector<double> rates(9);
  for (double& rate : rates) {
    double count = 0;
    const double seconds = timer.seconds_for([&] { count = run_cpu_multiply_adds(context); });
    rate = count / seconds;
  }
  return median(rates);
}

// `alone` has the rates of one thread, once that has run.
void time_threads(benchmark::State& state, const ScalingCase& each, int threads,
                  const std::shared_ptr<Rates>& alone) {
  constexpr double kLeastSeconds = 0.6;
  constexpr std::size_t kLeastFrames = 3;
  const Context context = Context::cpu(threads);
  const std::unique_ptr<Timer> timer = make_timer(context);
  const Array left = tiled(timing_sample(Task::stereo).first, each.width, each.height);
  const Array right = tiled(timing_sample(Task::stereo).second, each.width, each.height);
  const Array disparity(DType::float32, {each.height, each.width});
  StereoOptions options;
  options.preset = each.preset;
  options.range = {0, each.disparities - 1};
  StereoMatcher matcher(context, options);
  matcher.match(left, right, disparity);
  std::vector<const char*> stages;
  matcher.observe_stages([&](const char* stage) {
    timer->lap();
    stages.push_back(stage);
  });

  std::vector<double> frame_times;
  std::map<std::string, std::vector<double>> stage_times;
  for ([[maybe_unused]] const auto iteration : state) {
    for (double spent = 0; spent < kLeastSeconds || frame_times.size() < kLeastFrames;) {
      stages.clear();
      timer->start();
      matcher.match(left, right, disparity);
      timer->lap();
      const std::vector<double> laps = timer->laps();
      frame_times.push_back(std::reduce(laps.begin(), laps.end()));
      spent += frame_times.back();
      for (std::size_t i = 0; i < stages.size(); ++i) {
        std::vector<double>& times = stage_times[stages[i]];
        times.resize(frame_times.size());
        times.back() += laps[i];  // A stage may run several times.
      }
    }
    state.SetIterationTime(median(frame_times));
  }
  for (const auto& [stage, times] : stage_times)
    state.counters[stage + "_ms"] = 1e3 * median(times);

  const Rates rates{1 / median(frame_times), multiply_adds_per_second(context, *timer)};
  if (threads == 1) *alone = rates;
  if (alone->frames == 0) return;
  state.counters["speedup"] = rates.frames / alone->frames;
  // What bare arithmetic gains. Hyperthreads and a falling clock keep it below the thread count.
  state.counters["speedup_limit"] = rates.multiply_adds / alone->multiply_adds;
}

}  // namespace

void register_scaling() {
  for (const ScalingCase& each : {ScalingCase{Preset::fast, 1242, 375, 128},
                                  {Preset::accurate, 1242, 375, 128},
                                  {Preset::fast, 1920, 1080, 256},
                                  {Preset::accurate, 1920, 1080, 256}}) {
    const auto alone = std::make_shared<Rates>();
    for (int threads = 1; threads <= available_cores(); threads *= 2) {
      const std::string name =
          concat("scaling/cpu/", each.preset == Preset::fast ? "fast/" : "accurate/", each.width,
                 "x", each.height, "x", each.disparities, "/threads:", threads);
      benchmark::RegisterBenchmark(name.c_str(), time_threads, each, threads, alone)
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
}

}  // namespace costvol::bench
