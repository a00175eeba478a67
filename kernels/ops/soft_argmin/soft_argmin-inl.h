// The steps of soft_argmin.h, for the lanes of either back end.

namespace costvol::ops::COSTVOL_TARGET {

template <class L>
struct Softmax {
  using Values = typename L::Values;

  /// `logits.for_each(visit)` calls `visit(d, logit)`.
  template <class Logits>
  COSTVOL_LANEWISE Softmax(const L& lanes, const Logits& logits)
      : highest(lanes.all(-INFINITY)), sum(lanes.all(0)), mean(lanes.all(0)) {
    logits.for_each([&](int /*d*/, const Values& logit) { highest = maximum(highest, logit); });
    logits.for_each([&](int d, const Values& logit) {
      const Values weight = falling_exp(logit - highest);
      sum = sum + weight;
      mean = mean + weight * logits.value(d);
    });
    mean = mean / sum;
  }

  /// Times `sum`.
  COSTVOL_LANEWISE Values slope(const Values& logit, const Values& value) const {
    return falling_exp(logit - highest) * (value - mean);
  }

  Values highest;
  Values sum;
  Values mean;
};

template <class L>
struct PlainLogits {
  using Real = typename L::Real;

  template <class Visit>
  COSTVOL_LANEWISE void for_each(const Visit& visit) const {
    for (int d = 0; d < step.depth.from; ++d)
      visit(d, static_cast<Real>(step.sign) * lanes.load(step.cost(lanes.item, d, lanes.y)));
  }

  COSTVOL_LANEWISE auto value(int d) const {
    if (!step.values) return lanes.all(static_cast<Real>(d));
    const auto row = step.values(lanes.item, d, lanes.y);
    return row.stride == 0 ? lanes.all(lanes.read(row, 0)) : lanes.load(row);
  }

  const Argmin& step;
  const L& lanes;
};

template <class L>
COSTVOL_LANEWISE void compute(const PlainArgmin& step, const L& lanes) {
  const PlainLogits<L> logits{step, lanes};
  const Softmax<L> softmax(lanes, logits);
  const auto out = step.out(lanes.item, 0, lanes.y);
  if (!step.grad_cost) return lanes.store(out, softmax.mean);
  const auto grad = static_cast<typename L::Real>(step.sign) * lanes.load(out) / softmax.sum;
  logits.for_each([&](int d, const typename L::Values& logit) {
    lanes.store(step.grad_cost(lanes.item, d, lanes.y),
                grad * softmax.slope(logit, logits.value(d)));
  });
}

/// Those of the `j`th pixel that each cell has in row `y` of the result.
template <class L>
class ResizedLogits {
 public:
  using Real = typename L::Real;
  using Values = typename L::Values;

  COSTVOL_LANEWISE ResizedLogits(const Argmin& step, const L& lanes, int y, int j)
      : step_(step), lanes_(lanes), y_(y), columns_(lanes.map(Column{step.across, j})) {
    const Values right = lanes.map(
        [&](int cell, int x) { return x < 0 ? 0 : step.across.fraction<Real>(cell, x); }, columns_);
    const Real down = step.down.fraction<Real>(lanes.y, y);
    const auto sign = static_cast<Real>(step.sign);
    COSTVOL_UNROLL_ON_GPU
    for (int corner = 0; corner < 4; ++corner)
      weights[corner] =
          sign * (corner < 2 ? 1 - down : down) * (corner % 2 == 0 ? Real{1} - right : right);
  }

  /// Calls `visit(d, logit, the weight of the next cell)`, and `after(cell)`.
  template <class Visit, class After>
  COSTVOL_LANEWISE void walk(const Visit& visit, const After& after) const {
    const Resizing& depth = step_.depth;
    Values near = layer(0);
    for (int cell = 0, d = 0; cell < depth.from; ++cell) {
      const Values far = cell + 1 < depth.from ? layer(cell + 1) : near;
      for (; depth.has(cell, d); ++d) {
        const Real fraction = depth.fraction<Real>(cell, d);
        visit(d, (1 - fraction) * near + fraction * far, fraction);
      }
      after(cell);
      near = far;
    }
  }
  template <class Visit>
  COSTVOL_LANEWISE void for_each(const Visit& visit) const {
    walk([&](int d, const Values& logit, Real /*fraction*/) { visit(d, logit); },
         [](int /*cell*/) {});
  }

  COSTVOL_LANEWISE Values value(int d) const {
    if (!step_.values) return lanes_.all(static_cast<Real>(d));
    const auto row = step_.values(lanes_.item, d, y_);
    return row.stride == 0 ? lanes_.all(lanes_.read(row, 0)) : load(row);
  }

  /// Rows of the full size.
  template <class FullRow>
  COSTVOL_LANEWISE Values load(const FullRow& row) const {
    return lanes_.map([&](int /*cell*/, int x) { return x < 0 ? 0 : lanes_.read(row, x); },
                      columns_);
  }
  COSTVOL_LANEWISE void store(const Row<false>& row, const Values& values) const {
    lanes_.each(
        [&](int /*cell*/, int x, Real value) {
          if (x >= 0) lanes_.write(row, x, value);
        },
        columns_, values);
  }

  Values weights[4];  ///< Of the cell's corners, with the sign.

 private:
  /// -1 if the cell has fewer pixels.
  struct Column {
    COSTVOL_LANEWISE int operator()(int cell) const {
      const int x = across.first_in(cell) + j;
      return across.has(cell, x) ? x : -1;
    }
    const Resizing& across;
    int j;
  };

  COSTVOL_LANEWISE Values layer(int d) const {
    const auto upper = step_.cost(lanes_.item, d, lanes_.y);
    const auto lower = step_.cost(lanes_.item, d, smaller(lanes_.y + 1, step_.down.from - 1));
    return weights[0] * lanes_.load(upper) + weights[1] * lanes_.load(upper, 1) +
           weights[2] * lanes_.load(lower) + weights[3] * lanes_.load(lower, 1);
  }

  const Argmin& step_;
  const L& lanes_;
  int y_;
  typename L::template Each<int> columns_;
};

template <class L>
COSTVOL_LANEWISE void compute(const ResizedArgmin& step, const L& lanes) {
  const int y = step.down.first_in(lanes.y) + lanes.outer;
  if (!step.down.has(lanes.y, y)) return;
  const ResizedLogits<L> logits(step, lanes, y, lanes.inner);
  logits.store(step.out(lanes.item, 0, y), Softmax<L>(lanes, logits).mean);
}

template <class L>
COSTVOL_LANEWISE void compute(const ResizedArgminShares& step, const L& lanes) {
  using Values = typename L::Values;
  using Real = typename L::Real;
  const auto share = [&](int d, int corner) { return step.shares(lanes.item, d, corner, lanes.y); };
  for (int d = 0; d < step.depth.from; ++d) {
    for (int corner = 0; corner < 4; ++corner) lanes.store(share(d, corner), lanes.all(0));
  }
  const Span rows = step.down.in(lanes.y);
  for (int y = rows.begin; y < rows.end; ++y) {
    for (int j = 0; j < step.across.most; ++j) {
      const ResizedLogits<L> logits(step, lanes, y, j);
      const Softmax<L> softmax(lanes, logits);
      const Values grad = logits.load(step.out(lanes.item, 0, y)) / softmax.sum;
      Values near = lanes.all(0);
      Values far = lanes.all(0);
      const auto divide = [&](int d, const Values& logit, Real fraction) {
        const Values slope = softmax.slope(logit, logits.value(d));
        near = near + (1 - fraction) * slope;
        far = far + fraction * slope;
      };
      logits.walk(divide, [&](int d) {
        COSTVOL_UNROLL_ON_GPU
        for (int corner = 0; corner < 4; ++corner)
          lanes.store(share(d, corner),
                      lanes.load(share(d, corner)) + logits.weights[corner] * (grad * near));
        near = far;
        far = lanes.all(0);
      });
    }
  }
}

template <class L>
COSTVOL_LANEWISE void compute(const ResizedArgminGradient& step, const L& lanes) {
  auto sum = lanes.all(0);
  for (int corner = 0; corner < 4; ++corner) {
    const int y = lanes.y - corner / 2;
    sum = sum + lanes.load(step.shares(lanes.item, lanes.outer, corner, y).only_if(y >= 0),
                           -(corner % 2));
  }
  lanes.store(step.grad_cost(lanes.item, lanes.outer, lanes.y), sum);
}

}  // namespace costvol::ops::COSTVOL_TARGET
