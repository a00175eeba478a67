// The stages of optical flow, for either back end.
#pragma once

#include <utility>

#include "flow/volume_search.h"
#include "flow/workspace.h"
#include "kernels/common/mosaic.h"
#include "kernels/flow/steps.h"
#include "matching/working_memory.h"
#include "network/refiner.h"

namespace costvol::flow {

template <class Backend>
class Pipeline {
 public:
  Pipeline(const Backend& backend, const Settings& settings, const Workspace& memory,
           const matching::StageObserver& observer)
      : backend_(backend), settings_(settings), memory_(memory), observer_(observer) {}

  /// This comes first, as the first image's colours may take the place of its own.
  void take_second(const ConstView& image, WhiteLevel white) const {
    convert(image, white, memory_.plain_second, memory_.second_colour);
    describe(SplitColumns{size_, memory_.plain_second, memory_.grey[0]}, memory_.blurred[0],
             memory_.second_features, coarsest_);
  }

  void take_first(const ConstView& image, WhiteLevel white) const {
    convert(image, white, memory_.plain_first, memory_.colour);
    run(AverageColours{cells_, size_, memory_.colour, memory_.cell_colours});
    describe(SplitColumns{size_, memory_.plain_first, memory_.first}, memory_.first_blurred,
             memory_.first_features, coarsest_);
    done("features");
  }

  void take_hint(const ConstView& flow) {
    run(SampleHint{cells_, size_, FlowView::of(flow), memory_.hint});
    hint_size_ = cells_;
  }

  void find_flow() const {
    match({memory_.second_features, coarsest_, false}, memory_.matches);
    interpolate();
    if (settings_.pinnings > 0) find_grain();
    for (int i = 0; i < settings_.rematches; ++i) {
      describe(warp_of_second(), memory_.blurred[0], memory_.warped_features, kQuarterLevel);
      done("features");
      match({memory_.warped_features, kQuarterLevel, true}, memory_.residuals);
      run(MergeMatches{cells_, memory_.residuals[0], memory_.flow, memory_.matches[0]});
      if (i >= settings_.rematches - settings_.pinnings) pin_stripes();
      interpolate();
    }
    for (int i = 0; i < settings_.warps; ++i) polish();
  }

  network::Clues gather_clues() const {
    const network::Workspace memory = refiner_memory();
    const auto vector_at = [](const network::Sheets& sheets, int first) {
      return FixedFlow{sheets[first], sheets[first + 1]};
    };
    const auto opinion = [&](const network::Field& field) {
      return Opinion{field.sheets[network::Field::kTag],
                     vector_at(field.sheets, network::Field::kFirstComponent)};
    };
    const network::Clues& clues = memory.clues;
    run(GiveClues{size_, cells_, memory_.colour, memory_.flow, memory_.routes, memory_.matches[0],
                  memory_.matches[1], opinion(clues.first), opinion(clues.second),
                  vector_at(clues.way_back, 0)});
    const Refiner refiner(backend_, memory);
    refiner.describe(memory_.plain_first, memory_.colour, clues.own);
    refiner.describe(memory_.plain_second, memory_.second_colour, clues.other);
    done("clues");
    return clues;
  }

  void refine(std::span<const network::Layer> layers) const {
    const network::Workspace memory = refiner_memory();
    gather_clues();
    Refiner(backend_, memory).refine(layers);
    run(TakeRefined{size_, {memory.result(0), memory.result(1)}, memory_.flow});
    done("refiner");
  }

  /// The views are on the back end's device.
  void write(const FlowOutputs& outputs) const {
    run(WriteFlow{size_, memory_.flow, FlowView::of(outputs.flow)});
    if (outputs.confidence && settings_.has_refiner) {
      run(WriteChance{size_, refiner_memory().chances(), as_float_map(outputs.confidence)});
    } else if (outputs.confidence) {
      run(WriteConfidence{size_, cells_, finest_pair_, memory_.routes, memory_.flow,
                          as_float_map(outputs.confidence)});
    }
    if (const View& mask = outputs.occlusion) {
      run(WriteOcclusion{size_, cells_, memory_.matches[0], memory_.matches[1], memory_.flow,
                         static_cast<std::uint8_t*>(mask.data()), mask.strides()[0],
                         mask.strides()[1]});
    }
    done("output");
  }

 private:
  using Refiner = network::Refiner<network::Task::flow, Backend>;

  /// What the first image is matched against.
  struct Target {
    const FeaturePyramid& features;
    int coarsest;
    bool is_warped;  ///< Then the flow that is left is small, and needs no search or hint.
  };

  void convert(const ConstView& image, WhiteLevel white, Raster<Grey> plain,
               Raster<Colour> colour) const {
    convert_image(backend_, {as_source_image(image), white, plain, colour}, settings_.bayer);
  }

  template <class Source>
  void describe(const Source& finest, GreyImage blurred, const FeaturePyramid& features,
                int coarsest) const {
    const auto describe_from = [&](const auto& source, int level) {
      describe_level(backend_, {source,
                                {source.size, source.to, blurred},
                                {features[level].size, settings_.cost, blurred, features[level]}});
    };
    describe_from(finest, 0);
    for (int level = 1; level <= coarsest; ++level) {
      const GreyImage& grey = memory_.grey[level];
      describe_from(HalveGrey{grey.size, std::exchange(blurred, memory_.blurred[level]), grey},
                    level);
    }
  }

  // Coarse to fine, in both directions.
  void match(const Target& target, const Both<CellMatches>& matches) const {
    Both<Seeds> seeds = memory_.seeds[0];
    Both<Seeds> spare = memory_.seeds[1];
    Size cells;
    Both<DescribedPair> pairs;
    for (int level = target.coarsest; level >= 0; --level) {
      const DescribedPair pair = pair_of(target.features, level);
      pairs = {pair, pair.reversed()};
      const Size parent_cells = std::exchange(cells, cells_of(pair.image));
      std::swap(seeds, spare);
      run_both_ways([&](int way) {
        const float hint_scale = (way == 0 ? 1.0F : -1.0F) / static_cast<float>(1 << level);
        return InheritSeeds{cells,
                            pairs[way],
                            parent_cells,
                            spare[way],
                            target.is_warped ? Size{} : hint_size_,
                            memory_.hint,
                            level,
                            hint_scale,
                            seeds[way]};
      });
      if (!target.is_warped && level == coarsest_) search(pairs, kCoarseWindow, seeds);
      if (!target.is_warped && settings_.seeks_objects && level >= kQuarterLevel) {
        search(pairs, kObjectWindow, seeds);
      }

      const int rounds = level == 0 ? settings_.finest_rounds : settings_.coarser_rounds;
      for (int round = 0; round < rounds; ++round) {
        const Offset far_seed = round % 2 == 0 ? Offset{4, 0} : Offset{2, 2};
        std::swap(seeds, spare);
        run_both_ways([&](int way) {
          return ImproveSeeds{cells,     pairs[way], far_seed,  target.is_warped ? 3 : 4,
                              round > 0, spare[way], seeds[way]};
        });
      }
      done("propagation");
    }

    const Both<CellMatches>& found = memory_.unchecked;
    run_both_ways([&](int way) { return RefineSeeds{cells, pairs[way], seeds[way], found[way]}; });
    run_both_ways([&](int way) {
      return CrossCheck{cells, found[way], found[1 - way], matches[way]};
    });
    done("checks");
  }

  void search(const Both<DescribedPair>& pairs, const SearchWindow& window,
              const Both<Seeds>& seeds) const {
    const Size cells = cells_of(pairs[0].image);
    const auto& finds = memory_.finds;
    for (int way = 0; way < 2; ++way) {
      if (settings_.cost == MatchingCost::census) {
        search_census(backend_, {cells, pairs[way], window, seeds[way].cost, finds[way]});
      } else {
        search_volume(backend_, pairs[way], window, finds[way], memory_.scratch);
      }
    }
    run_both_ways([&](int way) {
      return AdoptFinds{cells, pairs[way], window, finds[way], seeds[way]};
    });
    done("search");
  }

  void find_grain() const {
    run(SumSlopes{cells_, memory_.first_blurred, memory_.stripes.slopes});
    run(FindGrain{cells_, memory_.stripes.slopes, memory_.stripes.grain});
    done("stripes");
  }

  void pin_stripes() const {
    const StripeMemory& stripes = memory_.stripes;
    run(MeasureRims{cells_, size_, memory_.plain_first, memory_.plain_second, stripes.grain,
                    memory_.flow, stripes.rims});
    run(PinStripes{cells_, finest_pair_, stripes.grain, memory_.flow, stripes.rims,
                   memory_.matches[0]});
    done("stripes");
  }

  // From the forward matches to a flow for every pixel.
  void interpolate() const {
    run(FitModels{cells_, settings_.rings(), memory_.matches[0], memory_.homographies,
                  memory_.lengths});
    done("fit");
    spread_models(backend_, {cells_, memory_.cell_colours, memory_.lengths, memory_.routes});
    done("spread");
    auto [models, spare] = memory_.models;
    run(AssignModels{cells_, finest_pair_, memory_.homographies, memory_.lengths, memory_.routes,
                     models});
    for (int i = 0; i < settings_.exchanges; ++i) {
      std::swap(models, spare);
      run(ExchangeModels{cells_, finest_pair_, spare, models});
    }
    run(Densify{size_, cells_, memory_.colour, memory_.cell_colours, models, memory_.flow});
    done("densify");
  }

  void polish() const {
    run(warp_of_second());
    done("warp");
    run(WeighLinks{size_, settings_.least_slope, memory_.first_blurred, memory_.flow,
                   memory_.equations.links});
    run(Linearise{size_, memory_.first, memory_.grey[0], memory_.flow, memory_.equations});
    done("linearise");
    relax(backend_, {size_, settings_.sweeps, memory_.equations, memory_.flow});
    done("relax");
  }

  WarpGrey warp_of_second() const {
    return {size_, memory_.plain_second, memory_.flow, memory_.grey[0]};
  }

  DescribedPair pair_of(const FeaturePyramid& other, int level) const {
    return {settings_.cost, size_of_level(size_, level), memory_.first_features[level],
            other[level]};
  }

  network::Workspace refiner_memory() const {
    return network::Workspace::at(memory_.scratch.data, size_, network::Task::flow);
  }

  void run(const FlowStep& step) const { flow::run(backend_, step); }

  template <class StepFor>
  void run_both_ways(const StepFor& step_for) const {
    run(BothWays<decltype(step_for(0))>{step_for(0), step_for(1)});
  }

  void done(const char* stage) const {
    if (observer_) observer_(stage);
  }

  const Backend& backend_;
  const Settings& settings_;
  const Workspace& memory_;
  const matching::StageObserver& observer_;
  Size size_ = memory_.size;
  Size cells_ = memory_.cells;
  int coarsest_ = coarsest_level(size_);
  DescribedPair finest_pair_ = pair_of(memory_.second_features, 0);
  Size hint_size_;
};

}  // namespace costvol::flow
