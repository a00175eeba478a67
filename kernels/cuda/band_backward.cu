// The backward band without tensor cores.
//
// A thread takes two vectors of pixels in four channels. It slides a window of three source vectors
// per channel along the displacements, so each source value is read once. Eight threads share each
// read of the weights.
#include "kernels/cuda/band_gradient.cuh"
#include "kernels/cuda/band_pack.cuh"
#include "kernels/cuda/tensor_core.cuh"
#include "kernels/cuda/terms.cuh"

namespace costvol::kernels {
namespace {

template <class RealType, Term kTerm>
class Worker {
 public:
  using Real = RealType;
  using Slot = Real;
  static constexpr int kVector = kWidest<Real>;
  static constexpr int kRun = 2 * kVector;
  static constexpr int kColumns = 4 * kRun;
  static constexpr int kChannels = 32;
  static constexpr bool kShears = true;
  static constexpr double kClocksPerDisplacement = kTerm == Term::product ? 10 : 28;

  static StepLayout layout_for(const BandGradient& /*gradient*/, const GradientTile& tile) {
    const Size reached{tile.pixels.width + tile.chunk - 1, 1};
    return {0, with_skewed_planes<Real>(1, tile.channels, reached),
            with_skewed_planes<Real>(1, tile.chunk, tile.pixels)};
  }

  __device__ Worker(const GradientSide& side, WarpPlace place, const Slice& own) {
    if constexpr (kTerm == Term::signed_left) {
      Real* const tile = shared_memory<Real>();
      run_pipeline<2, Real>(
          1, own.dtype,
          [&](const auto& action, int /*step*/, int /*buffer*/) {
            load_box(action, side.own, own, tile);
          },
          [&](int /*step*/, int /*buffer*/) {
            for_each_vector(side, place, [&](int c, int half, int slot) {
              own_[c][half] = load_widest(tile + slot);
            });
          });
    }
  }

  __device__ void add(const GradientSide& side, WarpPlace place, const Real* source,
                      const Real* weights, int displacements) {
    source += side.source.slot(0, place.channel + first_channel(), 0, place.x + first_column());
    weights += side.weights.slot(0, 0, place.y, place.x + first_column());
    const int channel_step = kChannelLanes * side.source.plane_pitch;
    const int weights_step = side.weights.plane_pitch;
    Widest<Real> window[3][kDeep];
    const auto slide = [&](int place_in_window) {
#pragma unroll
      for (int c = 0; c < kDeep; ++c)
        window[place_in_window][c] = load_widest(source + c * channel_step);
      source += kVector;
    };
    slide(0);
    slide(1);
    while (true) {
#pragma unroll
      for (int q = 0; q < 3 * kVector; ++q, weights += weights_step) {
        if (q % kVector == 1) slide((q / kVector + 2) % 3);
        const Widest<Real> weight[2] = {load_widest(weights), load_widest(weights + kVector)};
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          const int half = i / kVector;
          const int k = i % kVector;
          if constexpr (kTerm == Term::signed_left) total_weights_[i] += weight[half][k];
#pragma unroll
          for (int c = 0; c < kDeep; ++c) {
            add_term<kTerm>(sums_[c][half][k], weight[half][k],
                            window[(q + i) / kVector % 3][c][(q + i) % kVector], own_[c][half][k]);
          }
        }
        if (--displacements == 0) return;
      }
    }
  }

  __device__ void write(const GradientSide& side, WarpPlace place, Real* tile) const {
    for_each_vector(side, place, [&](int c, int half, int slot) {
      Widest<Real> sums = sums_[c][half];
      if constexpr (kTerm == Term::signed_left) {
#pragma unroll
        for (int k = 0; k < kVector; ++k)
          sums[k] = signed_sum(sums[k], total_weights_[half * kVector + k]);
      }
      *reinterpret_cast<Widest<Real>*>(tile + slot) = sums;
    });
  }

 private:
  static constexpr int kChannelLanes = 8;
  static constexpr int kDeep = kChannels / kChannelLanes;

  // Shared memory serves two lanes with one read only if they are neighbours.
  __device__ static int first_channel() { return lane_index() % 2 + lane_index() / 8 * 2; }
  __device__ static int first_column() { return lane_index() / 2 % 4 * kRun; }

  template <class Visit>
  __device__ static void for_each_vector(const GradientSide& side, WarpPlace place,
                                         const Visit& visit) {
#pragma unroll
    for (int c = 0; c < kDeep; ++c) {
      const int slot = side.sums.slot(0, place.channel + first_channel() + c * kChannelLanes,
                                      place.y, place.x + first_column());
      visit(c, 0, slot);
      visit(c, 1, slot + kVector);
    }
  }

  Widest<Real> sums_[kDeep][2] = {};
  Widest<Real> own_[kDeep][2] = {};
  Real total_weights_[kRun] = {};
};

}  // namespace

std::int64_t band_backward_scratch_bytes(const Cuda& /*cuda*/, const BandBackwardArgs& args) {
  return packed_bytes(args.forward, Direction::backward);
}

void band_backward(const Cuda& cuda, const BandBackwardArgs& args, Scratch scratch) {
  const BandArgs packed = pack_inputs(cuda, args.forward, Direction::backward, scratch);
  const BandGradients gradients = band_gradients({packed, args.grad_a, args.grad_b});
  if (gradients.count == 0) return;
  const gpu::Capacity capacity = gpu::capacity();
  const bool multiplies = packed.comparison == Comparison::multiply;
  if (multiplies && suits_tensor_cores(packed.a.first.dtype, capacity)) {
    return band_gradients_on_tensor_cores(cuda, packed, gradients, capacity);
  }
  with_real_type(packed.a.first.dtype, [&](auto zero) {
    using Real = decltype(zero);
    if (multiplies)
      return launch_band_gradients<Worker<Real, Term::product>>(cuda, packed, gradients, capacity);
    launch_band_gradients<Worker<Real, Term::signed_left>>(cuda, packed, gradients, capacity);
  });
}

}  // namespace costvol::kernels
