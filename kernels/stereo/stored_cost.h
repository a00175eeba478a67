// Matching costs that come from a volume: turned into bytes once, and then read for both views.
#pragma once

#include <cmath>

#include "kernels/common/slice.h"
#include "kernels/stereo/cost_source.h"
#include "kernels/stereo/disparity.h"

namespace costvol::stereo {

/// The left view's costs. Each image row has a row of bytes for each candidate.
struct CostSheets {
  std::uint8_t* data = nullptr;
  Size size;
  int candidates = 0;

  COSTVOL_HOST_DEVICE std::uint8_t* row(int y, int candidate) const {
    return data + (std::int64_t{y} * candidates + candidate) * size.width;
  }
  CostSheets rows(int first, int count) const {
    return {row(first, 0), {size.width, count}, candidates};
  }
};

struct CostScale {
  float factor = 1;         ///< Negative for a similarity.
  bool has_perfect = true;  ///< If not, each pixel's best value is taken as perfect.
  float perfect = 0;
  int cap = 0;
  int outside = 0;  ///< The cost of a candidate outside the other image.

  /// Of two values. NaN is never better.
  COSTVOL_HOST_DEVICE float better(float best, float value) const {
    return (factor > 0 ? value < best : value > best) ? value : best;
  }
  COSTVOL_HOST_DEVICE float worst() const { return factor > 0 ? HUGE_VALF : -HUGE_VALF; }

  COSTVOL_HOST_DEVICE std::uint8_t cost(float value, float perfect_value) const {
    const float excess = (value - perfect_value) * factor;
    const auto limit = static_cast<float>(cap);
    return static_cast<std::uint8_t>(rintf(excess < limit ? larger(excess, 0.0F) : limit));
  }
};

struct QuantiseCostsArgs {
  Slice values;  ///< A sheet per candidate, of any type.
  Candidates candidates;
  CostScale scale;
  CostSheets costs;

  /// The columns whose `candidate` lies inside the other image.
  COSTVOL_HOST_DEVICE Span columns_inside(int candidate) const {
    const Span image{0, costs.size.width};
    return image.within(image.from(-(candidates.first + candidate)));
  }
};

void quantise_costs(const Cpu& cpu, const QuantiseCostsArgs& args);
void quantise_costs(const Cuda& cuda, const QuantiseCostsArgs& args);

struct StoredCostArgs {
  CostSheets costs;
  Candidates candidates;  ///< Of the view that is matched.
  bool is_right_view;
  int outside;

  /// The left view's row with `candidate`, and the column in it that this view's column 0 has.
  COSTVOL_HOST_DEVICE const std::uint8_t* row(int y, int candidate) const {
    return costs.row(y, is_right_view ? candidates.count - 1 - candidate : candidate);
  }
  COSTVOL_HOST_DEVICE int first_column(int candidate) const {
    return is_right_view ? -(candidates.first + candidate) : 0;
  }

  COSTVOL_HOST_DEVICE std::uint8_t at(int x, int y, int candidate) const {
    if (candidate >= candidates.count) return kWorstCost;
    const int column = first_column(candidate) + x;
    return costs.size.contains(column, y) ? row(y, candidate)[column]
                                          : static_cast<std::uint8_t>(outside);
  }
};

void stored_cost(const StoredCostArgs& args, const StripRow& row);
void stored_cost(const Cuda& cuda, const StoredCostArgs& args, const Volume& volume);

class StoredCost final : public CostSource {
 public:
  explicit StoredCost(const StoredCostArgs& args) : args_(args) {}

  void fill(const StripRow& row) const override { stored_cost(args_, row); }
  void fill([[maybe_unused]] const Cuda& cuda,
            [[maybe_unused]] const Volume& volume) const override {
#if COSTVOL_WITH_CUDA
    stored_cost(cuda, args_, volume);
#endif
  }

 private:
  StoredCostArgs args_;
};

}  // namespace costvol::stereo
