// FitModels, for the lanes of either back end.
//
// A match at p, whose flow differs from the centre's by d, ends at q = p + d. A homography demands
//
//   d = shift + by_x p.x + by_y p.y - (tilt . p) q
//
// which is linear in its eight unknowns. Both components share the 3x3 matrix of the affine part,
// so eliminating that leaves two equations for the tilt.

namespace costvol::flow::COSTVOL_TARGET {

/// Coefficients of 1, p.x and p.y.
struct Triple {
  Floats one;
  Floats x;
  Floats y;

  /// Empty braces would leave a NEON vector unset.
  COSTVOL_LANES static Triple zero() { return {floats(0), floats(0), floats(0)}; }

  COSTVOL_LANES void add(Floats value, float px, float py) {
    one = one + value;
    x = x + value * px;
    y = y + value * py;
  }
  COSTVOL_LANES Floats dot(const Triple& other) const {
    return one * other.one + x * other.x + y * other.y;
  }
};

/// Sums of a value times 1, p.x, p.y and their products: a symmetric matrix.
struct Moments {
  Triple first;
  Floats xx;
  Floats xy;
  Floats yy;

  COSTVOL_LANES static Moments zero() { return {Triple::zero(), floats(0), floats(0), floats(0)}; }

  COSTVOL_LANES void add(Floats value, float px, float py) {
    first.add(value, px, py);
    xx = xx + value * (px * px);
    xy = xy + value * (px * py);
    yy = yy + value * (py * py);
  }
  COSTVOL_LANES Triple x_column() const { return {first.x, xx, xy}; }
  COSTVOL_LANES Triple y_column() const { return {first.y, xy, yy}; }

  COSTVOL_LANES Triple operator*(const Triple& vector) const {
    return {first.dot(vector), x_column().dot(vector), y_column().dot(vector)};
  }
  COSTVOL_LANES Moments inverse() const {
    const Triple cofactors{xx * yy - xy * xy, first.y * xy - first.x * yy,
                           first.x * xy - first.y * xx};
    const Floats scale = 1.0F / first.dot(cofactors);
    return {{cofactors.one * scale, cofactors.x * scale, cofactors.y * scale},
            (first.one * yy - first.y * first.y) * scale,
            (first.x * first.y - first.one * xy) * scale,
            (first.one * xx - first.x * first.x) * scale};
  }
};

struct HomographyFit {
  Triple u;
  Triple v;
  FloatVector tilt;
};

class HomographyEquations {
 public:
  /// The priors hold the model near a plain shift until the matches say otherwise.
  COSTVOL_LANES HomographyEquations()
      : weights_(Moments::zero()),
        flows_{Triple::zero(), Triple::zero()},
        ends_{weights_, weights_},
        end_squares_(weights_),
        ends_by_flows_(Triple::zero()) {
    weights_.first.one = floats(1e-3F);
    weights_.xx = weights_.yy = floats(10);
    end_squares_.xx = end_squares_.yy = floats(1e6F);
  }

  COSTVOL_LANES void add(Floats weight, float px, float py, const FloatVector& d) {
    const FloatVector q{d.u + px, d.v + py};
    const FloatVector weighted{weight * q.u, weight * q.v};
    weights_.add(weight, px, py);
    flows_.u.add(weight * d.u, px, py);
    flows_.v.add(weight * d.v, px, py);
    ends_.u.add(weighted.u, px, py);
    ends_.v.add(weighted.v, px, py);
    end_squares_.add(weighted.u * q.u + weighted.v * q.v, px, py);
    ends_by_flows_.add(weighted.u * d.u + weighted.v * d.v, px, py);
  }

  COSTVOL_LANES HomographyFit solve() const {
    const Moments inverse = weights_.inverse();
    Floats xx = end_squares_.xx;
    Floats xy = end_squares_.xy;
    Floats yy = end_squares_.yy;
    FloatVector right{0.0F - ends_by_flows_.x, 0.0F - ends_by_flows_.y};
    const auto eliminate = [&](const Moments& ends, const Triple& flows) {
      const Triple by_x = inverse * ends.x_column();
      const Triple by_y = inverse * ends.y_column();
      xx = xx - by_x.dot(ends.x_column());
      xy = xy - by_x.dot(ends.y_column());
      yy = yy - by_y.dot(ends.y_column());
      right = {right.u + by_x.dot(flows), right.v + by_y.dot(flows)};
    };
    eliminate(ends_.u, flows_.u);
    eliminate(ends_.v, flows_.v);
    const Floats scale = 1.0F / (xx * yy - xy * xy);
    const Triple tilt{floats(0), (yy * right.u - xy * right.v) * scale,
                      (xx * right.v - xy * right.u) * scale};
    const auto affine = [&](const Moments& ends, const Triple& flows) {
      const Triple pull = ends * tilt;
      return inverse * Triple{flows.one + pull.one, flows.x + pull.x, flows.y + pull.y};
    };
    return {affine(ends_.u, flows_.u), affine(ends_.v, flows_.v), {tilt.x, tilt.y}};
  }

 private:
  Moments weights_;
  Vector2<Triple> flows_;
  Vector2<Moments> ends_;
  Moments end_squares_;
  Triple ends_by_flows_;
};

COSTVOL_LANES void compute(const FitModels& step, const Cells& at) {
  const FloatVector zero{floats(0), floats(0)};
  const FloatVector match = read(at, step.matches.flow);
  const IntMask has_match = both(match.u < kNoMatch, at.x() < step.size.width);
  const FloatVector own = where(has_match, match, zero);

  HomographyEquations equations;
  HomographyFit fit{Triple::zero(), Triple::zero(), zero};
  Floats agreeing = floats(0);
  Floats seen = floats(1e-3F);
  for (int ring = 0; ring < (any(has_match) ? SupportRings::kRings : 0); ++ring) {
    const float strictness = 1 / (step.rings.tolerances[ring] * step.rings.tolerances[ring]);
    for (int i = 0; i < step.rings.counts[ring]; ++i) {
      const Offset cell{step.rings.samples[ring][i].x, step.rings.samples[ring][i].y};
      const IntMask exists = is_inside(step.size, at.x() + cell.x, ints(at.y + cell.y));
      // Counting the cells beyond the border by half neither favours nor starves those near it.
      seen = seen + where(exists, floats(1), floats(0.5F));
      if (!any(exists)) continue;

      const FloatVector flow = read(at, step.matches.flow, cell.x, cell.y);
      const FloatVector d{flow.u - own.u, flow.v - own.v};
      const auto px = static_cast<float>(cell.x * kCellSide);
      const auto py = static_cast<float>(cell.y * kCellSide);
      const Floats t = fit.tilt.u * px + fit.tilt.v * py;
      const Floats miss_u = d.u + t * (d.u + px) - (fit.u.one + fit.u.x * px + fit.u.y * py);
      const Floats miss_v = d.v + t * (d.v + py) - (fit.v.one + fit.v.x * px + fit.v.y * py);
      const Floats closeness = 1.0F - (miss_u * miss_u + miss_v * miss_v) * strictness;
      const Floats weight = where(both(exists, closeness > 0.0F), closeness * closeness, floats(0));
      agreeing = agreeing + weight;
      equations.add(weight, px, py, d);
    }
    fit = equations.solve();
  }

  const Floats support = agreeing / seen;
  const IntMask is_kept = both(has_match, support > FitModels::kLeastSupport);
  const auto keep = [&](const Vector2<Raster<float>>& rasters, Floats u, Floats v) {
    write(at, rasters, where(is_kept, FloatVector{u, v}, zero));
  };
  const auto& [u, v, tilt] = fit;
  keep(step.models.affine.at_centre, own.u + u.one, own.v + v.one);
  keep(step.models.affine.by_x, u.x - u.one * tilt.u, v.x - v.one * tilt.u);
  keep(step.models.affine.by_y, u.y - u.one * tilt.v, v.y - v.one * tilt.v);
  keep(step.models.tilt, tilt.u, tilt.v);
  const Ints length = rounded((1.0F - support) * static_cast<float>(kUnsupportedLength));
  at.write(step.lengths, where(is_kept, length, ints(kEndlessLength)));
}

}  // namespace costvol::flow::COSTVOL_TARGET
