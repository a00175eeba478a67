// From probes to a survey. Each probe starts a guess at the drift, through itself and two others.
// The guess that most probes agree with is polished by least squares, in sums of whole numbers,
// with a tolerance that narrows from round to round.
#pragma once

#include "kernels/stereo/probe.h"

namespace costvol::stereo {

inline constexpr int kDriftRounds = 3;
/// A slope lets more probes agree by chance than a mere shift does.
inline constexpr int kLeastAgreeing = 8;
inline constexpr int kLeastAgreeingOnAShift = 5;
/// In rows. A probe agrees within the first, and a drift below the second is left alone.
inline constexpr float kDropTolerance = 0.4F;
inline constexpr float kLeastDrift = 0.4F;
/// In rows at the border. A roll or a scale below this moves no columns.
inline constexpr float kLeastSidewaysDrift = 0.8F;
/// In rows. If a drift of this much is not corrected, no probe counts as being on its row.
inline constexpr float kHarmfulDrift = 1.5F;

/// A matched probe in the right image: `u` and `v` from the frame's centre, in steps of `unit`.
struct DropSample {
  int u;
  int v;
  int drop;
  bool is_matched;
};

/// A drop is the sum of these terms, each with its factor.
struct DropTerms {
  enum Index { kShift, kRoll, kScale, kKeystone, kCount };
  /// It brings the keystone's term to the size of the others.
  static constexpr int kKeystoneDivisor = 128;
  int values[kCount];

  COSTVOL_HOST_DEVICE static DropTerms of(const DropSample& sample) {
    return {{1, sample.u, sample.v, sample.u * sample.v / kKeystoneDivisor}};
  }
};

/// In the units of the samples.
struct DropField {
  float factors[DropTerms::kCount];

  COSTVOL_HOST_DEVICE bool holds(const DropSample& sample, float tolerance) const {
    const DropTerms terms = DropTerms::of(sample);
    auto misfit = static_cast<float>(sample.drop);
    for (int i = 0; i < DropTerms::kCount; ++i)
      misfit -= factors[i] * static_cast<float>(terms.values[i]);
    return sample.is_matched && fabsf(misfit) < tolerance * kDropUnits;
  }
};

/// The upper half of the normal equations, row by row, each with its right side.
struct DropMoments {
  static constexpr int kTerms = DropTerms::kCount;
  static constexpr int kSize = kTerms * (kTerms + 3) / 2;
  int sums[kSize];

  COSTVOL_HOST_DEVICE static DropMoments of(const DropSample& sample, const DropField& field,
                                            int round) {
    DropMoments moments{};
    if (!field.holds(sample, kDropTolerance * static_cast<float>(kDriftRounds - round)))
      return moments;
    const DropTerms terms = DropTerms::of(sample);
    int next = 0;
    for (int i = 0; i < kTerms; ++i) {
      for (int j = i; j < kTerms; ++j) moments.sums[next++] = terms.values[i] * terms.values[j];
      moments.sums[next++] = terms.values[i] * sample.drop;
    }
    return moments;
  }

  COSTVOL_HOST_DEVICE int probes() const { return sums[0]; }

  /// A slope stays 0 unless it stands well clear of the probes' scatter, as they may all lie in one
  /// part of the image. After elimination, the diagonal says how well each term is pinned down.
  COSTVOL_HOST_DEVICE DropField solve(float least_keystone) const {
    constexpr float kClear = 0.6F * kDropUnits;
    float rows[kTerms][kTerms + 1] = {};
    int next = 0;
    for (int i = 0; i < kTerms; ++i) {
      for (int j = i; j <= kTerms; ++j) rows[i][j] = static_cast<float>(sums[next++]);
      for (int above = 0; above < i; ++above) {
        const float share = rows[above][i] / rows[above][above];
        for (int j = i; j <= kTerms; ++j) rows[i][j] -= share * rows[above][j];
      }
      rows[i][i] = larger(rows[i][i], i == 0 ? 1.0F : 64.0F);
    }
    DropField field{};
    for (int i = kTerms - 1; i >= 0; --i) {
      float rest = rows[i][kTerms];
      for (int j = i + 1; j < kTerms; ++j) rest -= rows[i][j] * field.factors[j];
      const float factor = rest / rows[i][i];
      const bool is_slight = i == DropTerms::kKeystone && fabsf(factor) < least_keystone;
      field.factors[i] = i == 0 || (factor * rest > kClear * kClear && !is_slight) ? factor : 0;
    }
    return field;
  }
};

struct ProbeVotes {
  enum Index {
    kLeftTextured,
    kRightTextured,
    kIdentical,
    kMatched,
    kAhead,
    kBehind,
    kGrain,
    kContrast,
    kSize
  };
  int sums[kSize];
};

COSTVOL_HOST_DEVICE inline DropField guess_plane(const DropSample* samples, int count, int guess) {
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
  if (area == 0) return {{static_cast<float>(a.drop), 0, 0, 0}};
  const float per_u =
      static_cast<float>((b.drop - a.drop) * (c.v - a.v) - (c.drop - a.drop) * (b.v - a.v)) /
      static_cast<float>(area);
  const float per_v =
      static_cast<float>((c.drop - a.drop) * (b.u - a.u) - (b.drop - a.drop) * (c.u - a.u)) /
      static_cast<float>(area);
  return {{static_cast<float>(a.drop) - per_u * static_cast<float>(a.u) -
               per_v * static_cast<float>(a.v),
           per_u, per_v, 0}};
}

/// Among every `step`th sample from `first` on.
COSTVOL_HOST_DEVICE inline int support_of(const DropField& plane, const DropSample* samples,
                                          int first, int step) {
  int support = 0;
  for (int i = first; i < kMostProbes; i += step)
    support += plane.holds(samples[i], kDropTolerance) ? 1 : 0;
  return support;
}

/// The highest is that of the guess with the most support, and among those the first.
COSTVOL_HOST_DEVICE inline int rank_guess(int guess, int support) {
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

  /// A keystone of less than a row at the corners is mostly a lens's residual, which it fits badly.
  COSTVOL_HOST_DEVICE DropField solve(const DropMoments& moments) const {
    const auto per_row = static_cast<float>(4 * kDropUnits * DropTerms::kKeystoneDivisor);
    return moments.solve(per_row * static_cast<float>(unit() * unit()) /
                         static_cast<float>(frame.area()));
  }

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
             vote(probe.is_matched), vote(probe.is_matched && probe.disparity > 0),
             vote(probe.is_matched && probe.disparity < smaller(lowest_disparity, 0) - 1),
             left.grain + right.grain, left.contrast + right.contrast}};
  }

  COSTVOL_HOST_DEVICE void conclude(const ProbeVotes& all, const DropMoments& moments) const {
    const DropField field = solve(moments);
    const auto per_pixel = static_cast<float>(kDropUnits * unit());
    const float shift = field.factors[DropTerms::kShift] / kDropUnits;
    const float roll = field.factors[DropTerms::kRoll] / per_pixel;
    const float scale = field.factors[DropTerms::kScale] / per_pixel;
    const float keystone = field.factors[DropTerms::kKeystone] / per_pixel /
                           static_cast<float>(DropTerms::kKeystoneDivisor * unit());
    const float by_roll = fabsf(roll) * static_cast<float>(frame.width) / 2;
    const float by_scale = fabsf(scale) * static_cast<float>(frame.height) / 2;
    const float in_corner =
        fabsf(shift) + by_roll + by_scale + fabsf(keystone) * static_cast<float>(frame.area()) / 4;
    const Drift drift{shift,
                      roll,
                      scale,
                      keystone,
                      by_roll < kLeastSidewaysDrift ? 0 : roll,
                      by_scale < kLeastSidewaysDrift ? 0 : scale};
    const int agreeing = moments.probes();
    const int matched = all.sums[ProbeVotes::kMatched];
    const bool is_shift = roll == 0 && scale == 0 && keystone == 0;
    const bool is_sure =
        agreeing >= (is_shift ? kLeastAgreeingOnAShift : kLeastAgreeing) && 2 * agreeing > matched;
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
                      all.sums[ProbeVotes::kAhead],
                      all.sums[ProbeVotes::kBehind],
                      corrects_drift || in_corner < kHarmfulDrift ? agreeing : 0};
  }
};

void fit_drift(const Cpu& cpu, const DriftFitArgs& args);
void fit_drift(const Cuda& cuda, const DriftFitArgs& args);

}  // namespace costvol::stereo
