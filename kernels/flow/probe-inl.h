// Matching costs for lanes of seeds.

namespace costvol::kernels::COSTVOL_TARGET {

using IntVector = Vector2<Ints>;
using FloatVector = Vector2<Floats>;

template <class T>
COSTVOL_LANES auto read(const Cells& at, const Vector2<Plane<T>>& planes, int dx = 0, int dy = 0) {
  return Vector2<decltype(at.read(planes.u))>{at.read(planes.u, dx, dy), at.read(planes.v, dx, dy)};
}

template <class T, class Values>
COSTVOL_LANES void write(const Cells& at, const Vector2<Plane<T>>& planes,
                         const Vector2<Values>& values) {
  at.write(planes.u, values.u);
  at.write(planes.v, values.v);
}

template <class Mask, class Values>
COSTVOL_LANES Vector2<Values> where(Mask mask, const Vector2<Values>& a, const Vector2<Values>& b) {
  return {where(mask, a.u, b.u), where(mask, a.v, b.v)};
}

COSTVOL_LANES IntMask differ(const IntVector& a, const IntVector& b) {
  return ((a.u ^ b.u) | (a.v ^ b.v)) != ints(0);
}

COSTVOL_LANES IntVector rounded(const FloatVector& flow) {
  return {rounded(flow.u), rounded(flow.v)};
}

COSTVOL_LANES IntMask is_inside(Size size, Ints x, Ints y) {
  return both(clamped(x, 0, size.width - 1) == x, clamped(y, 0, size.height - 1) == y);
}

template <class T>
COSTVOL_LANES Ints offsets_in(const SplitPlane<T>& plane, Ints x, Ints y) {
  return y * plane.stride() + (x & 1) * plane.half + (x >> 1);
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

/// Compares the seeds of some cells with pixels of the other image.
class Probe {
 public:
  COSTVOL_LANES Probe(const DescribedPair& pair, const Cells& at)
      : centres_(centres_of(at, pair.image)),
        own_(offsets_in(pair.own, centres_.u + kFirstTap, centres_.v + kFirstTap)),
        exists_(at.x() < at.size.width),
        pair_(pair) {}

  /// kOutsideCost in the lanes that are not `wanted`, which take no time.
  COSTVOL_LANES Ints cost(const IntVector& flow, IntMask wanted) const {
    const Ints x = centres_.u + flow.u;
    const Ints y = centres_.v + flow.v;
    const IntMask active = both(both(wanted, exists_), is_inside(pair_.image, x, y));
    const Ints other = offsets_in(pair_.other, x + kFirstTap, y + kFirstTap);
    const Feature* const own_features = pair_.own.data;
    const Feature* const other_features = pair_.other.data;
    const int stride = pair_.own.stride();
    return with_cost(pair_.cost, [&](auto kind) {
      return for_active_lanes(active, kOutsideCost, own_, other, [&](int from, int to) {
        return descriptor_cost<decltype(kind)::value>(load_descriptor(own_features + from, stride),
                                                      load_descriptor(other_features + to, stride));
      });
    });
  }

  COSTVOL_LANES Ints cost(const IntVector& flow) const { return cost(flow, exists_); }

 private:
  IntVector centres_;
  Ints own_;
  IntMask exists_;
  const DescribedPair& pair_;
};

}  // namespace costvol::kernels::COSTVOL_TARGET
