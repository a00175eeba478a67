// The normal equations for a small change to a rigid motion: three turns, and then three shifts.
#pragma once

#include "kernels/motion/rigid.h"

namespace costvol::motion {

inline constexpr int kFreedoms = 6;

struct Equations {
  static constexpr int kTriangle = kFreedoms * (kFreedoms + 1) / 2;
  /// After the matrix's lower triangle and the gradient come these.
  enum Sum : std::uint8_t {
    kSquares = kTriangle + kFreedoms,
    kWeights,
    kInliers,
    kTrusted,
    kChanged,
    kSums
  };

  float sums[kSums];

  COSTVOL_HOST_DEVICE static constexpr int place_of(int row, int column) {
    return row * (row + 1) / 2 + column;
  }

  /// A miss in disparity has the errors of two matches, and tells little.
  static constexpr float kDisparityShare = 0.3F;

  /// Squared.
  COSTVOL_HOST_DEVICE static float size_of(const Vector& miss) {
    const Vector weighed{miss.x, miss.y, miss.z * kDisparityShare};
    return weighed.dot(weighed);
  }

  /// `miss` is the sighting of `moved` less the one that was made.
  COSTVOL_HOST_DEVICE void add(const StereoCamera& camera, const Vector& moved, float nearness,
                               const Vector& miss, float weight) {
    const float growth = StereoCamera::growth_of(moved);
    const auto add_row = [&](const Vector& by_point, float error) {
      const Vector by_turn = moved.cross(by_point);
      const Vector by_shift = by_point * nearness;
      const float row[kFreedoms] = {by_turn.x,  by_turn.y,  by_turn.z,
                                    by_shift.x, by_shift.y, by_shift.z};
      for (int i = 0; i < kFreedoms; ++i) {
        for (int j = 0; j <= i; ++j) sums[place_of(i, j)] += weight * row[i] * row[j];
        sums[kTriangle + i] += weight * row[i] * error;
      }
    };
    add_row(Vector{1, 0, -moved.x * growth} * (camera.fx * growth), miss.x);
    add_row(Vector{0, 1, -moved.y * growth} * (camera.fy * growth), miss.y);
    add_row({0, 0, -kDisparityShare * camera.reach * nearness * growth * growth},
            kDisparityShare * miss.z);
    sums[kSquares] += weight * size_of(miss);
    sums[kWeights] += weight;
  }

  /// By Cholesky's method, without its roots.
  COSTVOL_HOST_DEVICE Rigid<float> best_change() const {
    // It keeps the equations solvable where all points are far, or in a line.
    constexpr double kDamping = 1e-3;
    double lower[kTriangle];
    double inverse_pivots[kFreedoms];
    double change[kFreedoms];
    for (int i = 0; i < kFreedoms; ++i) {
      for (int j = 0; j <= i; ++j) {
        double rest = sums[place_of(i, j)];
        for (int k = 0; k < j; ++k)
          rest -= lower[place_of(i, k)] * lower[place_of(j, k)] * inverse_pivots[k];
        lower[place_of(i, j)] = rest;
      }
      inverse_pivots[i] = 1 / larger(lower[place_of(i, i)], kDamping);
      change[i] = -sums[kTriangle + i];
      for (int k = 0; k < i; ++k) change[i] -= lower[place_of(i, k)] * change[k];
      change[i] *= inverse_pivots[i];
    }
    for (int i = kFreedoms - 1; i >= 0; --i) {
      for (int k = i + 1; k < kFreedoms; ++k)
        change[i] -= lower[place_of(k, i)] * inverse_pivots[i] * change[k];
    }
    // Nonsense stays finite, and is outvoted later.
    const auto at = [&](int i) { return static_cast<float>(clamped(change[i], -1e3, 1e3)); };
    return Rigid<float>::slight({at(0), at(1), at(2)}, {at(3), at(4), at(5)});
  }
};

}  // namespace costvol::motion
