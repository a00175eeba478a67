// Times the command from PNG files to PNG files, start-up included, in turns with a loop of
// OpenCV's calls in this process, which pays for no start-up. The counters are medians.
#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "benchmarks.h"
#include "costvol/message.h"
#include "costvol/names.h"
#include "inputs.h"
#include "peer.h"
#include "timer.h"

namespace costvol::bench {
namespace {

namespace fs = std::filesystem;

fs::path command_path() { return fs::read_symlink("/proc/self/exe").replace_filename("costvol"); }

void run_command(std::vector<std::string> words) {
  words.insert(words.begin(), command_path());
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t quietly;
  posix_spawn_file_actions_init(&quietly);
  posix_spawn_file_actions_addopen(&quietly, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&quietly, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  int status = posix_spawn(&child, pointers[0], &quietly, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&quietly);
  if (status == 0) waitpid(child, &status, 0);
  if (status != 0) fail(words[0], " ", words[1], " has failed");
}

// Links to the first suite's own files, over and over, as their packing decides how quickly they
// are read.
class Recording {
 public:
  explicit Recording(int count) {
    const std::vector<DatasetPair> pairs = find_suites(Task::stereo).at(0).datasets[0].pairs();
    for (const char* side : {"left", "right", "out"}) fs::create_directories(folder / side);
    for (int i = 0; i < count; ++i) {
      const std::string name = concat(i, ".png");
      frames.push_back({folder / "left" / name, folder / "right" / name, folder / "out" / name});
      fs::create_symlink(fs::absolute(pairs[i % pairs.size()].first), frames.back().left);
      fs::create_symlink(fs::absolute(pairs[i % pairs.size()].second), frames.back().right);
    }
  }
  ~Recording() {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  const fs::path folder = fs::temp_directory_path() / concat("costvol-bench-", getpid());
  std::vector<FramePaths> frames;
};

void time_files(benchmark::State& state, const Method& method, int count, bool draws, int threads) {
  constexpr DisparityRange kRange{0, 127};
  const Recording recording(count);
  const fs::path& folder = recording.folder;
  const FramePaths given =
      count == 1 ? recording.frames[0]
                 : FramePaths{folder / "left", folder / "right", folder / "out/{}.png"};
  std::vector<std::string> words = {"disparity",
                                    given.left,
                                    given.right,
                                    "--output=" + given.output.string(),
                                    concat("--preset=", name_of(method.preset)),
                                    concat("--max-disparity=", kRange.max),
                                    "--device=" + to_string(method.context.device())};
  if (!method.context.device().is_cuda()) words.push_back(concat("--threads=", threads));
  if (draws) words.push_back(concat("--picture=", folder.string(), "/picture{}.png"));
  const std::function<void()> peer = make_sgbm_file_loop(recording.frames, kRange, threads);

  const std::unique_ptr<Timer> timer = make_timer(Context::cpu(1));
  std::vector<double> own_times;
  std::vector<double> peer_times;
  for ([[maybe_unused]] const auto iteration : state) {
    own_times.push_back(timer->seconds_for([&] { run_command(words); }));
    if (peer) peer_times.push_back(timer->seconds_for(peer));
    state.SetIterationTime(own_times.back());
  }
  state.counters["median_ms"] = 1e3 * median(own_times);
  if (!peer) return;
  state.counters["sgbm_loop_ms"] = 1e3 * median(peer_times);
  state.counters["speedup"] = median(peer_times) / median(own_times);
}

void time_version(benchmark::State& state) {
  const std::unique_ptr<Timer> timer = make_timer(Context::cpu(1));
  std::vector<double> times;
  for ([[maybe_unused]] const auto iteration : state)
    times.push_back(timer->seconds_for([] { run_command({"--version"}); }));
  state.counters["median_ms"] = 1e3 * median(times);
}

}  // namespace

void register_files(const std::vector<Method>& methods, int threads) {
  if (!fs::exists(command_path())) return;
  benchmark::RegisterBenchmark("files/version", time_version)
      ->Iterations(21)
      ->Unit(benchmark::kMillisecond);
  for (const Method& method : methods) {
    if (method.cost != MatchingCost::census) continue;
    for (const bool draws : {false, true}) {
      for (const auto& [count, iterations] : {std::pair{1, 21}, {40, 3}}) {
        const std::string name =
            concat("files/", method.name, draws ? "/map_and_picture/" : "/map/", count);
        benchmark::RegisterBenchmark(name.c_str(), time_files, method, count, draws, threads)
            ->UseManualTime()
            ->Iterations(iterations)
            ->Unit(benchmark::kMillisecond);
      }
    }
  }
}

}  // namespace costvol::bench
