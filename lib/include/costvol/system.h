// What this build is, and what it finds on this machine.
#pragma once

#include <cstdint>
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
};

struct GpuSurvey {
  std::vector<GpuInfo> gpus;
  std::string why_none;  ///< Set when `gpus` is empty.
};

GpuSurvey find_gpus();

}  // namespace costvol
#pragma GCC visibility pop
