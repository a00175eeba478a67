// A byte per pixel and candidate, with each pixel's candidates side by side.
#pragma once

#include <cstdint>

#include "core/backend.h"
#include "kernels/common/raster.h"

namespace costvol::stereo {

/// Fills the bytes between a pixel's candidates and its pitch, so that they never win.
inline constexpr std::uint8_t kWorstCost = 255;

struct Volume {
  std::uint8_t* data = nullptr;
  Size size;
  int pitch = 0;

  COSTVOL_HOST_DEVICE std::uint8_t* at(int x, int y) const {
    return data + (std::int64_t{y} * size.width + x) * pitch;
  }
  std::int64_t bytes() const { return size.area() * pitch; }
};

/// No back end's pitch is larger.
inline int max_volume_pitch(int candidates) { return round_up(candidates, kMaxLanes); }

/// Bytes in a vector of the CPU target in use.
int vector_bytes(const Cpu& cpu);
/// Whole vectors, or a multiple of 16 where that saves enough.
int volume_pitch(const Cpu& cpu, int candidates);
/// Whole memory sectors.
inline int volume_pitch(const Cuda& /*cuda*/, int candidates) { return round_up(candidates, 32); }

}  // namespace costvol::stereo
