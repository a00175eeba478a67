// From probes to a survey. Each probe starts a guess at the drift, through itself and two others.
// The guess that most probes agree with is polished by least squares, in sums of whole numbers.
#pragma once

#include "kernels/stereo/probe.h"

namespace costvol::stereo {

inline constexpr int kDriftRounds = 2;
inline constexpr int kLeastAgreeing = 8;
/// In rows. A probe agrees within the first, and a drift below the second is left alone.
inline constexpr float kDropTolerance = 0.4F;
inline constexpr float kLeastDrift = 0.4F;
/// In rows at the border. A roll or a scale below this moves no columns.
inline constexpr float kLeastSidewaysDrift = 0.8F;

/// A matched probe in the right image: `u` and `v` from the frame's centre, in steps of `unit`.
struct DropSample {
  int u;
  int v;
  int drop;
  bool is_matched;
};

/// In the units of the samples.
struct DropPlane {
  float middle;
  float per_u;
  float per_v;

  COSTVOL_HOST_DEVICE bool holds(const DropSample& sample) const {
    const float expected =
        middle + per_u * static_cast<float>(sample.u) + per_v * static_cast<float>(sample.v);
    return sample.is_matched &&
           fabsf(static_cast<float>(sample.drop) - expected) < kDropTolerance * kDropUnits;
  }
};

/// What a probe adds to each sum.
struct DropMoments {
  enum Index { kCount, kU, kV, kDrop, kUU, kVV, kUV, kUDrop, kVDrop, kSize };
  int sums[kSize];

  COSTVOL_HOST_DEVICE static DropMoments of(const DropSample& sample, const DropPlane& plane) {
    if (!plane.holds(sample)) return {};
    const auto [u, v, drop, is_matched] = sample;
    return {{1, u, v, drop, u * u, v * v, u * v, u * drop, v * drop}};
  }

  /// A slope stays 0 unless it stands well clear of the probes' scatter, as they may all lie in one
  /// part of the image.
  COSTVOL_HOST_DEVICE DropPlane plane() const {
    const auto count = static_cast<float>(larger(sums[kCount], 1));
    const auto mean = [&](Index index) { return static_cast<float>(sums[index]) / count; };
    const auto centred = [&](Index product, Index a, Index b) {
      return static_cast<float>(sums[product]) - mean(a) * static_cast<float>(sums[b]);
    };
    const float uu = centred(kUU, kU, kU) + 1;
    const float vv = centred(kVV, kV, kV) + 1;
    const float uv = centred(kUV, kU, kV);
    const float determinant = larger(uu * vv - uv * uv, 1.0F);
    const auto slope = [&](float pull, float other_pull, float other_spread) {
      constexpr float kClear = 0.6F * kDropUnits;
      const float value = (pull * other_spread - other_pull * uv) / determinant;
      return value * value * determinant > kClear * kClear * other_spread ? value : 0;
    };
    const float per_u = slope(centred(kUDrop, kU, kDrop), centred(kVDrop, kV, kDrop), vv);
    const float per_v = slope(centred(kVDrop, kV, kDrop), centred(kUDrop, kU, kDrop), uu);
    return {mean(kDrop) - per_u * mean(kU) - per_v * mean(kV), per_u, per_v};
  }
};

struct ProbeVotes {
  enum Index {
    kLeftTextured,
    kRightTextured,
    kIdentical,
    kMatched,
    kBehind,
    kGrain,
    kContrast,
    kSize
  };
  int sums[kSize];
};

COSTVOL_HOST_DEVICE inline DropPlane guess_plane(const DropSample* samples, int count, int guess) {
  const auto matched_from = [&](int start) {
    int index = start % count;
    for (int i = 0; i < count && !samples[index].is_matched; ++i)
      index = index + 1 < count ? index + 1 : 0;
    return samples[index];
  };
  const DropSample a = matched_from(guess);
  const DropSample b = matched_from(37 * guess + 43);
  const DropSample c = matched_from(59 * guess + 85);
  const int area = (b.u - a.u) * (c.v - a.v) - (c.u - a.u) * (b.v - a.v);
  if (area == 0) return {static_cast<float>(a.drop), 0, 0};
  const float per_u =
      static_cast<float>((b.drop - a.drop) * (c.v - a.v) - (c.drop - a.drop) * (b.v - a.v)) /
      static_cast<float>(area);
  const float per_v =
      static_cast<float>((c.drop - a.drop) * (b.u - a.u) - (b.drop - a.drop) * (c.u - a.u)) /
      static_cast<float>(area);
  return {static_cast<float>(a.drop) - per_u * static_cast<float>(a.u) -
              per_v * static_cast<float>(a.v),
          per_u, per_v};
}

/// The highest is that of the guess with the most support, and among those the first.
COSTVOL_HOST_DEVICE inline int rank_guess(const DropSample* samples, int count, int guess) {
  const DropPlane plane = guess_plane(samples, count, guess);
  int support = 0;
  for (int i = 0; i < count; ++i) support += plane.holds(samples[i]) ? 1 : 0;
  return (support + 1) * kMostProbes - 1 - guess;
}
COSTVOL_HOST_DEVICE inline int guess_ranked(int rank) {
  return kMostProbes - 1 - rank % kMostProbes;
}

struct DriftFitArgs {
  const Probe* probes;
  int count;
  Size frame;
  int lowest_disparity;
  bool corrects_drift;
  bool minds_noise;
  Survey* survey;

  COSTVOL_HOST_DEVICE int unit() const { return 1 + larger(frame.width, frame.height) / 512; }

  COSTVOL_HOST_DEVICE DropSample sample(const Probe& probe) const {
    return {(probe.centre.x - probe.disparity) / unit(), probe.centre.y / unit(), probe.drop,
            probe.is_matched};
  }

  COSTVOL_HOST_DEVICE ProbeVotes votes(const Probe& probe) const {
    const auto vote = [](bool is_so) { return is_so ? 1 : 0; };
    const auto is_textured = [](Roughness own) {
      return own.contrast > own.grain + kWindowWidth * kWindowHeight;
    };
    const auto [left, right] = probe.roughness;
    return {{vote(is_textured(left)), vote(is_textured(right)), vote(probe.is_identical),
             vote(probe.is_matched),
             vote(probe.is_matched && probe.disparity < smaller(lowest_disparity, 0) - 2),
             left.grain + right.grain, left.contrast + right.contrast}};
  }

  COSTVOL_HOST_DEVICE void conclude(const ProbeVotes& all, const DropMoments& moments) const {
    const DropPlane plane = moments.plane();
    const auto per_pixel = static_cast<float>(kDropUnits * unit());
    const float shift = plane.middle / kDropUnits;
    const float roll = plane.per_u / per_pixel;
    const float scale = plane.per_v / per_pixel;
    const float by_roll = fabsf(roll) * static_cast<float>(frame.width) / 2;
    const float by_scale = fabsf(scale) * static_cast<float>(frame.height) / 2;
    const float in_corner = fabsf(shift) + by_roll + by_scale;
    const Drift drift{shift, roll, scale, by_roll < kLeastSidewaysDrift ? 0 : roll,
                      by_scale < kLeastSidewaysDrift ? 0 : scale};
    const int agreeing = moments.sums[DropMoments::kCount];
    const int matched = all.sums[ProbeVotes::kMatched];
    const bool is_sure = agreeing >= kLeastAgreeing && 2 * agreeing > matched;
    survey->drift = corrects_drift && is_sure && in_corner >= kLeastDrift ? drift : Drift{};
    survey->moves_a_row = !survey->drift.is_none() && in_corner >= 1;

    // Grain that is as strong as this is a projected or a printed pattern.
    constexpr int kMostNoise = (48 << (8 - kProbeShift)) * 2 * kWindowWidth * kWindowHeight;
    const int grain = all.sums[ProbeVotes::kGrain];
    survey->is_noisy = minds_noise && 3 * grain > 2 * all.sums[ProbeVotes::kContrast] &&
                       grain < kMostNoise * count;
    survey->probes = {count,
                      {all.sums[ProbeVotes::kLeftTextured], all.sums[ProbeVotes::kRightTextured]},
                      all.sums[ProbeVotes::kIdentical],
                      matched,
                      all.sums[ProbeVotes::kBehind],
                      agreeing};
  }
};

void fit_drift(const Cpu& cpu, const DriftFitArgs& args);
void fit_drift(const Cuda& cuda, const DriftFitArgs& args);

}  // namespace costvol::stereo
