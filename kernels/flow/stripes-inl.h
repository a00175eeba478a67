// The steps of stripes.h, for either back end.

namespace costvol::flow::COSTVOL_TARGET {

template <class Rasters>
COSTVOL_LANES Point vector_at(const Rasters& field, Offset place) {
  return {field.u(place.x, place.y), field.v(place.x, place.y)};
}

COSTVOL_LANES void put(const Vector2<Raster<float>>& field, int x, int y, Point vector) {
  field.u(x, y) = vector.u;
  field.v(x, y) = vector.v;
}

COSTVOL_LANES Offset pixel_at(Point point) {
  // A wild flow must not overflow an int. Beyond these bounds all is outside anyway.
  const auto nearest = [](float place) {
    return static_cast<int>(floorf(clamped(place, -1.0F, 1e9F) + 0.5F));
  };
  return {nearest(point.u), nearest(point.v)};
}

/// A straight way from a cell's centre, along its stripes or across them.
struct Walk {
  Size cells;
  Grain grain;
  Point start;
  Point along;
  Point heading;

  template <class Step>
  COSTVOL_LANES static Walk from(const Step& step, Size image, int x, int y) {
    const Point centre{static_cast<float>(centre_of_cell(x, image.width)),
                       static_cast<float>(centre_of_cell(y, image.height))};
    const Point along = vector_at(step.grain, {x, y});
    return {step.size, step.grain, centre, along, along};
  }

  COSTVOL_LANES Walk turned() const { return {cells, grain, start, along, quarter_turn(heading)}; }
  COSTVOL_LANES Walk reversed() const { return turned().turned(); }
  COSTVOL_LANES bool has_stripes() const { return dot(along, along) > 0; }
  COSTVOL_LANES Point point_after(float pixels) const { return moved(start, heading, pixels); }

  COSTVOL_LANES Offset cell_after(float pixels) const {
    const Offset pixel = pixel_at(point_after(pixels));
    return {pixel.x >> kCellShift, pixel.y >> kCellShift};
  }

  COSTVOL_LANES bool has_same_stripes_after(float pixels) const {
    constexpr float kLeastCosine = 0.98F;
    const Offset cell = cell_after(pixels);
    return cells.contains(cell.x, cell.y) &&
           fabsf(dot(vector_at(grain, cell), along)) > kLeastCosine;
  }
};

/// `distance_to_rim(track, reach)` measures in one image.
template <class Measure>
COSTVOL_LANES Point flow_of_rim(const MeasureRims& step, Walk walk,
                                const Measure& distance_to_rim) {
  const Point unknown{kNoMatch, kNoMatch};
  if (!walk.has_stripes()) return unknown;
  if (walk.has_same_stripes_after(MeasureRims::kLookAhead)) walk = walk.reversed();
  if (walk.has_same_stripes_after(MeasureRims::kLookAhead) ||
      !walk.has_same_stripes_after(-MeasureRims::kRunUp / 2) ||
      !walk.has_same_stripes_after(-MeasureRims::kRunUp)) {
    return unknown;
  }
  const Point inside = walk.point_after(-MeasureRims::kRunUp);
  const auto track = [&](const Raster<const Grey>& grey, Point start) {
    return Track{grey, step.image, start, walk.heading, quarter_turn(walk.along)};
  };
  const float in_first = distance_to_rim(track(step.first, inside), MeasureRims::kFirstReach);
  if (in_first == Track::kNoRim) return unknown;
  // A profile was taken there, so this pixel is in the image.
  const Point flow = vector_at(step.flow, pixel_at(inside));
  const float in_second =
      distance_to_rim(track(step.second, moved(inside, flow)), MeasureRims::kSecondReach);
  return in_second == Track::kNoRim ? unknown : moved(flow, walk.heading, in_second - in_first);
}

template <class Reader = PlainReader>
COSTVOL_LANES void compute(const MeasureRims& step, int x, int y) {
  const auto to_end = [](const Track& track, int reach) {
    return track.distance_to_end<Reader>(reach);
  };
  const auto to_side = [](const Track& track, int reach) {
    return track.distance_to_last_repeat<Reader>(reach, MeasureRims::kLongestPeriod);
  };
  const Walk walk = Walk::from(step, step.image, x, y);
  put(step.to.ends, x, y, flow_of_rim(step, walk, to_end));
  put(step.to.sides, x, y, flow_of_rim(step, walk.turned(), to_side));
}

struct Rim {
  float distance;
  Point flow;

  COSTVOL_LANES bool is_known() const { return flow.u != kNoMatch; }
};

COSTVOL_LANES Rim walk_to_rim(const Vector2<Raster<float>>& rims, const Walk& walk) {
  float distance = 0;
  while (distance < PinStripes::kFurthestRim &&
         walk.has_same_stripes_after(distance + PinStripes::kStride)) {
    distance += PinStripes::kStride;
  }
  return {distance, vector_at(rims, walk.cell_after(distance))};
}

/// How far `flow` falls short, in the walk's heading, of what the rims show. 0 if they show
/// nothing.
COSTVOL_LANES float shortfall(const Vector2<Raster<float>>& rims, const Walk& walk, Point flow) {
  // Two rims of one surface may differ by these pixels, and by this share of their distance.
  constexpr float kSlack = 2;
  constexpr float kMostStretch = 0.04F;
  const Rim ahead = walk_to_rim(rims, walk);
  const Rim behind = walk_to_rim(rims, walk.reversed());
  const float length = ahead.distance + behind.distance;
  if (length < MeasureRims::kRunUp || (!ahead.is_known() && !behind.is_known())) return 0;
  const float at_back = dot((behind.is_known() ? behind : ahead).flow, walk.heading);
  const float stretch = dot((ahead.is_known() ? ahead : behind).flow, walk.heading) - at_back;
  if (fabsf(stretch) > kSlack + length * kMostStretch) return 0;
  return at_back + stretch * (behind.distance / length) - dot(flow, walk.heading);
}

COSTVOL_LANES void compute(const PinStripes& step, int x, int y) {
  // Within the right period, the cell's own flow is more exact than the sides'.
  constexpr float kShortestPeriod = 3;
  const Size image = step.pair.image;
  const Walk walk = Walk::from(step, image, x, y);
  if (!walk.has_stripes()) return;
  const Offset seed = pixel_at(walk.start);
  const Point old_flow = vector_at(step.flow, seed);
  const float along = shortfall(step.rims.ends, walk, old_flow);
  float across = shortfall(step.rims.sides, walk.turned(), old_flow);
  if (fabsf(across) < kShortestPeriod) across = 0;
  if (along == 0 && across == 0) return;

  const auto cost_of = [&](Point flow) {
    const Offset end = pixel_at(moved(walk.start, flow));
    if (!image.contains(end.x, end.y)) return kOutsideCost;
    return with_cost(step.pair.cost, [&](auto kind) {
      return descriptor_cost<decltype(kind)::value>(
          DescribedPair::at(step.pair.own, seed.x, seed.y),
          DescribedPair::at(step.pair.other, end.x, end.y));
    });
  };
  const Point flow = moved(moved(old_flow, walk.along, along), quarter_turn(walk.along), across);
  const int cost = cost_of(flow);
  if (cost == kOutsideCost || cost > cost_of(old_flow) + PinStripes::kAllowance) return;
  put(step.matches.flow, x, y, flow);
  step.matches.cost(x, y) = cost;
}

}  // namespace costvol::flow::COSTVOL_TARGET
