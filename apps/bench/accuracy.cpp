// Scores each method on each dataset. Only the counters matter here: the time includes file I/O.
#include <benchmark/benchmark.h>

#include <functional>

#include "benchmarks.h"
#include "inputs.h"
#include "peer.h"

namespace costvol::bench {
namespace {

using Estimator = std::function<Array(const eval::StereoSample&)>;

void score(benchmark::State& state, const Dataset& dataset, const Estimator& estimate) {
  eval::DisparityScore total;
  for ([[maybe_unused]] const auto iteration : state) {
    for (const eval::StereoSampleFiles& files : dataset.samples) {
      const eval::StereoSample sample = files.load();
      total += eval::score_disparity(estimate(sample), sample.truth, dataset.rule);
    }
  }
  state.counters["pairs"] = static_cast<double>(dataset.samples.size());
  state.counters["outlier_percent"] = total.outlier_percent();
  state.counters["density_percent"] = 100 * total.density();
}

Estimator costvol_estimator(const Method& method, std::int64_t memory_limit) {
  return [=](const eval::StereoSample& sample) {
    StereoOptions options;
    options.preset = method.preset;
    options.cost = method.cost;
    options.range = sample.range;
    options.memory_limit = memory_limit;
    Array disparity(DType::float32, sample.truth.shape());
    StereoMatcher(method.context, options).match(sample.left, sample.right, disparity);
    return disparity;
  };
}

Estimator peer_estimator(int threads) {
  return [=](const eval::StereoSample& sample) {
    const std::unique_ptr<Peer> peer = make_peer(sample.left, sample.right, sample.range, threads);
    peer->match();
    return peer->disparity();
  };
}

}  // namespace

void register_accuracy(const std::vector<Method>& methods, int threads) {
  for (const Dataset& dataset : find_datasets()) {
    const auto add = [&](const std::string& name, const Estimator& estimate) {
      benchmark::RegisterBenchmark(("accuracy/" + dataset.name + "/" + name).c_str(), score,
                                   dataset, estimate)
          ->Iterations(1)
          ->Unit(benchmark::kMillisecond);
    };
    for (const Method& method : methods) {
      add(method.name, costvol_estimator(method, StereoOptions().memory_limit));
      if (dataset.name != "kitti2015" || method.cost != MatchingCost::census) continue;
      for (const std::int64_t mebibytes : {64, 16}) {
        add(method.name + "/limit_" + std::to_string(mebibytes) + "MiB",
            costvol_estimator(method, mebibytes << 20));
      }
    }
    if (has_peer()) add("sgbm_3way", peer_estimator(threads));
  }
}

}  // namespace costvol::bench
