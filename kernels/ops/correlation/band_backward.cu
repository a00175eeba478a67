// The backward band without tensor cores.
//
// A thread takes two vectors of pixels in four channels. It slides a window of three source vectors
// per channel along the displacements, so each source value is read once. Eight threads share each
// read of the weights.
#include "kernels/common/cuda/terms.cuh"
#include "kernels/ops/correlation/band_gradient.cuh"
#include "kernels/ops/correlation/band_inputs.cuh"

namespace costvol::ops {
namespace {

template <class RealType, Term kTerm>
class GradientWorker {
 public:
  using Real = RealType;
  using Slot = Real;
  static constexpr int kVector = kWidest<Real>;
  static constexpr int kRun = 2 * kVector;
  static constexpr int kColumns = 4 * kRun;
  static constexpr int kChannels = 32;
  static constexpr bool kShears = true;
  static constexpr double kClocksPerDisplacement = kTerm == Term::product       ? 10
                                                   : kTerm == Term::ranked_left ? 20
                                                                                : 28;

  static constexpr bool kReadsOwn = is_signed(kTerm);
  static constexpr bool kRanks = kTerm == Term::ranked_left;
  /// The own values take registers.
  static constexpr int kMostWarps = kReadsOwn ? 6 : 8;

  static StepLayout layout_for(const BandGradient& gradient, const GradientTile& tile) {
    const Size reached{tile.pixels.width + tile.chunk - 1, 1};
    return {0, gradient.skew, with_skewed_sheets<Real>(1, tile.channels, reached),
            with_skewed_sheets<Real>(1, round_up(tile.chunk, kWeightsRun), tile.pixels)};
  }

  __device__ GradientWorker(const StepLayout& layout, WarpPlace place)
      : source_slot_(
            layout.source.slot(0, place.channel + first_channel(), 0, place.x + first_column())),
        weights_slot_(layout.weights.slot(0, 0, place.y, place.x + first_column())) {}

  __device__ void read_own(const TileLayout& layout, WarpPlace place, const Real* tile,
                           DType dtype) {
    for_each_vector(layout, place, [&](int c, int half, int slot) {
      own_[c][half] = as_own<kTerm>(load_widest(tile + slot), dtype);
    });
  }

  __device__ void add(const StepLayout& layout, const Real* source, const Real* weights,
                      int displacements) {
    const Real* channels[kDeep];
#pragma unroll
    for (int c = 0; c < kDeep; ++c) {
      channels[c] = source + source_slot_ + c * kChannelLanes * layout.source.sheet_pitch;
    }
    weights += weights_slot_;
    const int weights_step = layout.weights.sheet_pitch;
    Widest<Real> window[3][kDeep];
    const auto slide = [&](int vector) {
#pragma unroll
      for (int c = 0; c < kDeep; ++c) {
        window[vector % 3][c] = load_widest(channels[c] + vector * kVector);
      }
    };
    slide(0);
    slide(1);
    while (true) {
#pragma unroll
      for (int q = 0; q < 3 * kVector; ++q, weights += weights_step) {
        const Widest<Real> weight[2] = {load_widest(weights), load_widest(weights + kVector)};
        if constexpr (kReadsOwn) total_weight_ += weights[first_channel() % kRun];
        if (q % kVector == 1) slide(q / kVector + 2);
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          const int half = i / kVector;
          const int k = i % kVector;
#pragma unroll
          for (int c = 0; c < kDeep; ++c) {
            add_term<kTerm>(sums_[c][half][k], weight[half][k],
                            window[(q + i) / kVector % 3][c][(q + i) % kVector], own_[c][half][k]);
          }
        }
        if (--displacements == 0) return;
      }
#pragma unroll
      for (const Real*& channel : channels) channel += 3 * kVector;
    }
  }

  __device__ void write(const TileLayout& layout, WarpPlace place, Real scale, Real* tile) const {
    for_each_vector(layout, place, [&](int c, int half, int slot) {
      Widest<Real> sums = sums_[c][half];
      if constexpr (kReadsOwn) {
#pragma unroll
        for (int k = 0; k < kVector; ++k) {
          sums[k] = signed_sum(sums[k], total_weight_of(half * kVector + k));
        }
      }
      *reinterpret_cast<Widest<Real>*>(tile + slot) = scaled(sums, scale);
    });
  }

 private:
  static constexpr int kChannelLanes = 8;
  static constexpr int kDeep = kChannels / kChannelLanes;

  // Shared memory serves two lanes with one read only if they are neighbours.
  __device__ static int first_channel() { return lane_index() % 2 + lane_index() / 8 * 2; }
  __device__ static int first_column() { return lane_index() / 2 % 4 * kRun; }

  // The lanes that share a run of pixels each add up the weights of one.
  __device__ Real total_weight_of(int pixel) const {
    return __shfl_sync(kAllLanes, total_weight_, (lane_index() & 6) + pixel % 2 + pixel / 2 * 8);
  }

  template <class Visit>
  __device__ static void for_each_vector(const TileLayout& layout, WarpPlace place,
                                         const Visit& visit) {
#pragma unroll
    for (int c = 0; c < kDeep; ++c) {
      const int slot = layout.slot(0, place.channel + first_channel() + c * kChannelLanes, place.y,
                                   place.x + first_column());
      visit(c, 0, slot);
      visit(c, 1, slot + kVector);
    }
  }

  int source_slot_;
  int weights_slot_;
  Widest<Real> sums_[kDeep][2] = {};
  Widest<Real> own_[kDeep][2] = {};
  Real total_weight_ = 0;
};

}  // namespace

std::int64_t band_backward_scratch_bytes(const Cuda& /*cuda*/, const BandBackwardArgs& args) {
  return bytes_for<BandInputs>(args.forward, true);
}

void band_backward(const Cuda& cuda, const BandBackwardArgs& args, Scratch scratch) {
  Arena arena(scratch.data);
  const BandInputs inputs(arena, args.forward, true);
  const BandArgs& packed = inputs.pack(cuda);
  const BandGradients gradients = band_gradients({packed, args.grad_a, args.grad_b});
  if (gradients.count == 0) return;
  if (is_thin(packed)) return thin_band_gradients(cuda, packed, gradients);
  const gpu::Capacity& capacity = inputs.capacity();
  if (inputs.uses_tensor_cores()) {
    return band_gradients_on_tensor_cores(cuda, packed, gradients, capacity);
  }
  const bool multiplies = packed.comparison == Comparison::multiply;
  with_real_type(packed.a.first.dtype, [&](auto zero) {
    using Real = decltype(zero);
    if (multiplies) {
      return launch_band_gradients<GradientWorker<Real, Term::product>>(cuda, packed, gradients,
                                                                        capacity);
    }
    if (packed.a.first.element_bytes == 2)
      return launch_band_gradients<GradientWorker<float, Term::ranked_left>>(cuda, packed,
                                                                             gradients, capacity);
    launch_band_gradients<GradientWorker<Real, Term::signed_left>>(cuda, packed, gradients,
                                                                   capacity);
  });
}

}  // namespace costvol::ops
