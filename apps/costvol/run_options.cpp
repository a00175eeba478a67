#include "run_options.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <vector>

#include "costvol/error.h"

namespace costvol::cli {
namespace {

std::optional<int> cuda_index(const std::string& device) {
  if (device == "cuda") return 0;
  if (!device.starts_with("cuda:")) return std::nullopt;
  int index = -1;
  const bool is_number = parse_number(device.substr(device.find(':') + 1), index);
  return is_number && index >= 0 ? std::optional(index) : std::nullopt;
}

}  // namespace

void DeviceOptions::add_to(Command& command) {
  command.option("--device", "DEVICE", device, "auto (a GPU if there is one), cpu, cuda or cuda:N",
                 [this](const std::string& text) {
                   device = text;
                   const bool is_known = text == "auto" || text == "cpu" || cuda_index(text);
                   return is_known ? "" : text + " is not auto, cpu, cuda or cuda:N";
                 });
  command.whole_number("--threads", threads, 0, Context::kMaxThreads,
                       "CPU threads; 0 means one per core");
}

Context DeviceOptions::make_context() const {
  const std::optional<int> index = cuda_index(device);
  if (!index) return device == "cpu" ? Context::cpu(threads) : Context::automatic(threads);
  try {
    return Context::cuda(*index, nullptr, threads);
  } catch (const DeviceError& error) {
    throw DeviceError("--device " + device + ": " + error.what());
  }
}

void RunOptions::add_to(Command& command) {
  DeviceOptions::add_to(command);
  command.whole_number("--repeat", repeat, 1, 1'000'000,
                       "Compute this many times and report the median time");
  command.flag("--json", json, kJsonHelp);
}

double RunOptions::median_milliseconds(const Context& context,
                                       const std::function<void()>& work) const {
  std::vector<double> times(repeat);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    context.synchronize();
    time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return (times[(repeat - 1) / 2] + times[repeat / 2]) / 2;
}

}  // namespace costvol::cli
