// The backward band on tensor cores.
//
// A warp takes 32 pixels in 64 channels. It multiplies 16 source columns at a time with the part of
// the band matrix that joins them to each 8 of its pixels. Lanes pick that matrix's elements
// straight from the weights, and fill its corners with zeros.
#include "kernels/common/cuda/tensor_core.cuh"
#include "kernels/ops/correlation/band_gradient.cuh"

namespace costvol::ops {
namespace {

template <class Half>
class TensorGradientWorker {
 public:
  using Real = float;
  using Slot = Half;
  static constexpr int kColumns = 32;
  static constexpr int kChannels = 64;
  /// Skewed weights come with the source's columns instead, as a shear would rule out wide
  /// granules.
  static constexpr bool kShears = false;
  static constexpr bool kReadsOwn = false;
  static constexpr bool kRanks = false;
  static constexpr int kMostWarps = 8;
  static constexpr double kClocksPerDisplacement = 6;

  static StepLayout layout_for(const BandGradient& gradient, const GradientTile& tile) {
    const int span = kColumns + tile.chunk - 1;
    const int shift = aligning_shift(gradient.source.first, span);
    const int reached = tile.pixels.width - kColumns + round_up(span + shift, kMmaDepth);
    const Size weights{gradient.skew != 0 ? reached : tile.pixels.width, tile.pixels.height};
    return {shift, gradient.skew, with_skewed_sheets<Half>(1, tile.channels, {reached, 1}),
            with_skewed_sheets<Half>(1, round_up(tile.chunk, kWeightsRun), weights)};
  }

  __device__ TensorGradientWorker(const StepLayout& layout, WarpPlace place)
      : source_slot_(layout.source.slot(0, place.channel, 0, place.x) +
                     lane_slot<Depth::along_lines, Order::rows_first>(layout.source.sheet_pitch)),
        weights_slot_(layout.weights.slot(0, -layout.shift, place.y, place.x) +
                      fragment_column() * per_column(layout) + fragment_row() * per_pixel(layout)) {
  }

  __device__ void add(const StepLayout& layout, const Half* source, const Half* weights,
                      int displacements) {
    const int source_pitch = layout.source.sheet_pitch;
    const int column_step = per_column(layout);
    const int pixel_step = per_pixel(layout);
    source += source_slot_;
    const auto* weight = reinterpret_cast<const std::uint16_t*>(weights) + weights_slot_;
    const int lane_displacement = fragment_column() - fragment_row();
#pragma unroll 1
    for (int first = -layout.shift; first < kColumns + displacements - 1;
         first += kMmaDepth, source += kMmaDepth, weight += kMmaDepth * column_step) {
      Blocks channels[kDeep];
#pragma unroll
      for (int c = 0; c < kDeep; ++c) {
        channels[c] = load_blocks<Depth::along_lines>(source + 16 * c * source_pitch);
      }
#pragma unroll
      for (int pixel = 0; pixel < kColumns; pixel += 8) {
        if (first + kMmaDepth <= pixel || first >= pixel + 7 + displacements) continue;
        const auto element = [&](int column) -> unsigned {
          // A negative displacement wraps to a huge one, so one comparison checks both ends.
          const auto q = static_cast<unsigned>(first + column - pixel + lane_displacement);
          return q < static_cast<unsigned>(displacements)
                     ? weight[column * column_step + pixel * pixel_step]
                     : 0;
        };
        // The matrix instruction wants two 16-bit weights in each register: a lane's two
        // neighbouring columns, and the two that lie 8 further.
        const unsigned band[2] = {element(0) | element(1) << 16, element(8) | element(9) << 16};
#pragma unroll
        for (int c = 0; c < kDeep; ++c) {
          multiply_blocks<Half>(sums_[c][pixel / 8], channels[c], band);
        }
      }
    }
  }

  __device__ void write(const TileLayout& layout, WarpPlace place, float scale, float* tile) const {
#pragma unroll
    for (int block = 0; block < 2 * kDeep; ++block) {
      float* const row = tile + layout.slot(0, place.channel + 8 * block + fragment_row(), place.y,
                                            place.x + fragment_column());
#pragma unroll
      for (int pixel = 0; pixel < kColumns; pixel += 8) {
        const float* const pair = sums_[block / 2][pixel / 8] + block % 2 * 2;
        *reinterpret_cast<float2*>(row + pixel) = {scale * pair[0], scale * pair[1]};
      }
    }
  }

 private:
  static constexpr int kDeep = kChannels / 16;

  // Source column k and pixel n have the weight of displacement k - n - shift, which is stored in
  // the column of one or the other.
  __device__ static int per_column(const StepLayout& layout) {
    return layout.weights.sheet_pitch + layout.skew;
  }
  __device__ static int per_pixel(const StepLayout& layout) { return 1 - per_column(layout); }

  int source_slot_;
  int weights_slot_;
  float sums_[kDeep][kColumns / 8][4] = {};
};

}  // namespace

void band_gradients_on_tensor_cores(const Cuda& cuda, const BandArgs& args,
                                    const BandGradients& gradients, const gpu::Capacity& capacity) {
  if (args.a.first.dtype == DType::float16) {
    return launch_band_gradients<TensorGradientWorker<__half>>(cuda, args, gradients, capacity);
  }
  launch_band_gradients<TensorGradientWorker<__nv_bfloat16>>(cuda, args, gradients, capacity);
}

}  // namespace costvol::ops
