// The steps of variational.h, for the lanes of either back end.

namespace costvol::flow::COSTVOL_TARGET {

inline constexpr float kPerGreyLevel = 255 / kWhiteGrey;

template <class At>
COSTVOL_LANES void compute(const WeighLinks& step, const At& at) {
  // An edge of this many grey levels per pixel leaves a link a quarter of its strength.
  constexpr float kEdgeSlope = 30;
  const Floats across = to_floats(at.read(step.blurred, 1, 0) - at.read(step.blurred, -1, 0));
  const Floats down = to_floats(at.read(step.blurred, 0, 1) - at.read(step.blurred, 0, -1));
  const Floats edge =
      1.0F + square_root(across * across + down * down) * (kPerGreyLevel / 2 / kEdgeSlope);

  const auto variation = [&](const SplitRaster<float>& component) {
    const Floats by_x = at.read(component, 1, 0) - at.read(component);
    const Floats by_y = at.read(component, 0, 1) - at.read(component);
    return by_x * by_x + by_y * by_y;
  };
  const Floats slope = square_root(variation(step.flow.u) + variation(step.flow.v) +
                                   step.least_slope * step.least_slope);
  at.write(step.links, 1.0F / (edge * edge * slope));
}

/// The links of some pixels. At the border a pixel is its own neighbour, which ties it to nothing.
class Links {
 public:
  Links() = default;
  template <class At>
  COSTVOL_LANES Links(const SplitRaster<float>& links, const At& at)
      : own_(at.read(links)), left_(at.read(links, -1, 0)), up_(at.read(links, 0, -1)) {}

  COSTVOL_LANES Floats total() const { return own_ + own_ + left_ + up_; }

  /// The sum of `term(neighbour's value)` times its link.
  template <class At, class Term>
  COSTVOL_LANES Floats sum(const SplitRaster<float>& raster, const At& at, const Term& term) const {
    return sum([&](int dx, int dy) { return term(at.read(raster, dx, dy)); });
  }
  template <class ValueAt>
  COSTVOL_LANES Floats sum(const ValueAt& value_at) const {
    return own_ * (value_at(1, 0) + value_at(0, 1)) + left_ * value_at(-1, 0) +
           up_ * value_at(0, -1);
  }

 private:
  Floats own_;
  Floats left_;
  Floats up_;
};

template <class At>
COSTVOL_LANES void compute(const Linearise& step, const At& at) {
  constexpr float kDataWeight = 0.7F;
  constexpr float kLeastError = 0.01F;
  // It keeps the equations solvable where nothing else holds a pixel.
  constexpr float kDamping = 0.01F;

  // Second derivatives of the two images' mean, and first derivatives of their difference.
  const auto sum = [&](int dx, int dy) {
    return at.read(step.warped, dx, dy) + at.read(step.first, dx, dy);
  };
  const auto gap = [&](int dx, int dy) {
    return at.read(step.warped, dx, dy) - at.read(step.first, dx, dy);
  };
  const Ints twice_centre = sum(0, 0) << 1;
  const Floats xx = to_floats(sum(2, 0) + sum(-2, 0) - twice_centre) * (kPerGreyLevel / 8);
  const Floats yy = to_floats(sum(0, 2) + sum(0, -2) - twice_centre) * (kPerGreyLevel / 8);
  const Floats xy =
      to_floats(sum(1, 1) + sum(-1, -1) - sum(1, -1) - sum(-1, 1)) * (kPerGreyLevel / 8);
  const Floats error_x = to_floats(gap(1, 0) - gap(-1, 0)) * (kPerGreyLevel / 2);
  const Floats error_y = to_floats(gap(0, 1) - gap(0, -1)) * (kPerGreyLevel / 2);

  // Dividing by the texture's strength turns each error into pixels.
  const Floats per_x = 1.0F / (xx * xx + xy * xy + 1.0F);
  const Floats per_y = 1.0F / (xy * xy + yy * yy + 1.0F);
  const Floats error = square_root(per_x * error_x * error_x + per_y * error_y * error_y +
                                   kLeastError * kLeastError);
  const FloatVector flow{at.read(step.flow.u), at.read(step.flow.v)};
  const IntMask is_seen = is_inside(step.size, at.x() + rounded(flow.u), at.y + rounded(flow.v));
  const Floats weight = where(is_seen, kDataWeight / error, floats(0));
  const FloatVector row_x{weight * per_x * xx, weight * per_x * xy};
  const FloatVector row_y{weight * per_y * xy, weight * per_y * yy};

  const FlowEquations& equations = step.equations;
  const Links links(equations.links, at);
  const Floats uu = row_x.u * xx + row_y.u * xy + links.total() + kDamping;
  const Floats uv = row_x.u * xy + row_y.u * yy;
  const Floats vv = row_x.v * xy + row_y.v * yy + links.total() + kDamping;
  const Floats pull_u = links.sum(step.flow.u, at, [&](Floats u) { return u - flow.u; }) -
                        (row_x.u * error_x + row_y.u * error_y);
  const Floats pull_v = links.sum(step.flow.v, at, [&](Floats v) { return v - flow.v; }) -
                        (row_x.v * error_x + row_y.v * error_y);

  const Floats scale = 1.0F / (uu * vv - uv * uv);
  at.write(equations.uu, vv * scale);
  at.write(equations.uv, 0.0F - uv * scale);
  at.write(equations.vv, uu * scale);
  at.write(equations.alone.u, (vv * pull_u - uv * pull_v) * scale);
  at.write(equations.alone.v, (uu * pull_v - uv * pull_u) * scale);
  at.write(equations.change.u, floats(0));
  at.write(equations.change.v, floats(0));
}

/// The equations of some pixels, but for their links.
struct PixelEquations {
  FloatVector alone;
  Floats uu, uv, vv;

  template <class At>
  COSTVOL_LANES static PixelEquations at(const FlowEquations& all, const At& pixels) {
    return {{pixels.read(all.alone.u), pixels.read(all.alone.v)},
            pixels.read(all.uu),
            pixels.read(all.uv),
            pixels.read(all.vv)};
  }

  /// `pull` is the sum of the neighbours' changes times their links.
  COSTVOL_LANES FloatVector relaxed(const FloatVector& change, const FloatVector& pull) const {
    constexpr float kOverRelaxation = 1.85F;
    const Floats u = alone.u + uu * pull.u + uv * pull.v;
    const Floats v = alone.v + uv * pull.u + vv * pull.v;
    return {change.u + (u - change.u) * kOverRelaxation,
            change.v + (v - change.v) * kOverRelaxation};
  }
};

template <class At>
COSTVOL_LANES void relax_pixels(const Relax& step, int half_sweep, const At& at) {
  const FlowEquations& equations = step.equations;
  const Links links(equations.links, at);
  const auto as_it_is = [](Floats change) { return change; };
  const DenseFlow& change = equations.change;
  const FloatVector moved =
      PixelEquations::at(equations, at)
          .relaxed({at.read(change.u), at.read(change.v)},
                   {links.sum(change.u, at, as_it_is), links.sum(change.v, at, as_it_is)});
  at.write(change.u, moved.u);
  at.write(change.v, moved.v);
  if (half_sweep < step.half_sweeps() - 2) return;
  at.write(step.flow.u, at.read(step.flow.u) + moved.u);
  at.write(step.flow.v, at.read(step.flow.v) + moved.v);
}

}  // namespace costvol::flow::COSTVOL_TARGET
