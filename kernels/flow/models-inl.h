// The steps of models.h other than the fit, for the lanes of either back end.

namespace costvol::flow::COSTVOL_TARGET {

using AffineLanes = AffineFlow<Floats>;

COSTVOL_LANES void compute(const AverageColours& step, int cell_x, int cell_y) {
  // The first and third channels are summed together, a half word each.
  constexpr Colour kOuter = 0xFF00FF;
  constexpr Colour kMiddle = 0xFF00;
  Colour outer = 0;
  Colour middle = 0;
  for (int i = 0; i < kCellSide * kCellSide; ++i) {
    const Colour colour =
        step.colour(smaller(cell_x * kCellSide + i % kCellSide, step.image.width - 1),
                    smaller(cell_y * kCellSide + i / kCellSide, step.image.height - 1));
    outer += colour & kOuter;
    middle += colour & kMiddle;
  }
  step.to(cell_x, cell_y) =
      (outer >> 2 * kCellShift & kOuter) | (middle >> 2 * kCellShift & kMiddle);
}

COSTVOL_LANES FloatVector flow_at(const AffineLanes& model, Floats x, Floats y) {
  return {model.at_centre.u + model.by_x.u * x + model.by_y.u * y,
          model.at_centre.v + model.by_x.v * x + model.by_y.v * y};
}

COSTVOL_LANES FloatVector flow_at(const Homography<Floats>& model, Floats x, Floats y) {
  // Far from its matches, a homography must not run off to its horizon.
  constexpr float kLeastDepthRatio = 0.3F;
  const Floats t = larger(model.tilt.u * x + model.tilt.v * y, kLeastDepthRatio - 1);
  const Floats scale = 1.0F / (1.0F + t);
  const auto& [at_centre, by_x, by_y] = model.affine;
  return {at_centre.u + (by_x.u * x + by_y.u * y - t * x) * scale,
          at_centre.v + (by_x.v * x + by_y.v * y - t * y) * scale};
}

/// `fetch(raster)` for each of a model's rasters.
template <class Fetch>
COSTVOL_LANES AffineLanes fetch_model(const AffineFlow<Raster<float>>& rasters,
                                      const Fetch& fetch) {
  return {{fetch(rasters.at_centre.u), fetch(rasters.at_centre.v)},
          {fetch(rasters.by_x.u), fetch(rasters.by_x.v)},
          {fetch(rasters.by_y.u), fetch(rasters.by_y.v)}};
}

/// Keeps a cell's model until another matches clearly better. Where the first leads out of the
/// image nothing can speak against it.
class ModelChoice {
 public:
  COSTVOL_LANES ModelChoice(const DescribedPair& pair, const Cells& at, const AffineLanes& first)
      : probe_(pair, at), best_(first) {
    const Ints cost = probe_.cost(rounded(first.at_centre));
    to_beat_ = where(cost < kOutsideCost, ((cost * 3) >> 2) - 4, ints(0));
  }

  COSTVOL_LANES void consider(const AffineLanes& model, IntMask exists) {
    const IntVector flow = rounded(model.at_centre);
    const Ints cost = probe_.cost(flow, both(exists, differ(flow, rounded(best_.at_centre))));
    const IntMask wins = cost < to_beat_;
    best_ = {where(wins, model.at_centre, best_.at_centre), where(wins, model.by_x, best_.by_x),
             where(wins, model.by_y, best_.by_y)};
    to_beat_ = smaller(cost, to_beat_);
  }

  COSTVOL_LANES void write_to(const Cells& at, const AffineFlow<Raster<float>>& rasters) const {
    write(at, rasters.at_centre, best_.at_centre);
    write(at, rasters.by_x, best_.by_x);
    write(at, rasters.by_y, best_.by_y);
  }

 private:
  Probe probe_;
  AffineLanes best_;
  Ints to_beat_;
};

COSTVOL_LANES void compute(const AssignModels& step, const Cells& at) {
  const auto stride = static_cast<int>(step.lengths.stride);
  Spilled places(ints(0));
  Spilled rows(ints(0));
  for_lanes(at.x() < step.size.width, [&](int lane) {
    places[lane] = static_cast<int>(step.routes(at.first_x + lane, at.y));
    rows[lane] = places[lane] / stride;
  });
  const Ints place = places.lanes();
  const Ints source_y = rows.lanes();
  const auto fetch = [&](const Raster<float>& raster) { return gather(raster.data, place); };
  const Homography<Floats> model{fetch_model(step.models.affine, fetch),
                                 {fetch(step.models.tilt.u), fetch(step.models.tilt.v)}};

  // Within one cell the homography's tangent is as good as itself.
  const Floats x = to_floats((at.x() - (place - source_y * stride)) * kCellSide);
  const Floats y = to_floats((at.y - source_y) * kCellSide);
  const FloatVector flow = flow_at(model, x, y);
  const auto slope = [&](const FloatVector& next) {
    return FloatVector{next.u - flow.u, next.v - flow.v};
  };
  ModelChoice choice(
      step.pair, at,
      {flow, slope(flow_at(model, x + 1.0F, y)), slope(flow_at(model, x, y + 1.0F))});
  choice.consider(
      fetch_model(step.models.affine, [&](const Raster<float>& own) { return at.read(own); }),
      at.read(step.lengths) < kEndlessLength);
  choice.write_to(at, step.to);
}

COSTVOL_LANES void compute(const ExchangeModels& step, const Cells& at) {
  const auto model_of = [&](Offset cell) {
    AffineLanes model = fetch_model(
        step.from, [&](const Raster<float>& raster) { return at.read(raster, cell.x, cell.y); });
    model.at_centre = flow_at(model, floats(static_cast<float>(-cell.x * kCellSide)),
                              floats(static_cast<float>(-cell.y * kCellSide)));
    return model;
  };
  ModelChoice choice(step.pair, at, model_of({0, 0}));
  Offset cell{1, 0};
  for (int i = 0; i < 4; ++i, cell = {-cell.y, cell.x}) {
    choice.consider(model_of(cell), is_inside(step.size, at.x() + cell.x, ints(at.y + cell.y)));
  }
  choice.write_to(at, step.to);
}

template <class At>
COSTVOL_LANES void compute(const Densify& step, const At& at) {
  const Ints colour = load_every_other(&step.colour(at.first_x(), at.y));
  const auto cell = [](auto pixel, int next, int cells) {
    return clamped(((pixel - kCellCentre) >> kCellShift) + next, 0, cells - 1);
  };
  const auto from_centre = [](auto pixel, auto of_cell) {
    return pixel - (of_cell << kCellShift) - kCellCentre;
  };
  const Ints left = cell(at.x(), 0, step.cells.width);
  const Ints right = cell(at.x(), 1, step.cells.width);

  Ints nearest = ints(kEndlessLength);
  FloatVector flow{floats(0), floats(0)};
  COSTVOL_UNROLL
  for (int next = 0; next < 2; ++next) {
    const int y = cell(at.y, next, step.cells.height);
    const auto distance = [&](Ints x) {
      const Ints pixels = magnitude(from_centre(at.x(), x)) + magnitude(from_centre(at.y, y));
      return colour_distances(colour, gather_near(step.cell_colours.row(y), x, left)) +
             pixels * Densify::kLevelsPerPixel;
    };
    const Ints to_left = distance(left);
    const Ints to_right = distance(right);
    const Ints x = where(to_right < to_left, right, left);
    const AffineLanes model = fetch_model(step.models, [&](const Raster<float>& raster) {
      return gather_near(raster.row(y), x, left);
    });
    const FloatVector of_row = flow_at(model, to_floats(from_centre(at.x(), x)),
                                       floats(static_cast<float>(from_centre(at.y, y))));
    flow = where(smaller(to_left, to_right) < nearest, of_row, flow);
    nearest = smaller(to_left, to_right);
  }
  at.write(step.to.u, flow.u);
  at.write(step.to.v, flow.v);
}

}  // namespace costvol::flow::COSTVOL_TARGET
