// Scores each method on each dataset. Only the counters matter here: the time includes file I/O.
#include <benchmark/benchmark.h>

#include "benchmarks.h"
#include "costvol/field.h"
#include "costvol/flow.h"
#include "costvol/score.h"
#include "inputs.h"
#include "peer.h"

namespace costvol::bench {
namespace {

// It gives nothing if the build lacks the method.
using Estimator = std::function<Array(const Sample&)>;

void score_suite(benchmark::State& state, const Suite& suite, OutlierRule rule,
                 const Estimator& estimate) {
  Score total;
  double pairs = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    suite.for_samples([&](const Sample& sample) {
      const Array result = estimate(sample);
      if (!result) return false;
      const bool takes_stereo_as_flow = is_flow(result) && !is_flow(sample.truth);
      total += score(result, takes_stereo_as_flow ? as_flow(sample.truth) : sample.truth, rule);
      ++pairs;
      return true;
    });
  }
  if (pairs == 0) return state.SetLabel("not in this build");
  state.counters["pairs"] = pairs;
  state.counters["outlier_percent"] = total.outlier_percent();
  state.counters["epe"] = total.epe();
  state.counters["density_percent"] = 100 * total.density();
}

void add(const std::string& name, const Suite& suite, OutlierRule rule, const Estimator& estimate) {
  benchmark::RegisterBenchmark(name.c_str(), score_suite, suite, rule, estimate)
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
}

Estimator stereo_estimator(const Method& method, std::int64_t memory_limit) {
  return [=](const Sample& sample) {
    StereoOptions options;
    options.preset = method.preset;
    options.cost = method.cost;
    options.range = sample.range;
    options.memory_limit = memory_limit;
    Array disparity(DType::float32, sample.truth.shape());
    StereoMatcher(method.context, options).match(sample.first, sample.second, disparity);
    return disparity;
  };
}

Estimator flow_estimator(const Method& method) {
  return [=](const Sample& sample) {
    Array flow(DType::float32, {sample.truth.shape()[0], sample.truth.shape()[1], 2});
    FlowMatcher(method.context, {method.preset, method.cost})
        .match(sample.first, sample.second, flow);
    return flow;
  };
}

Array result_of(const std::unique_ptr<Peer>& peer) {
  if (!peer) return {};
  peer->match();
  return peer->result();
}

void add_stereo(const Suite& suite, const std::vector<Method>& methods, int threads) {
  const std::string start = concat("accuracy/", suite.name, "/");
  const bool is_middlebury = suite.datasets.front().benchmark() == Benchmark::middlebury;
  const OutlierRule rule = is_middlebury ? OutlierRule{1, 0} : OutlierRule();
  for (const Method& method : methods) {
    add(start + method.name, suite, rule, stereo_estimator(method, StereoOptions().memory_limit));
    if (suite.name != "kitti2015" || method.cost != MatchingCost::census) continue;
    for (const std::int64_t mebibytes : {64, 16}) {
      add(concat(start, method.name, "/limit_", mebibytes, "MiB"), suite, rule,
          stereo_estimator(method, mebibytes << 20));
    }
  }
  add(start + "sgbm_3way", suite, rule, [=](const Sample& sample) {
    return result_of(make_sgbm_3way(sample.first, sample.second, sample.range, threads));
  });
}

void add_flow(const std::string& name, const Suite& suite, const std::vector<Method>& methods,
              int threads) {
  const std::string start = concat("flow_accuracy/", name, "/");
  for (const Method& method : methods) {
    if (method.serves_flow()) add(start + method.name, suite, {}, flow_estimator(method));
  }
  add(start + "dis_medium", suite, {}, [=](const Sample& sample) {
    return result_of(make_dis_medium(sample.first, sample.second, threads));
  });
  add(start + "dense_rlof", suite, {}, [=](const Sample& sample) {
    return result_of(make_dense_rlof(sample.first, sample.second, threads));
  });
}

}  // namespace

void register_accuracy(const std::vector<Method>& methods, int threads) {
  for (const Suite& suite : find_suites(Task::stereo)) add_stereo(suite, methods, threads);
  for (const Suite& suite : find_suites(Task::flow)) add_flow(suite.name, suite, methods, threads);
  for (const Suite& suite : find_suites(Task::stereo)) {
    add_flow(suite.name + "_stereo", suite, methods, threads);
  }
}

}  // namespace costvol::bench
