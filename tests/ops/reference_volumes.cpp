#include "tests/ops/reference_volumes.h"

#include <cmath>
#include <vector>

namespace costvol::reference {
namespace {

using test::values_of;
using test::zeros;

// An element of an input with its gradient, or the zero outside the image.
struct Element {
  double value = 0;
  double* gradient = nullptr;
};

class Operand {
 public:
  Operand(const Array& values, const Array& gradient)
      : shape_(values.shape()),
        values_(values_of(values).data()),
        gradient_(values_of(gradient).data()) {}

  Element operator()(std::int64_t n, std::int64_t c, std::int64_t y, std::int64_t x) const {
    if (y < 0 || y >= shape_[2] || x < 0 || x >= shape_[3]) return {};
    const std::int64_t index = ((n * shape_[1] + c) * shape_[2] + y) * shape_[3] + x;
    return {values_[index], gradient_ + index};
  }

 private:
  Dims shape_;
  const double* values_;
  double* gradient_;
};

// One term of an output's sum, and its share of both gradients.
void add_term(Comparison comparison, double weight, Element a, Element b, double& out,
              double grad_out) {
  const bool multiplies = comparison == Comparison::multiply;
  const double sign = (a.value > b.value ? 1 : 0) - (a.value < b.value ? 1 : 0);
  out += weight * (multiplies ? a.value * b.value : std::abs(a.value - b.value));
  if (a.gradient != nullptr) *a.gradient += weight * grad_out * (multiplies ? b.value : sign);
  if (b.gradient != nullptr) *b.gradient += weight * grad_out * (multiplies ? a.value : -sign);
}

Results zeros_like(const Array& a, const Array& b, const Array& out) {
  return {zeros(out.shape()), {zeros(a.shape()), zeros(b.shape())}};
}

// Calls `visit(coarse, fine, weight)` with the indices of each pooled pixel and one that it
// averages.
template <class Visit>
void for_each_pooled(const Array& coarse, const Array& fine, bool along_rows, const Visit& visit) {
  const Dims& shape = coarse.shape();
  const int rows = along_rows ? 1 : 2;
  for (std::int64_t index = 0; index < element_count(shape); ++index) {
    const Dims at = test::indices_of(index, shape);
    for (int i = 0; i < 2 * rows; ++i) {
      const std::int64_t row = (at[0] * shape[1] + at[1]) * fine.shape()[2] + rows * at[2] + i / 2;
      visit(index, row * fine.shape()[3] + 2 * at[3] + i % 2, 0.5 / rows);
    }
  }
}

}  // namespace

Results correlation(const Array& a, const Array& b, const Array& grad_out,
                    const CorrelationOptions& options) {
  Results results = zeros_like(a, b, grad_out);
  const Operand first(a, results.gradients[0]);
  const Operand second(b, results.gradients[1]);
  const int groups = options.groups.value_or(1);
  const std::int64_t channels = a.shape()[1] / groups;
  const int rank = grad_out.rank();
  const Dims shape{a.shape()[0],
                   groups,
                   options.patch.y,
                   options.patch.x,
                   grad_out.shape()[rank - 2],
                   grad_out.shape()[rank - 1]};
  const auto terms = static_cast<double>(channels * options.kernel.x * options.kernel.y);
  const double scale = options.scale / (options.average ? terms : 1);
  const auto out = values_of(results.out);
  const auto gradient = values_of(grad_out);
  for (std::size_t index = 0; index < out.size(); ++index) {
    const Dims at = test::indices_of(static_cast<std::int64_t>(index), shape);
    const std::int64_t dy = options.first_displacement().y + at[2] * options.step.y;
    const std::int64_t dx = options.first_displacement().x + at[3] * options.step.x;
    for (int i = 0; i < options.kernel.y; ++i) {
      for (int j = 0; j < options.kernel.x; ++j) {
        const std::int64_t y =
            at[4] * options.stride.y - options.padding.y + i * options.dilation.y;
        const std::int64_t x =
            at[5] * options.stride.x - options.padding.x + j * options.dilation.x;
        for (std::int64_t c = at[1] * channels; c < (at[1] + 1) * channels; ++c) {
          add_term(options.comparison, scale, first(at[0], c, y, x),
                   second(at[0], c, y + dy, x + dx), out[index], gradient[index]);
        }
      }
    }
  }
  return results;
}

Results row_pairs(const Array& a, const Array& b, const Array& grad_out,
                  const RowPairsOptions& options) {
  Results results = zeros_like(a, b, grad_out);
  const Operand first(a, results.gradients[0]);
  const Operand second(b, results.gradients[1]);
  const auto out = values_of(results.out);
  const auto gradient = values_of(grad_out);
  for (std::size_t index = 0; index < out.size(); ++index) {
    const Dims at = test::indices_of(static_cast<std::int64_t>(index), grad_out.shape());
    for (std::int64_t c = 0; c < a.shape()[3]; ++c) {
      add_term(options.comparison, options.scale, first(at[0], at[1], at[2], c),
               second(at[0], at[1], at[3], c), out[index], gradient[index]);
    }
  }
  return results;
}

Results lookup(const Array& a, const Array& b, const Array& coords, const Array& grad_out,
               const LookupOptions& options) {
  Results results = zeros_like(a, b, grad_out);
  std::vector<Array> levels = {b};
  std::vector<Array> gradients = {results.gradients[1]};
  for (int level = 1; level < options.levels; ++level) {
    Dims shape = levels.back().shape();
    shape[2] /= options.along_rows ? 1 : 2;
    shape[3] /= 2;
    levels.push_back(zeros(shape));
    gradients.push_back(zeros(shape));
    const auto coarse = values_of(levels[level]);
    const auto fine = values_of(levels[level - 1]);
    for_each_pooled(levels[level], levels[level - 1], options.along_rows,
                    [&](auto i, auto j, double weight) { coarse[i] += weight * fine[j]; });
  }

  const Operand first(a, results.gradients[0]);
  const Dims& size = a.shape();
  const int radius_y = options.along_rows ? 0 : options.radius.y;
  const Dims shape{size[0],          options.levels, 2 * options.radius.x + 1,
                   2 * radius_y + 1, size[2],        size[3]};
  const double scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(size[1])));
  const auto out = values_of(results.out);
  const auto gradient = values_of(grad_out);
  for (std::size_t index = 0; index < out.size(); ++index) {
    const Dims at = test::indices_of(static_cast<std::int64_t>(index), shape);
    const auto centre = [&](int axis) {
      return coords.at<double>(at[0], axis, at[4], at[5]) / (1 << at[1]);
    };
    const double x = centre(0) + static_cast<double>(at[2] - options.radius.x);
    const double y = options.along_rows ? static_cast<double>(at[4])
                                        : centre(1) + static_cast<double>(at[3] - radius_y);
    if (!(std::abs(x) < 1e9 && std::abs(y) < 1e9)) continue;
    const Operand second(levels[at[1]], gradients[at[1]]);
    for (int corner = 0; corner < (options.along_rows ? 2 : 4); ++corner) {
      const auto column = static_cast<std::int64_t>(std::floor(x)) + corner % 2;
      const auto row = static_cast<std::int64_t>(std::floor(y)) + corner / 2;
      const double weight = (1 - std::abs(x - static_cast<double>(column))) *
                            (1 - std::abs(y - static_cast<double>(row)));
      for (std::int64_t c = 0; c < size[1]; ++c) {
        add_term(Comparison::multiply, scale * weight, first(at[0], c, at[4], at[5]),
                 second(at[0], c, row, column), out[index], gradient[index]);
      }
    }
  }

  for (int level = options.levels - 1; level > 0; --level) {
    const auto coarse = values_of(gradients[level]);
    const auto fine = values_of(gradients[level - 1]);
    for_each_pooled(levels[level], levels[level - 1], options.along_rows,
                    [&](auto i, auto j, double weight) { fine[j] += weight * coarse[i]; });
  }
  return results;
}

}  // namespace costvol::reference
