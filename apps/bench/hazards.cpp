// Scores each method on each hazard, as the mean over the first pairs of the first suite.
#include "tests/stereo/hazards/hazards.h"

#include <benchmark/benchmark.h>

#include "benchmarks.h"
#include "costvol/message.h"
#include "inputs.h"
#include "peer.h"

namespace costvol::bench {
namespace {

const std::vector<test::Street>& streets() {
  static const std::vector<test::Street> all = [] {
    constexpr std::size_t kMostStreets = 8;
    std::vector<test::Street> found;
    find_suites(Task::stereo).at(0).for_samples([&](const Sample& sample) {
      found.push_back({{test::as_picture(sample.first), test::as_picture(sample.second)},
                       test::as_picture(sample.truth)});
      return found.size() < kMostStreets;
    });
    return found;
  }();
  return all;
}

void add_hazard(const char* method_name, const test::Hazard& hazard, const test::Method& match) {
  const auto measure = [=](benchmark::State& state) {
    double sum = 0;
    for ([[maybe_unused]] const auto iteration : state) {
      for (const test::Street& street : streets()) sum += hazard.percent(match, street);
    }
    state.counters["percent"] = sum / static_cast<double>(streets().size());
  };
  benchmark::RegisterBenchmark(concat("hazards/", hazard.name, "/", method_name).c_str(), measure)
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
}

test::Method own_method(const Method& method) {
  return [=](const ConstView& left, const ConstView& right, std::optional<int> max) {
    StereoOptions options;
    options.preset = method.preset;
    options.range.max = max.value_or(options.range.max);
    options.reach = max;
    const Array disparity(DType::float32, {left.shape()[0], left.shape()[1]});
    StereoMatcher(method.context, options).match(left, right, disparity);
    return test::as_picture(disparity);
  };
}

}  // namespace

void register_hazards(const std::vector<Method>& methods, int threads) {
  const Array dot = test::as_image(test::Picture(1, 1));
  const bool has_sgbm = make_sgbm_3way(dot, dot, {}, threads) != nullptr;
  const auto sgbm = [=](const ConstView& left, const ConstView& right, std::optional<int> max) {
    const auto peer = make_sgbm_3way(left, right, {0, max.value_or(DisparityRange().max)}, threads);
    peer->match();
    return test::as_picture(peer->result());
  };
  for (const test::Hazard& hazard : test::all_hazards()) {
    for (const Method& method : methods) {
      if (method.cost == MatchingCost::census)
        add_hazard(method.name.c_str(), hazard, own_method(method));
    }
    if (has_sgbm && !hazard.has_floats) add_hazard("sgbm_3way", hazard, sgbm);
  }
}

}  // namespace costvol::bench
