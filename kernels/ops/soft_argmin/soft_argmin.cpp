#include "kernels/ops/soft_argmin/soft_argmin.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/soft_argmin/soft_argmin.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
#include "kernels/ops/soft_argmin/soft_argmin-inl.h"

namespace costvol::ops::HWY_NAMESPACE {

/// Those of the `j`th pixel that each cell has in row `y` of the result.
template <class L>
class ResizedLogits {
 public:
  using Real = typename L::Real;
  using Values = typename L::Values;

  ResizedLogits(const Argmin& step, const L& lanes, int cell_row, int y, int j)
      : step_(step),
        lanes_(lanes),
        cell_row_(cell_row),
        y_(y),
        columns_(lanes.map(Column{step.across, j})) {
    const Values right = lanes.map(
        [&](int cell, int x) { return x < 0 ? 0 : step.across.fraction<Real>(cell, x); }, columns_);
    const Real down = step.down.fraction<Real>(cell_row, y);
    const auto sign = static_cast<Real>(step.sign);
    for (int corner = 0; corner < 4; ++corner)
      weights[corner] =
          sign * (corner < 2 ? 1 - down : down) * (corner % 2 == 0 ? Real{1} - right : right);
  }

  /// Calls `visit(d, logit, the weight of the next cell)`, and `after(cell)`.
  template <class Visit, class After>
  void walk(const Visit& visit, const After& after) const {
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
  void for_each(const Visit& visit) const {
    walk([&](int d, const Values& logit, Real /*fraction*/) { visit(d, logit); },
         [](int /*cell*/) {});
  }

  Values value(int d) const {
    if (!step_.values) return lanes_.all(static_cast<Real>(d));
    const auto row = step_.values(lanes_.item, d, y_);
    return row.stride == 0 ? lanes_.all(lanes_.read(row, 0)) : load(row);
  }

  /// Rows of the full size.
  template <class FullRow>
  Values load(const FullRow& row) const {
    return lanes_.map([&](int /*cell*/, int x) { return x < 0 ? 0 : lanes_.read(row, x); },
                      columns_);
  }
  void store(const Row<false>& row, const Values& values) const {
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
    int operator()(int cell) const {
      const int x = across.first_in(cell) + j;
      return across.has(cell, x) ? x : -1;
    }
    const Resizing& across;
    int j;
  };

  Values layer(int d) const {
    const auto upper = step_.cost(lanes_.item, d, cell_row_);
    const auto lower = step_.cost(lanes_.item, d, smaller(cell_row_ + 1, step_.down.from - 1));
    return weights[0] * lanes_.load(upper) + weights[1] * lanes_.load(upper, 1) +
           weights[2] * lanes_.load(lower) + weights[3] * lanes_.load(lower, 1);
  }

  const Argmin& step_;
  const L& lanes_;
  int cell_row_;
  int y_;
  typename L::template Each<int> columns_;
};

template <class L>
struct Softmax {
  using Values = typename L::Values;

  Softmax(const L& lanes, const ResizedLogits<L>& logits)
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
  Values slope(const Values& logit, const Values& value) const {
    return falling_exp(logit - highest) * (value - mean);
  }

  Values highest;
  Values sum;
  Values mean;
};

template <class L>
void compute(const ResizedArgmin& step, const L& lanes) {
  const int y = step.down.first_in(lanes.y) + lanes.outer;
  if (!step.down.has(lanes.y, y)) return;
  const ResizedLogits<L> logits(step, lanes, lanes.y, y, lanes.inner);
  logits.store(step.out(lanes.item, 0, y), Softmax<L>(lanes, logits).mean);
}

template <class L>
void compute(const ResizedArgminShares& step, const L& lanes) {
  using Values = typename L::Values;
  using Real = typename L::Real;
  const int cell_row = 2 * lanes.y + step.parity;
  const auto share = [&](int d, int corner) {
    const int y = cell_row + corner / 2;
    auto row = step.sums(lanes.item, d, y).only_if(y < step.down.from);
    row.offset = row[corner % 2];
    row.columns.end -= corner % 2;
    return row;
  };
  const Span rows = step.down.in(cell_row);
  for (int y = rows.begin; y < rows.end; ++y) {
    for (int j = 0; j < step.across.most; ++j) {
      const ResizedLogits<L> logits(step, lanes, cell_row, y, j);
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
        for (int corner = 0; corner < 4; ++corner)
          lanes.store(share(d, corner),
                      lanes.load(share(d, corner)) + logits.weights[corner] * (grad * near));
        near = far;
        far = lanes.all(0);
      });
    }
  }
}

}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

COSTVOL_DEFINE_RUN(ArgminStep)
