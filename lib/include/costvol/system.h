// What this build is, and what it finds on this machine.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace costvol {

/// "major.minor.patch".
std::string version();

/// The instruction set that the CPU kernels use here, by Highway's name: AVX3 is AVX-512.
std::string cpu_target();

/// Whether this build has the CUDA back end, be there a GPU or not.
bool built_with_cuda();

struct GpuInfo {
  int index = 0;
  std::string name;
  int compute_capability = 0;  ///< 90 means 9.0.
  std::int64_t memory_bytes = 0;
  std::string why_unusable{};  ///< Empty if this build can run on it now.
};

struct GpuSurvey {
  std::vector<GpuInfo> gpus;
  std::string why_none;  ///< Set when `gpus` is empty.
  /// A line for each GPU that cannot be used, or one for a driver that hides them all. A machine
  /// without a GPU has none, nor has a build without CUDA.
  std::vector<std::string> problems{};
};

/// It tries each GPU, which starts CUDA there.
GpuSurvey find_gpus();

struct GpuChoice {
  std::optional<int> index;           ///< Of the first usable GPU.
  std::vector<std::string> problems;  ///< As above, for the GPUs that were passed over.
};

/// What Context::automatic picks, for a program that tells its user why. Later GPUs are not
/// touched.
GpuChoice choose_gpu();

}  // namespace costvol
#pragma GCC visibility pop
