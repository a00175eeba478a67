// The stages of stereo matching, for one tile and either back end.
#pragma once

#include <utility>

#include "kernels/common/mosaic.h"
#include "kernels/common/strided_copy.h"
#include "kernels/stereo/border.h"
#include "kernels/stereo/census_cost.h"
#include "kernels/stereo/evidence.h"
#include "kernels/stereo/expand.h"
#include "kernels/stereo/median.h"
#include "kernels/stereo/publish.h"
#include "kernels/stereo/refine.h"
#include "kernels/stereo/select.h"
#include "kernels/stereo/smooth.h"
#include "kernels/stereo/speckle.h"
#include "matching/working_memory.h"
#include "stereo/cost_builder.h"
#include "stereo/settings.h"
#include "stereo/workspace.h"

namespace costvol::stereo {

enum class Side { left, right };

inline int sign_of(Side side) { return side == Side::left ? 1 : -1; }
inline Candidates seen_from(Side side, Candidates candidates) {
  return side == Side::left ? candidates : candidates.reversed();
}

/// The right view is matched like the left, with the images exchanged and the range negated.
/// Where only the even rows are matched, it goes to full height before the sub-pixel stage.
template <class Backend>
class Pipeline {
 public:
  Pipeline(const Backend& backend, const Settings& settings, const Workspace& memory,
           const matching::StageObserver& observer)
      : backend_(backend), settings_(settings), memory_(memory), observer_(observer) {}

  void take_image(Side side, const ConstView& image, WhiteLevel white,
                  std::optional<BayerPattern> bayer) const {
    const ViewRasters& own = view(side).own;
    convert_image(backend_, {as_source_image(image), white, own.grey, own.colour}, bayer);
    done("features");
  }

  void describe() const {
    for (const ViewRasters* own : {&memory_.left, &memory_.right})
      stereo::describe(backend_, {size_, settings_.stages.row_step, own->grey, own->features});
    done("features");
  }

  /// In place of both: an image with no edges, which neither guides nor refines.
  void describe_blank(Side side, Device device) const {
    const ViewRasters& own = view(side).own;
    const auto clear = [&](auto raster) {
      const auto bytes =
          static_cast<std::int64_t>(raster.stride * size_.height * sizeof *raster.data);
      fill_with_zeros(backend_,
                      View(reinterpret_cast<std::uint8_t*>(raster.data), {bytes}, device));
    };
    clear(own.colour);
    clear(own.features.gradient);
    done("features");
  }

  /// For the costs other than census. Needs both images described.
  void build_costs() const {
    stereo::build_costs(backend_, settings_, memory_);
    done("cost_volume");
  }

  /// `volume` has this tile's pixels, and the disparities from `first_disparity` on.
  void take_costs(const ConstView& volume, int first_disparity) const {
    Slice values = as_slice(volume).from(0, settings_.candidates.first - first_disparity, 0, 0);
    values.row_stride *= settings_.stages.row_step;
    quantise_costs(backend_, {values, settings_.candidates, settings_.cost_scale, memory_.costs});
    done("cost_volume");
  }

  /// Needs both images described, and any costs other than census.
  void find_winners(Side side) const {
    find_winners(side, settings_.penalties, view(side).own.matches);
  }

  void find_winners(Side side, const PathPenalties& penalties, const Matches& matches) const {
    sum_columns(side, penalties.columns);
    sum_rows(side, penalties.rows, matches);
  }

  void sum_columns(Side side, const Penalties& penalties) const {
    const auto [own, other, candidates, sign] = view(side);
    const Penalties downward = sign > 0 ? penalties : penalties.reversed();
    const auto aggregate_columns = [&](const CostSource& cost) {
      stereo::aggregate_columns(backend_,
                                {&cost, guide(side), downward, memory_.volume, memory_.scratch});
    };
    if (settings_.is_census()) {
      aggregate_columns(
          CensusCost(backend_, {matched_size_, candidates, matched_rows(own.features),
                                matched_rows(other.features), memory_.census_lookup}));
    } else {
      aggregate_columns(
          StoredCost({memory_.costs, candidates, sign < 0, settings_.cost_scale.outside}));
    }
    done("cost_and_columns");
  }

  void sum_rows(Side side, const Penalties& penalties, const Matches& matches) const {
    aggregate_rows(backend_, {memory_.volume, guide(side), penalties, matches, memory_.scratch});
    done("rows_and_winners");
  }

  /// Needs this side's winners and, if both views are matched, the other side's.
  Raster<const Disparity> find_disparity(Side side) const {
    const auto [own, other, candidates, sign] = view(side);
    auto [disparity, spare, second_spare] = memory_.maps;

    auto other_winners = other.matches.winners;
    if (!settings_.stages.matches_both_views) {
      other_winners = memory_.projected_winners;
      project_winners(backend_, {matched_size_, candidates, own.matches.winners, other_winners});
    }
    select_disparity(backend_,
                     {matched_size_, candidates, own.matches, other_winners,
                      settings_.stages.matches_both_views ? 0 : sign, settings_.uniqueness_percent,
                      settings_.left_right_tolerance, disparity, second_spare});
    done("checks");

    if (settings_.speckle_size > 1) {
      remove_speckles(backend_, {matched_size_, settings_.speckle_size * kPixelWeight,
                                 settings_.speckle_step, disparity, spare, second_spare});
    }
    if (settings_.stages.polishes) extend_to_border(backend_, {matched_size_, disparity});
    done("speckles");

    if (settings_.stages.row_step == 2) {
      expand_rows(backend_, {size_, own.colour, disparity, spare});
      std::swap(disparity, spare);
      done("expand");
    }

    if (!settings_.stages.polishes) return disparity;

    refine_subpixel(backend_, {size_, candidates, own.features.gradient, other.features.gradient,
                               disparity, spare});
    done("subpixel");

    if (settings_.stages.filters_along_edges) {
      const auto slopes = second_spare;
      fit_planes(backend_, {size_, disparity, slopes});
      done("planes");
      weighted_median(
          backend_, {size_, candidates, sign, other_winners, own.colour, slopes, disparity, spare});
      std::swap(disparity, spare);
      done("median");
    }

    smooth(backend_, {size_, disparity, spare});
    done("smooth");
    return disparity;
  }

  void gather_evidence(Side side, Raster<const Disparity> disparity) const {
    const auto [own, other, candidates, sign] = view(side);
    stereo::gather_evidence(backend_, {size_, std::min(kLongestPeriod, candidates.count - 1),
                                       settings_.stages.polishes ? kWitnessRows : 0,
                                       gradients(side), own.colour, disparity, memory_.cells});
  }

  GradientPair gradients(Side side) const {
    return {size_.width, view(side).own.features.gradient, view(side).other.features.gradient};
  }

  /// The maps receive the part of the tile that starts at `origin`. Without `chances`, the
  /// confidence is the winners'.
  void publish(Side side, Raster<const Disparity> disparity, Raster<const float> chances,
               Offset origin, const View& disparity_map, const View& confidence_map) const {
    const auto [own, other, candidates, sign] = view(side);
    stereo::publish(backend_, {size_of_image(disparity_map), origin, candidates, sign, disparity,
                               own.matches, settings_.stages.row_step, matched_size_.height,
                               as_float_map(disparity_map), as_float_map(confidence_map), chances});
    done("output");
  }

  struct Roles {
    const ViewRasters& own;
    const ViewRasters& other;
    Candidates candidates;
    int sign;
  };

  Roles view(Side side) const {
    if (side == Side::left) return {memory_.left, memory_.right, settings_.candidates, 1};
    return {memory_.right, memory_.left, settings_.candidates.reversed(), -1};
  }

 private:
  Raster<const Colour> guide(Side side) const {
    return view(side).own.colour.every(settings_.stages.row_step);
  }

  Features matched_rows(const Features& features) const {
    return {features.census, features.gradient.every(settings_.stages.row_step)};
  }

  void done(const char* stage) const {
    if (observer_) observer_(stage);
  }

  const Backend& backend_;
  const Settings& settings_;
  const Workspace& memory_;
  const matching::StageObserver& observer_;
  Size size_ = memory_.size;
  Size matched_size_ = memory_.volume.size;
};

}  // namespace costvol::stereo
