// A quantised convolution. Four channels make a quad, which is one sheet: a byte each, the first
// lowest. That is what one dot-product instruction takes on x86, on ARM and on tensor cores.
//
//   output = clamp(round(float(bias + sum of weight * input) * scale) + skip, 0, kMostActive)
#pragma once

#include "kernels/network/sheets.h"

namespace costvol::network {

/// With 7 bits, two products fit 16 bits, so AVX2's multiply cannot saturate. Nor does it matter
/// whether an instruction takes inputs as signed.
inline constexpr int kMostActive = 127;
/// Signed numbers travel with this added.
inline constexpr int kZeroCode = 64;

inline constexpr int kQuad = 4;
/// Inputs and outputs come in multiples of this many channels.
inline constexpr int kGroup = 16;
inline constexpr int kMostChannels = 288;

struct LayerShape {
  int inputs;
  int outputs;
  int side;  ///< 1, or 3 for a layer with equally many of both, whose input is also its skip.

  COSTVOL_HOST_DEVICE int input_quads() const { return inputs / kQuad; }
  COSTVOL_HOST_DEVICE int groups() const { return outputs / kGroup; }
  COSTVOL_HOST_DEVICE int quads_per_group() const { return side * side * input_quads() * kGroup; }
};

struct Layer : LayerShape {
  const std::int32_t* biases;
  const float* scales;
  /// Quads of signed bytes, by group of outputs, row, column, input quad and output in the group.
  const std::int32_t* weights;
  /// Where the CPU has them. The bits are the same without.
  bool uses_dot_products = true;
};

/// A 3x3 layer. Cells outside the sheets count as 0.
void convolve(const Cpu& cpu, const Layer& layer, const Sheets& input, const Sheets& output);
void convolve(const Cuda& cuda, const Layer& layer, const Sheets& input, const Sheets& output);

}  // namespace costvol::network
