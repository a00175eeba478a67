// The refiner's part in a stereo tile, for either back end.
#pragma once

#include "kernels/stereo/clues.h"
#include "network/refiner.h"
#include "stereo/pipeline.h"

namespace costvol::stereo {

/// A view's result, before the safeguards.
struct Estimate {
  Raster<const Disparity> matched;  ///< By the rules alone.
  Raster<const Disparity> likely;
  Raster<const Disparity> dense;  ///< With the refiner, this has no holes.
  Raster<const float> chances;    ///< With the refiner.

  static Estimate unrefined(Raster<const Disparity> found) { return {found, found, found, {}}; }
};

template <class Backend>
class Refinement {
 public:
  Refinement(const Backend& backend, const Settings& settings, const Workspace& memory,
             const matching::StageObserver& observer)
      : backend_(backend), settings_(settings), memory_(memory), observer_(observer) {}

  /// Matches the other view roughly, and tells the refiner of that and of `found`.
  const network::Clues& gather_clues(Side side, Raster<const Disparity> found) const {
    const Side other_side = side == Side::left ? Side::right : Side::left;
    const Pipeline pipeline(backend_, settings_, memory_, observer_);
    const auto [own, other, candidates, sign] = pipeline.view(side);
    const Raster<const Winner> rough = memory_.rough_matches.winners;
    pipeline.find_winners(other_side, settings_.rough_penalties, memory_.rough_matches);
    project_winners(backend_, {memory_.volume.size, pipeline.view(other_side).candidates, rough,
                               memory_.projected_winners});

    const network::Clues& clues = network_.clues;
    const auto opinion = [](const network::Field& field) {
      return Opinion{field.sheets[network::Field::kTag],
                     field.sheets[network::Field::kFirstComponent]};
    };
    run(backend_, GiveClues{size_, candidates, sign, own.colour, found, own.matches, rough,
                            memory_.projected_winners, opinion(clues.first), opinion(clues.second),
                            clues.way_back[0]});
    refiner_.describe(own.grey, own.colour, clues.own);
    refiner_.describe(other.grey, other.colour, clues.other);
    mirror_if_right(side, clues.all);
    if (observer_) observer_("clues");
    return clues;
  }

  Estimate refine(Side side, Raster<const Disparity> found,
                  std::span<const network::Layer> layers) const {
    gather_clues(side, found);
    refiner_.refine(layers);
    mirror_if_right(side, network_.levels[0].chosen.sheets);
    const Raster<Disparity> likely = memory_.maps[2];
    run(backend_, TakeRefined{size_, seen_from(side, settings_.candidates), sign_of(side),
                              network_.result(0), network_.chances(), likely});
    if (observer_) observer_("refiner");
    return {found, likely, network_.result(0), network_.chances()};
  }

 private:
  void mirror_if_right(Side side, const network::Sheets& sheets) const {
    if (side == Side::right) network::run(backend_, network::Mirror{size_, sheets});
  }

  const Backend& backend_;
  const Settings& settings_;
  const Workspace& memory_;
  const matching::StageObserver& observer_;
  Size size_ = memory_.size;
  network::Workspace network_ =
      network::Workspace::at(memory_.volume.data, size_, network::Task::stereo);
  network::Refiner<network::Task::stereo, Backend> refiner_{backend_, network_};
};

}  // namespace costvol::stereo
