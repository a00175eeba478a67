// The default matching cost: census distance plus a capped gradient difference, blurred over 3x3.
#pragma once

#include <cstdint>

#include "kernels/stereo/cost_source.h"
#include "kernels/stereo/disparity.h"
#include "kernels/stereo/features.h"

namespace costvol::stereo {

inline constexpr int kCensusBitCost = 6;
inline constexpr int kGradientCostCap = 31;
/// The blurred cost is divided by 4, which leaves most of a byte for aggregation.
inline constexpr int kCostShift = 2;
/// For a match outside the other image. It is just below what chance matches cost, so paths do not
/// invent matches near the border and carry them into the image.
inline constexpr int kOutsideCostCap = 14;
static_assert(kCensusBits * kCensusBitCost + kGradientCostCap < 128,
              "the GPU adds two packed costs without a carry");

/// For the blur, both images repeat their borders. It is [1 2 1] along rows, then along
/// columns, each as two averages that round up: average(average(before, after), centre).
struct CensusCostArgs {
  Size size;
  Candidates candidates;
  Features own;
  Features other;
  /// For the CPU: the other image's features, rearranged. See `census_lookup_size`.
  Raster<std::uint8_t> lookup;
};

/// Each image row has a lookup row for each nibble of the census, and one for the gradient.
inline constexpr int kLookupRows = kCensusBits / 4 + 1;

inline Size census_lookup_size(Size image, int candidates) {
  // The last vector of a row may be written past its end.
  return {image.width + 2 + max_volume_pitch(candidates) + kMaxLanes, kLookupRows * image.height};
}

void build_census_lookup(const Cpu& cpu, const CensusCostArgs& args);
void census_cost(const CensusCostArgs& args, const StripRow& row);
void census_cost(const Cuda& cuda, const CensusCostArgs& args, const Volume& volume);

class CensusCost final : public CostSource {
 public:
  CensusCost(const Cpu& cpu, const CensusCostArgs& args) : args_(args) {
    build_census_lookup(cpu, args);
  }
  CensusCost(const Cuda& /*cuda*/, const CensusCostArgs& args) : args_(args) {}

  void fill(const StripRow& row) const override { census_cost(args_, row); }
  void fill([[maybe_unused]] const Cuda& cuda,
            [[maybe_unused]] const Volume& volume) const override {
#if COSTVOL_WITH_CUDA
    census_cost(cuda, args_, volume);
#endif
  }
  bool suits_narrow_strips() const override { return true; }

 private:
  CensusCostArgs args_;
};

}  // namespace costvol::stereo
