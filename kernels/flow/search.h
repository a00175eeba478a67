// The wide search: a cost volume around each seed, of which only the best entry is kept.
//
// For a census one kernel does it all. The other costs get their volume from the correlation
// operator: `ExpandFeatures` makes its inputs, and `ScanVolume` reads its output.
#pragma once

#include "core/backend.h"
#include "kernels/flow/seeds.h"

namespace costvol::flow {

/// Displacements from -radius to radius along both axes.
struct SearchWindow {
  static constexpr int kMaxRadius = 63;
  int radius;
  int step;
  /// A seed that costs no more than this is left alone.
  int good_cost;
  /// A find must cost less than this share of what the seed has.
  int winning_percent;

  COSTVOL_HOST_DEVICE int side() const { return 2 * radius / step + 1; }
  COSTVOL_HOST_DEVICE int displacement(int i) const { return i * step - radius; }

  /// The first and last displacement that keep `position` within `length`.
  struct Part {
    int first;
    int last;
  };
  COSTVOL_HOST_DEVICE Part part_inside(int position, int length) const {
    return {displacement(divide_up(larger(radius - position, 0), step)),
            smaller(radius, length - 1 - position)};
  }
};

/// A displacement in one word. The lowest is the cheapest, and among those the shortest.
struct Find {
  static constexpr int kBits = 7;
  static constexpr int kMask = (1 << kBits) - 1;
  static constexpr int kBias = SearchWindow::kMaxRadius;
  static constexpr int kNothing = kOutsideCost << 3 * kBits | kBias << kBits | kBias;

  COSTVOL_HOST_DEVICE static int cost_of(int find) { return find >> 3 * kBits; }
  COSTVOL_HOST_DEVICE static int pack(int cost, int u, int v) {
    return cost << 3 * kBits | (magnitude(u) + magnitude(v)) << 2 * kBits | (v + kBias) << kBits |
           (u + kBias);
  }
};

struct CensusSearch {
  Size size;
  DescribedPair pair;
  SearchWindow window;
  Raster<const std::int32_t> costs;  ///< The seeds' own.
  Raster<std::int32_t> finds;
};

void search_census(const Cpu& cpu, const CensusSearch& search);
void search_census(const Cuda& cuda, const CensusSearch& search);

/// Correlating these channels gives `raw_distance`. For `multiply` that is the two descriptors'
/// energies less twice their product, so that strong gradients do not attract every seed.
struct ExpandFeatures {
  static constexpr Domain kDomain = Domain::single;
  Size size;  ///< From the features' corner on. It may be larger than they are.
  DescribedPair pair;
  Raster<float> own;  ///< All rows of a channel, then those of the next.
  Raster<float> other;

  static int channels(MatchingCost cost) { return cost == MatchingCost::multiply ? 4 : 2; }
};

/// Lowers `finds` by some rows of the window.
struct ScanVolume {
  static constexpr Domain kDomain = Domain::single;
  Size size;
  DescribedPair pair;
  SearchWindow window;
  int first_row;
  int rows;
  const float* volume;  ///< (rows, window.side(), size.height, size.width)
  Raster<std::int32_t> finds;
};

/// Where the window skips pixels, a find first moves to the best of those around it.
struct AdoptFinds {
  static constexpr Domain kDomain = Domain::cells;
  Size size;
  DescribedPair pair;
  SearchWindow window;
  Raster<std::int32_t> finds;
  Seeds seeds;
};

}  // namespace costvol::flow
