// The fit, by the normal equations of all eight unknowns at once.
#include <array>
#include <cmath>
#include <numeric>

#include "tests/flow/reference.h"

namespace costvol::reference {
namespace {

// The shift, the slopes along x and along y, and the tilt: u and v of each.
constexpr int kUnknowns = 8;
using Unknowns = std::array<double, kUnknowns>;

class LeastSquares {
 public:
  void add(double weight, const Unknowns& coefficients, double value) {
    for (int i = 0; i < kUnknowns; ++i) {
      for (int j = 0; j < kUnknowns; ++j) {
        matrix_[i][j] += weight * coefficients[i] * coefficients[j];
      }
      right_[i] += weight * coefficients[i] * value;
    }
  }

  // The matrix is positive definite, so elimination needs no pivoting.
  Unknowns solution() const {
    auto matrix = matrix_;
    Unknowns right = right_;
    for (int pivot = 0; pivot < kUnknowns; ++pivot) {
      for (int i = 0; i < kUnknowns; ++i) {
        if (i == pivot) continue;
        const double factor = matrix[i][pivot] / matrix[pivot][pivot];
        for (int j = 0; j < kUnknowns; ++j) matrix[i][j] -= factor * matrix[pivot][j];
        right[i] -= factor * right[pivot];
      }
    }
    for (int i = 0; i < kUnknowns; ++i) right[i] /= matrix[i][i];
    return right;
  }

 private:
  std::array<Unknowns, kUnknowns> matrix_{};
  Unknowns right_{};
};

LeastSquares priors_of_a_shift() {
  constexpr Unknowns kWeights = {1e-3, 1e-3, 10, 10, 10, 10, 1e6, 1e6};
  LeastSquares priors;
  for (int i = 0; i < kUnknowns; ++i) {
    Unknowns only{};
    only[i] = 1;
    priors.add(kWeights[i], only, 0);
  }
  return priors;
}

Model fit_model(const Field& matches, const flow::SupportRings& rings, int x, int y) {
  LeastSquares equations = priors_of_a_shift();
  Unknowns fit{};
  const auto predicted = [&](const Unknowns& coefficients) {
    return std::inner_product(fit.begin(), fit.end(), coefficients.begin(), 0.0);
  };
  double agreeing = 0;
  double seen = 1e-3;
  for (int ring = 0; ring < flow::SupportRings::kRings; ++ring) {
    for (int i = 0; i < rings.counts[ring]; ++i) {
      const auto [dx, dy] = rings.samples[ring][i];
      const bool exists = matches.contains(x + dx, y + dy);
      seen += exists ? 1 : 0.5;
      if (!exists || matches(x + dx, y + dy) == kUnmatched) continue;
      const Vector p{4.0 * dx, 4.0 * dy};
      const Vector d = matches(x + dx, y + dy) - matches(x, y);
      const Vector q = p + d;
      const Unknowns for_u{1, 0, p.u, 0, p.v, 0, -p.u * q.u, -p.v * q.u};
      const Unknowns for_v{0, 1, 0, p.u, 0, p.v, -p.u * q.v, -p.v * q.v};
      const double miss =
          std::hypot(d.u - predicted(for_u), d.v - predicted(for_v)) / rings.tolerances[ring];
      if (miss >= 1) continue;
      const double weight = std::pow(1 - miss * miss, 2);
      agreeing += weight;
      equations.add(weight, for_u, d.u);
      equations.add(weight, for_v, d.v);
    }
    fit = equations.solution();
  }
  const double support = agreeing / seen;
  if (support <= 0.2) return {};
  // A model has its shift outside the division by 1 + t.
  const Vector shift{fit[0], fit[1]};
  return {{matches(x, y) + shift, Vector{fit[2], fit[3]} - shift * fit[6],
           Vector{fit[4], fit[5]} - shift * fit[7]},
          {fit[6], fit[7]},
          static_cast<std::int32_t>(std::lrint(400 * (1 - support)))};
}

}  // namespace

Grid<Model> fit_models(const Field& matches, const flow::SupportRings& rings) {
  return grid_like<Model>(matches, [&](int x, int y) {
    return matches(x, y) == kUnmatched ? Model{} : fit_model(matches, rings, x, y);
  });
}

}  // namespace costvol::reference
