// costvol-bench takes Google Benchmark's flags, and:
//   --threads=N         CPU threads, for costvol and OpenCV alike (default 2)
//   --cpu_target=NAME   the Highway target to use, such as AVX2
// COSTVOL_DATA names the folder with the benchmark data.
#include <benchmark/benchmark.h>
#include <hwy/targets.h>

#include <iostream>
#include <optional>
#include <string_view>

#include "benchmarks.h"
#include "core/message.h"
#include "costvol/system.h"
#include "inputs.h"

namespace costvol::bench {
namespace {

// Removes `--name=value` from the arguments, and gives the value.
std::optional<std::string> take_flag(std::vector<char*>& arguments, std::string_view prefix) {
  const auto found = std::ranges::find_if(
      arguments, [&](std::string_view text) { return text.starts_with(prefix); });
  if (found == arguments.end()) return std::nullopt;
  std::string value = *found + prefix.size();
  arguments.erase(found);
  return value;
}

void use_cpu_target(const std::string& name) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (name == hwy::TargetName(target)) return hwy::SetSupportedTargetsForTest(target);
  }
  fail("--cpu_target: this machine does not run ", name);
}

int run(std::vector<char*> arguments) {
  int threads = 0;
  std::istringstream(take_flag(arguments, "--threads=").value_or("2")) >> threads;
  require_between("--threads", threads, 1, Context::kMaxThreads);
  if (const auto target = take_flag(arguments, "--cpu_target=")) use_cpu_target(*target);
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

  std::vector<Context> contexts = {Context::cpu(threads)};
  if (const Context best = Context::automatic(); best.device().is_cuda()) {
    contexts.push_back(best);
    benchmark::AddCustomContext("gpu", find_gpus().gpus[best.device().index].name);
  }
  std::vector<Method> methods;
  for (const Context& context : contexts) {
    const std::string device = context.device().is_cuda() ? "cuda" : "cpu";
    for (const auto& [suffix, cost] : {std::pair{"", MatchingCost::census},
                                       {"_abs_diff", MatchingCost::abs_diff},
                                       {"_multiply", MatchingCost::multiply},
                                       {"_subtract", MatchingCost::subtract}}) {
      methods.push_back({concat(device, "/fast", suffix), context, Preset::fast, cost});
      methods.push_back({concat(device, "/accurate", suffix), context, Preset::accurate, cost});
    }
  }
  benchmark::AddCustomContext("cpu_target", cpu_target());
  benchmark::AddCustomContext("threads", std::to_string(threads));
  benchmark::AddCustomContext("timed_stereo_pair", timing_sample(Task::stereo).name);
  benchmark::AddCustomContext("timed_flow_pair", timing_sample(Task::flow).name);

  register_speed(methods, threads);
  register_scaling();
  register_depth(methods);
  register_motion(methods);
  register_queues(methods);
  register_files(methods, threads);
  register_accuracy(methods, threads);
  register_hazards(methods, threads);
  for (const Context& context : contexts) register_operators(context);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}

}  // namespace
}  // namespace costvol::bench

int main(int argc, char** argv) {
  try {
    return costvol::bench::run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "costvol-bench: error: " << error.what() << '\n';
    return 1;
  }
}
