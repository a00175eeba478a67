// The refiner's stages, for either task and back end.
#pragma once

#include <algorithm>

#include "kernels/network/steps.h"
#include "network/workspace.h"

namespace costvol::network {

/// A matcher describes both images, fills in the other clues, and calls `refine`.
template <Task kTask, class Backend>
class Refiner {
 public:
  Refiner(const Backend& backend, const Workspace& memory) : backend_(backend), memory_(memory) {}

  void describe(Raster<const Grey> grey, Raster<const Colour> colour, const Sheets& image) const {
    const Raster<std::int32_t> blurred = memory_.result(0);
    run(backend_, Blur{image.size, grey, blurred});
    run(backend_, Describe{image.size, grey, blurred, colour, image});
  }

  void refine(std::span<const Layer> layers) const {
    const Layer* next = layers.data();
    for (int stage = 0; stage < std::ssize(kStageShifts); ++stage) {
      const LevelMemory& level = memory_.levels[kStageShifts[stage]];
      propose(stage);
      const Sheets inherited =
          stage == 0 ? Sheets{} : memory_.levels[kStageShifts[stage - 1]].hidden;
      if (kStageShifts[stage] < kQuarterShift) {
        run_block(weighing(stage, inherited), level.mixed, level.hidden, next);
      } else {
        encode(backend_, weighing(stage, inherited), *next++, memory_.context[0].hidden);
        add_context(level, next);
      }
      decode(backend_, level.hidden, *next++, choice(stage, {}));
    }
  }

  // Training runs these three, with its own layers between them.

  void propose(int stage) const {
    const int shift = kStageShifts[stage];
    const LevelMemory& level = memory_.levels[shift];
    const Size cells = level.hidden.size;
    if (shift > 0 && (stage == 0 || kStageShifts[stage - 1] != shift)) {
      run(backend_,
          Subsample{
              cells, {memory_.clues.first, memory_.clues.second}, {level.first, level.second}});
    }
    const Field& field = current(stage);
    if (field.shift == kQuarterShift)
      run(backend_, FindSlopes{field.sheets.size, field, memory_.slopes});
    if (shift == kQuarterShift) {
      Reach reach{cells, field, memory_.slopes, {}};
      std::ranges::copy(memory_.reached, reach.found);
      run(backend_, reach);
    }
  }

  Supplier weighing(int stage, const Sheets& inherited) const {
    return with_candidates(stage, [&]<int kShift>(const Candidates<kComponents, kShift>& all) {
      return Supplier(Weigh<kComponents, kShift>{all, memory_.clues, inherited});
    });
  }

  Consumer choice(int stage, const Sheets& listed) const {
    return with_candidates(stage, [&]<int kShift>(const Candidates<kComponents, kShift>& all) {
      return Consumer(Choose<kComponents, kShift>{all, memory_.clues.own, chosen(stage), listed});
    });
  }

  const Field& chosen(int stage) const {
    return stage == 0 ? memory_.draft : memory_.levels[kStageShifts[stage]].chosen;
  }

 private:
  static constexpr int kComponents = components_of(kTask);

  const Field& current(int stage) const {
    return stage == 0 ? memory_.levels[kQuarterShift].first : chosen(stage - 1);
  }

  template <int kShift>
  Candidates<kComponents, kShift> candidates(int stage) const {
    const LevelMemory& level = memory_.levels[kShift];
    Candidates<kComponents, kShift> all{{current(stage), level.first, level.second},
                                        memory_.slopes};
    std::ranges::copy(memory_.reached, all.sources + kReached);
    return all;
  }

  template <class Work>
  auto with_candidates(int stage, const Work& work) const {
    if (kStageShifts[stage] == 0) return work(candidates<0>(stage));
    if (kStageShifts[stage] == 1) return work(candidates<1>(stage));
    return work(candidates<2>(stage));
  }

  void run_block(const Supplier& supplier, const Sheets& mixed, const Sheets& hidden,
                 const Layer*& next) const {
    encode(backend_, supplier, *next++, mixed);
    convolve(backend_, *next++, mixed, hidden);
  }

  // Down the halvings and up again, so that a cell hears from over 200 pixels around.
  void add_context(const LevelMemory& quarter, const Layer*& next) const {
    const auto& context = memory_.context;
    for (int level = 1; level <= kContextLevels; ++level)
      run_block(Halve{context[level - 1].hidden}, context[level].mixed, context[level].hidden,
                next);
    for (int level = kContextLevels - 1; level >= 0; --level) {
      run_block(Merge{context[level].hidden, context[level + 1].hidden}, context[level].mixed,
                level > 0 ? context[level].hidden : quarter.hidden, next);
    }
  }

  const Backend& backend_;
  const Workspace& memory_;
};

}  // namespace costvol::network
