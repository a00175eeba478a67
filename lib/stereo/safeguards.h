// The stages around matching that make a tile's result safe to act on, for either back end.
#pragma once

#include "kernels/stereo/bars.h"
#include "kernels/stereo/drift_fit.h"
#include "kernels/stereo/realign.h"
#include "stereo/refinement.h"

namespace costvol::stereo {

template <class Backend>
class Safeguards {
 public:
  Safeguards(const Backend& backend, const Settings& settings, const TileMemory& memory,
             const matching::StageObserver& observer)
      : backend_(backend), settings_(settings), memory_(memory), observer_(observer) {}

  /// Needs both images taken. It adds to the frame's `probes_so_far`, and gives their new number.
  /// `centre` is the frame's, in the tile.
  int probe(Offset centre, int most_rows, int probes_so_far) const {
    reduce(nullptr);
    const ProbeArgs args{reduced_.size,
                         most_rows,
                         {-centre.x, -centre.y},
                         settings_.candidates,
                         {full_.left.grey, full_.right.grey},
                         {reduced_.left.grey, reduced_.right.grey},
                         memory_.frame->probes + probes_so_far};
    take_probes(backend_, args);
    return probes_so_far + args.count();
  }

  void survey(Size frame, int probes) const {
    fit_drift(backend_, {memory_.frame->probes, probes, frame, settings_.candidates.first,
                         settings_.corrects_drift, settings_.requires_evidence, survey_});
    done("survey");
  }

  /// Needs the survey, and both images taken.
  void realign(Offset centre) const {
    realign_images(backend_, {full_.size,
                              centre,
                              survey_,
                              {full_.left.grey, full_.right.grey},
                              full_.right.colour,
                              {borrowed<Grey>(0), borrowed<Grey>(1)},
                              borrowed<Colour>(2)});
    done("realign");
  }

  /// Looks for what the main match cannot see. Needs both images described, and uses none of the
  /// main match's memory, so it may run beside that.
  NearSearch look_out(Side side, bool was_probed_last) const {
    if (!settings_.requires_evidence) return {};
    match_segments(side);
    if (side == Side::left) reduce(was_probed_last ? survey_ : nullptr);
    return search_nearer(side);
  }

  /// Corrects the maps that `found` has been published to.
  void judge(Side side, const Estimate& found, const NearSearch& near, Offset origin,
             const View& disparity, const View& confidence) const {
    if (!settings_.requires_evidence) return;
    const Size size = size_of_image(disparity);
    const Size cells = cells_for(full_.size);
    main_.gather_evidence(side, found.matched);
    classify_cells(backend_, {cells, full_.cells, memory_.standings});
    apply_verdict(backend_, {size, origin, cells, full_.cells, memory_.standings, near,
                             as_float_map(disparity), as_float_map(confidence)});
    done("evidence");
    insert_bars(backend_, {size, origin, seen_from(side, settings_.candidates), sign_of(side),
                           memory_.segments.matches, main_.gradients(side), found.likely,
                           as_float_map(disparity), as_float_map(confidence)});
    done("bars");
  }

 private:
  void match_segments(Side side) const {
    const SegmentMemory& segments = memory_.segments;
    const auto [width, own, other] = main_.gradients(side);
    segment_costs(backend_, {width, seen_from(side, settings_.candidates), own, other,
                             segments.costs, segments.guide.data});
    aggregate_rows(backend_, {segments.costs, segments.guide.every(0), kSegmentPenalties,
                              segments.matches, segments.scratch});
    done("bars");
  }

  NearSearch search_nearer(Side side) const {
    const Settings settings = near_search_settings(settings_, full_.size);
    if (settings.candidates.count == 0) return {};
    const matching::StageObserver nobody;
    const Pipeline pipeline(backend_, settings, reduced_, nobody);
    if (side == Side::left) pipeline.describe();
    pipeline.find_winners(side);
    const Raster<const Disparity> disparity = pipeline.find_disparity(side);
    pipeline.gather_evidence(side, disparity);
    done("near_search");
    return {reduced_.size,
            disparity,
            reduced_.cells,
            sign_of(side),
            static_cast<float>(settings_.candidates.last() + 1),
            static_cast<float>(settings_.reach)};
  }

  void reduce(const Survey* unless_unchanged) const {
    if (reduced_.size.area() == 0) return;
    reduce_images(backend_, {reduced_.size,
                             {full_.left.grey, full_.right.grey},
                             {reduced_.left.grey, reduced_.right.grey},
                             {reduced_.left.colour, reduced_.right.colour},
                             unless_unchanged});
  }

  // The maps are idle until matching starts.
  template <class T>
  Raster<T> borrowed(int map) const {
    return {reinterpret_cast<T*>(full_.maps[map].data), full_.maps[map].stride};
  }

  void done(const char* stage) const {
    if (observer_) observer_(stage);
  }

  const Backend& backend_;
  const Settings& settings_;
  const TileMemory& memory_;
  const matching::StageObserver& observer_;
  Survey* survey_ = &memory_.frame->survey;
  const Workspace& full_ = memory_.full;
  const Workspace& reduced_ = memory_.reduced;
  const Pipeline<Backend> main_{backend_, settings_, full_, observer_};
};

}  // namespace costvol::stereo
