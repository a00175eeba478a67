// The backward band on tensor cores.
//
// A warp takes 32 pixels in 64 channels. It multiplies 16 source columns at a time with the part of
// the band matrix that joins them to each 8 of its pixels. Lanes pick that matrix's elements
// straight from the weights, and fill its corners with zeros.
#include "kernels/cuda/band_gradient.cuh"
#include "kernels/cuda/tensor_core.cuh"

namespace costvol::kernels {
namespace {

template <class Half>
class Worker {
 public:
  using Real = float;
  using Slot = Half;
  static constexpr int kColumns = 32;
  static constexpr int kChannels = 64;
  /// Skewed weights come with the source's columns instead, as a shear would rule out wide
  /// granules.
  static constexpr bool kShears = false;
  static constexpr double kClocksPerDisplacement = 6;

  static StepLayout layout_for(const BandGradient& gradient, const GradientTile& tile) {
    const int span = kColumns + tile.chunk - 1;
    const int shift = aligning_shift(gradient.source.first, span);
    const int reached = tile.pixels.width - kColumns + round_up(span + shift, kMmaDepth);
    const Size weights{gradient.skew != 0 ? reached : tile.pixels.width, tile.pixels.height};
    return {shift, with_skewed_planes<Half>(1, tile.channels, {reached, 1}),
            with_skewed_planes<Half>(1, tile.chunk, weights)};
  }

  __device__ Worker(const GradientSide& /*side*/, WarpPlace /*place*/, const Slice& /*own*/) {}

  __device__ void add(const GradientSide& side, WarpPlace place, const Half* source,
                      const Half* weights, int displacements) {
    const int source_pitch = side.source.plane_pitch;
    source += side.source.slot(0, place.channel, 0, place.x) +
              lane_slot<Depth::along_lines, Order::rows_first>(source_pitch);
    // Source column k and pixel n have the weight of displacement k - n - shift, which is stored
    // in the column of one or the other.
    const int skew = side.gradient.skew;
    const int per_column = side.weights.plane_pitch + skew;
    const int per_pixel = 1 - skew - side.weights.plane_pitch;
    const std::uint16_t* weight = reinterpret_cast<const std::uint16_t*>(weights) +
                                  side.weights.slot(0, -side.shift, place.y, place.x) +
                                  fragment_column() * per_column + fragment_row() * per_pixel;
    const int lane_displacement = fragment_column() - fragment_row();

    for (int first = -side.shift; first < kColumns + displacements - 1;
         first += kMmaDepth, source += kMmaDepth, weight += kMmaDepth * per_column) {
      Blocks channels[kDeep];
#pragma unroll
      for (int c = 0; c < kDeep; ++c)
        channels[c] = load_blocks<Depth::along_lines>(source + 16 * c * source_pitch);
#pragma unroll
      for (int pixel = 0; pixel < kColumns; pixel += 8) {
        if (first + kMmaDepth <= pixel || first >= pixel + 7 + displacements) continue;
        const auto element = [&](int column) -> unsigned {
          const auto q = static_cast<unsigned>(first + column - pixel + lane_displacement);
          return q < static_cast<unsigned>(displacements)
                     ? weight[column * per_column + pixel * per_pixel]
                     : 0;
        };
        const unsigned band[2] = {element(0) | element(1) << 16, element(8) | element(9) << 16};
#pragma unroll
        for (int c = 0; c < kDeep; ++c)
          multiply_blocks<Half>(sums_[c][pixel / 8], channels[c], band);
      }
    }
  }

  __device__ void write(const GradientSide& side, WarpPlace place, float* tile) const {
#pragma unroll
    for (int block = 0; block < 2 * kDeep; ++block) {
      float* const row = tile + side.sums.slot(0, place.channel + 8 * block + fragment_row(),
                                               place.y, place.x + fragment_column());
#pragma unroll
      for (int pixel = 0; pixel < kColumns; pixel += 8) {
        const float* const pair = sums_[block / 2][pixel / 8] + block % 2 * 2;
        *reinterpret_cast<float2*>(row + pixel) = {pair[0], pair[1]};
      }
    }
  }

 private:
  static constexpr int kDeep = kChannels / 16;

  float sums_[kDeep][kColumns / 8][4] = {};
};

}  // namespace

void band_gradients_on_tensor_cores(const Cuda& cuda, const BandArgs& args,
                                    const BandGradients& gradients, const gpu::Capacity& capacity) {
  if (args.a.first.dtype == DType::float16) {
    return launch_band_gradients<Worker<__half>>(cuda, args, gradients, capacity);
  }
  launch_band_gradients<Worker<__nv_bfloat16>>(cuda, args, gradients, capacity);
}

}  // namespace costvol::kernels
