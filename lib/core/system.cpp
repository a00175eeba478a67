#include "costvol/system.h"

#include <hwy/targets.h>

#include "core/gpu.h"

namespace costvol {

std::string version() { return COSTVOL_VERSION; }

std::string cpu_target() {
  constexpr std::int64_t kBuilt = HWY_TARGETS;
  const std::int64_t usable = HWY_SUPPORTED_TARGETS & kBuilt;
  return hwy::TargetName(usable & -usable);  // Better targets have lower bits.
}

bool built_with_cuda() { return COSTVOL_WITH_CUDA != 0; }

GpuSurvey find_gpus() { return gpu::survey(gpu::Search::all); }

GpuChoice choose_gpu() {
  const GpuSurvey survey = gpu::survey(gpu::Search::until_usable);
  const bool has_usable = !survey.gpus.empty() && survey.gpus.back().why_unusable.empty();
  return {has_usable ? std::optional(survey.gpus.back().index) : std::nullopt, survey.problems};
}

}  // namespace costvol
