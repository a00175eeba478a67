// The stages of stereo matching, for one tile and either back end.
#pragma once

#include <functional>
#include <utility>

#include "costvol/stereo.h"
#include "kernels/border.h"
#include "kernels/census_cost.h"
#include "kernels/median.h"
#include "kernels/publish.h"
#include "kernels/refine.h"
#include "kernels/select.h"
#include "kernels/smooth.h"
#include "kernels/speckle.h"
#include "stereo/settings.h"
#include "stereo/workspace.h"

namespace costvol::stereo {

enum class Side { left, right };

using StageObserver = std::function<void(const char*)>;

/// The right view is matched like the left, with the images exchanged and the range negated.
template <class Backend>
class Pipeline {
 public:
  Pipeline(const Backend& backend, const Settings& settings, const Workspace& memory,
           const StageObserver& observer)
      : backend_(backend),
        settings_(settings),
        memory_(memory),
        size_(memory.size),
        observer_(observer) {}

  void describe(Side side, const ConstView& image, kernels::WhiteLevel white) const {
    const ViewPlanes& own = view(side).own;
    kernels::convert_image(backend_,
                           {kernels::as_source_image(image), white, memory_.grey, own.colour});
    kernels::describe(backend_, {size_, memory_.grey, own.features});
    done("features");
  }

  /// Needs both images described.
  void find_winners(Side side) const {
    const auto [own, other, candidates, sign] = view(side);
    const kernels::CensusCost cost(
        backend_, {size_, candidates, own.features, other.features, memory_.census_lookup});
    const kernels::Penalties downward = settings_.column_penalties;
    kernels::aggregate_columns(
        backend_, {&cost, own.colour, sign > 0 ? downward : downward.reversed(), memory_.volume,
                   memory_.scratch});
    done("cost_and_columns");
    kernels::aggregate_rows(backend_, {memory_.volume, own.colour, settings_.row_penalties,
                                       own.matches, memory_.scratch});
    done("rows_and_winners");
  }

  /// Needs this side's winners and, for the accurate preset, the other side's. The maps receive
  /// the part of the tile that starts at `origin`.
  void find_disparity(Side side, kernels::Offset origin, const View& disparity_map,
                      const View& confidence_map) const {
    const auto [own, other, candidates, sign] = view(side);
    auto [disparity, spare, second_spare] = memory_.maps;

    auto other_winners = other.matches.winners;
    if (!settings_.is_accurate) {
      other_winners = memory_.projected_winners;
      kernels::project_winners(backend_, {size_, candidates, own.matches.winners, other_winners});
    }
    kernels::select_disparity(
        backend_, {size_, candidates, own.matches, other_winners, settings_.uniqueness_percent,
                   settings_.left_right_tolerance, disparity});
    done("checks");

    if (settings_.speckle_size > 1) {
      kernels::remove_speckles(backend_,
                               {size_, settings_.speckle_size, disparity, spare, second_spare});
    }
    kernels::extend_to_border(backend_, {size_, disparity});
    done("speckles");

    kernels::refine_subpixel(backend_, {size_, candidates, own.features.gradient,
                                        other.features.gradient, disparity, spare});
    done("subpixel");

    if (settings_.is_accurate) {
      const auto slopes = second_spare;
      kernels::fit_planes(backend_, {size_, disparity, slopes});
      done("planes");
      kernels::weighted_median(
          backend_, {size_, candidates, sign, other_winners, own.colour, slopes, disparity, spare});
      std::swap(disparity, spare);
      done("median");
    }

    kernels::smooth(backend_, {size_, disparity, spare});
    done("smooth");

    kernels::publish(backend_, {kernels::size_of_image(disparity_map), origin, candidates, sign,
                                disparity, own.matches, kernels::as_float_map(disparity_map),
                                kernels::as_float_map(confidence_map)});
    done("output");
  }

 private:
  struct Roles {
    const ViewPlanes& own;
    const ViewPlanes& other;
    kernels::Candidates candidates;
    int sign;
  };

  Roles view(Side side) const {
    if (side == Side::left) return {memory_.left, memory_.right, settings_.candidates, 1};
    return {memory_.right, memory_.left, settings_.candidates.reversed(), -1};
  }

  void done(const char* stage) const {
    if (observer_) observer_(stage);
  }

  const Backend& backend_;
  const Settings& settings_;
  const Workspace& memory_;
  kernels::Size size_;
  const StageObserver& observer_;
};

}  // namespace costvol::stereo
