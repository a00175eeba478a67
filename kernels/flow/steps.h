// The steps of optical flow in which each pixel or cell is computed on its own.
//
// Each is written once, in a `-inl.h` file, for lanes: a Highway vector on the CPU, and one thread
// on the GPU. They use only exactly rounded operations, in a fixed order and never fused, so every
// back end gives the same bits.
#pragma once

#include <variant>

#include "kernels/common/census.h"
#include "kernels/flow/clues.h"
#include "kernels/flow/models.h"
#include "kernels/flow/output.h"
#include "kernels/flow/pyramid.h"
#include "kernels/flow/search.h"
#include "kernels/flow/seeds.h"
#include "kernels/flow/stripes.h"
#include "kernels/flow/variational.h"

namespace costvol::flow {

using FlowStep =
    std::variant<SplitColumns, WarpGrey, BlurGrey, HalveGrey, FindFeatures, SampleHint,
                 BothWays<InheritSeeds>, ExpandFeatures, ScanVolume, BothWays<AdoptFinds>,
                 BothWays<ImproveSeeds>, BothWays<RefineSeeds>, BothWays<CrossCheck>, MergeMatches,
                 SumSlopes, FindGrain, MeasureRims, PinStripes, AverageColours, FitModels,
                 AssignModels, ExchangeModels, Densify, WeighLinks, Linearise, GiveClues,
                 TakeRefined, WriteFlow, WriteConfidence, WriteChance, WriteOcclusion>;

/// The columns and rows of a step's work.
template <class Step>
Size extent_of(const Step& step) {
  return step.size;
}
template <class Step>
Size extent_of(const BothWays<Step>& step) {
  return {step.forward.size.width, 2 * step.forward.size.height};
}

void run(const Cpu& cpu, const FlowStep& step);
void run(const Cuda& cuda, const FlowStep& step);

/// Three steps in a row, which a GPU takes in one kernel. `source` must not read what they write.
struct DescribeLevel {
  using Source = std::variant<SplitColumns, WarpGrey, HalveGrey>;

  Source source;
  BlurGrey blur;
  FindFeatures features;
};

inline void describe_level(const Cpu& cpu, const DescribeLevel& level) {
  std::visit([&](const auto& step) { run(cpu, step); }, level.source);
  run(cpu, level.blur);
  run(cpu, level.features);
}
void describe_level(const Cuda& cuda, const DescribeLevel& level);

}  // namespace costvol::flow
