// The census loss. A pixel walks through its patch in two grey images. A term is the same from
// either of its pixels, so backward a pixel gathers both with one walk. Means are summed in double
// and in a fixed order.
#pragma once

#include "core/backend.h"
#include "costvol/ssim.h"

namespace costvol::ops {

inline constexpr double kCensusSoftness = 0.81;
inline constexpr double kCensusKnee = 0.1;

template <class Real>
COSTVOL_HOST_DEVICE Real grey_weight(int channels, int channel) {
  if (channels == 1) return 255;
  return static_cast<Real>(255 * (channel == 0 ? 0.2989 : channel == 1 ? 0.587 : 0.114));
}

template <class Real>
COSTVOL_HOST_DEVICE Real per_offset(int radius) {
  return 1 / static_cast<Real>((2 * radius + 1) * (2 * radius + 1));
}

/// It runs backward if it has either gradient.
struct CensusJob {
  ConstView images[2];
  ConstView mask;
  ConstView out;  ///< Backward it holds its gradient.
  int radius;
  SsimResult result;
  View gradients[2];

  bool is_backward() const { return gradients[0] || gradients[1]; }
};

std::int64_t scratch_bytes(const Cpu& cpu, const CensusJob& job);
std::int64_t scratch_bytes(const Cuda& cuda, const CensusJob& job);

void run(const Cpu& cpu, const CensusJob& job, Scratch scratch);
void run(const Cuda& cuda, const CensusJob& job, Scratch scratch);

}  // namespace costvol::ops
