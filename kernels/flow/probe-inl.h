// Matching costs for lanes of seeds.

namespace costvol::flow::COSTVOL_TARGET {

using namespace costvol::COSTVOL_TARGET;
// The overloads for vectors below would hide these.
using costvol::COSTVOL_TARGET::rounded;
using costvol::COSTVOL_TARGET::where;

using IntVector = Vector2<Ints>;
using FloatVector = Vector2<Floats>;

template <class T>
COSTVOL_LANES auto read(const Cells& at, const Vector2<Raster<T>>& rasters, int dx = 0,
                        int dy = 0) {
  return Vector2<decltype(at.read(rasters.u))>{at.read(rasters.u, dx, dy),
                                               at.read(rasters.v, dx, dy)};
}

template <class T, class Values>
COSTVOL_LANES void write(const Cells& at, const Vector2<Raster<T>>& rasters,
                         const Vector2<Values>& values) {
  at.write(rasters.u, values.u);
  at.write(rasters.v, values.v);
}

template <class Mask, class Values>
COSTVOL_LANES Vector2<Values> where(Mask mask, const Vector2<Values>& a, const Vector2<Values>& b) {
  return {where(mask, a.u, b.u), where(mask, a.v, b.v)};
}

COSTVOL_LANES IntMask differ(const IntVector& a, const IntVector& b) {
  // XOR is zero only for equal numbers, so one comparison serves both components.
  return ((a.u ^ b.u) | (a.v ^ b.v)) != ints(0);
}

COSTVOL_LANES IntVector rounded(const FloatVector& flow) {
  return {rounded(flow.u), rounded(flow.v)};
}

COSTVOL_LANES IntMask is_inside(Size size, Ints x, Ints y) {
  return both(clamped(x, 0, size.width - 1) == x, clamped(y, 0, size.height - 1) == y);
}

template <class T>
COSTVOL_LANES Ints offsets_in(const SplitRaster<T>& raster, Ints x, Ints y) {
  return y * raster.stride() + (x & 1) * raster.half + (x >> 1);
}

COSTVOL_LANES IntVector centres_of(const Cells& at, Size image) {
  return {smaller(at.x() * kCellSide + kCellCentre, image.width - 1),
          ints(centre_of_cell(at.y, image.height))};
}

/// Gives `work(std::integral_constant<MatchingCost, cost>())`.
template <class Work>
COSTVOL_LANES auto with_cost(MatchingCost cost, const Work& work) {
  using Cost = MatchingCost;
  if (cost == Cost::census) return work(std::integral_constant<Cost, Cost::census>());
  if (cost == Cost::multiply) return work(std::integral_constant<Cost, Cost::multiply>());
  return work(std::integral_constant<Cost, Cost::subtract>());
}

inline constexpr int kAround = 8;
/// The pixels or cells around one, row by row.
COSTVOL_LANES Offset around(int i) {
  const int place = i < kAround / 2 ? i : i + 1;
  return {place % 3 - 1, place / 3 - 1};
}

/// Compares the seeds of some cells with pixels of the other image. Lanes that are not `wanted`
/// take no time, and get kOutsideCost.
class Probe {
 public:
  COSTVOL_LANES Probe(const DescribedPair& pair, const Cells& at)
      : centres_(centres_of(at, pair.image)),
        own_(first_taps(pair.own, centres_.u, centres_.v)),
        exists_(at.x() < at.size.width),
        pair_(pair) {}

  COSTVOL_LANES Ints cost(const IntVector& flow) const { return cost(flow, exists_); }

  COSTVOL_LANES Ints cost(const IntVector& flow, IntMask wanted) const {
    const Ints x = centres_.u + flow.u;
    const Ints y = centres_.v + flow.v;
    const Spilled other(first_taps(pair_.other, x, y));
    Spilled costs(ints(kOutsideCost));
    compare(both(wanted, is_inside(pair_.image, x, y)),
            [&](int lane, const auto& cost_at) { costs[lane] = cost_at(other[lane]); });
    return costs.lanes();
  }

  /// The costs one pixel from `flow`, which is quicker than asking for each.
  COSTVOL_LANES void costs_around(const IntVector& flow, IntMask wanted,
                                  Ints (&costs)[kAround]) const {
    const Ints x = centres_.u + flow.u;
    const Ints y = centres_.v + flow.v;
    const IntMask active = both(wanted, is_inside(pair_.image, x, y));
    const Spilled middle(first_taps(pair_.other, x, y));
    const Spilled left(first_taps(pair_.other, x - 1, y));
    const int stride = pair_.other.stride();
    Spilled found[kAround] = {};
    compare(active, [&](int lane, const auto& cost_at) {
      // The pixel on the right follows the one on the left in a split raster.
      const int columns[3] = {left[lane], middle[lane], left[lane] + 1};
      COSTVOL_UNROLL
      for (int i = 0; i < kAround; ++i) {
        found[i][lane] = cost_at(columns[around(i).x + 1] + around(i).y * stride);
      }
    });
    COSTVOL_UNROLL
    for (int i = 0; i < kAround; ++i) {
      costs[i] = where(both(active, is_inside(pair_.image, x + around(i).x, y + around(i).y)),
                       found[i].lanes(), ints(kOutsideCost));
    }
  }

 private:
  COSTVOL_LANES static Ints first_taps(const SplitRaster<Feature>& features, Ints x, Ints y) {
    return offsets_in(features, x + kFirstTap, y + kFirstTap);
  }

  /// Calls `work(lane, cost_at)`, where `cost_at` takes a first tap in the other image.
  template <class Work>
  COSTVOL_LANES void compare(IntMask active, const Work& work) const {
    const Feature* const own_features = pair_.own.data;
    const Feature* const other_features = pair_.other.data;
    const int stride = pair_.own.stride();
    with_cost(pair_.cost, [&](auto kind) {
      for_lanes(both(active, exists_), [&](int lane) {
        const Descriptor own = load_descriptor(own_features + own_[lane], stride);
        work(lane, [&](int tap) {
          return descriptor_cost<decltype(kind)::value>(
              own, load_descriptor(other_features + tap, stride));
        });
      });
    });
  }

  IntVector centres_;
  Spilled own_;
  IntMask exists_;
  const DescribedPair& pair_;
};

}  // namespace costvol::flow::COSTVOL_TARGET
