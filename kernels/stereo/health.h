// Adds a frame's tiles up, and names what is wrong with it.
#pragma once

#include <cmath>

#include "core/backend.h"
#include "costvol/stereo.h"
#include "kernels/common/image.h"
#include "kernels/stereo/survey.h"

namespace costvol::stereo {

/// It starts as zeros.
struct Tally {
  unsigned long long values;
  unsigned long long too_near;
};

struct TallyArgs {
  Size size;
  FloatMap disparity;
  Tally* tally;
};

void add_to_tally(const Cpu& cpu, const TallyArgs& args);
void add_to_tally(const Cuda& cuda, const TallyArgs& args);

struct HealthArgs {
  const Tally* tally;
  const Survey* survey;  ///< Null if there is none.
  std::int64_t pixels;
  StereoHealth* health;

  COSTVOL_HOST_DEVICE void write() const {
    constexpr float kDegrees = 57.29578F;
    const ProbeCounts probes = survey != nullptr ? survey->probes : ProbeCounts{};
    const Drift drift = survey != nullptr ? survey->drift : Drift{};
    const auto share = [&](unsigned long long count) {
      return static_cast<float>(count) / static_cast<float>(pixels);
    };
    const float seen = share(tally->values + tally->too_near);
    const int textured = smaller(probes.textured[0], probes.textured[1]);

    const bool is_blind =
        seen < 0.05F && 10 * textured < probes.all && (textured == 0 || probes.matched == 0);
    const bool is_duplicate = !is_blind && probes.all > 0 && probes.identical == probes.all;
    const bool is_swapped = probes.behind >= 4 && probes.behind > 2 * probes.ahead &&
                            4 * probes.behind > probes.matched;
    const bool rows_disagree =
        textured >= 16 && (probes.agreeing < 5 || 2 * probes.agreeing < probes.matched);
    const bool is_misaligned = !is_blind && !is_swapped && rows_disagree && seen < 0.5F;
    *health = {share(tally->values),
               share(tally->too_near),
               drift.shift,
               kDegrees * drift.roll,
               drift.scale,
               drift.keystone * static_cast<float>(pixels) / 4,
               is_blind,
               is_duplicate,
               is_swapped,
               is_misaligned};
  }
};

void write_health(const Cpu& cpu, const HealthArgs& args);
void write_health(const Cuda& cuda, const HealthArgs& args);

/// Rectifying makes two copies of one image differ, so this looks at the raw ones. They have the
/// same size and type.
struct DuplicateArgs {
  static constexpr int kSide = 32;

  SourceImage left;
  SourceImage right;
  int element_bytes;
  StereoHealth* health;

  /// For each of kSide^2 places.
  COSTVOL_HOST_DEVICE bool differs_at(int place) const {
    const std::int64_t x = std::int64_t{2 * (place % kSide) + 1} * left.size.width / kSide / 2;
    const std::int64_t y = std::int64_t{2 * (place / kSide) + 1} * left.size.height / kSide / 2;
    const auto bytes_of = [&](const SourceImage& image) {
      return static_cast<const std::uint8_t*>(image.data) +
             (y * image.row_stride + x * image.pixel_stride) * element_bytes;
    };
    bool differs = false;
    for (int i = 0; i < element_bytes; ++i)
      differs = differs || bytes_of(left)[i] != bytes_of(right)[i];
    return differs;
  }

  COSTVOL_HOST_DEVICE void flag() const { health->is_duplicate = !health->is_blind; }
};

void flag_duplicate(const Cpu& cpu, const DuplicateArgs& args);
void flag_duplicate(const Cuda& cuda, const DuplicateArgs& args);

}  // namespace costvol::stereo
