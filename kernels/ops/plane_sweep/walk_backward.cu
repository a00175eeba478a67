// The walk of walk.cuh, backward. A thread takes all planes, so the reference's gradient stays in
// its registers. A corner's gradient is added to the sums when the walk leaves it.
#include "kernels/common/cuda/terms.cuh"
#include "kernels/ops/plane_sweep/walk.cuh"

namespace costvol::ops {
namespace {

__device__ void add_quad(float* sums, const Quad& terms) {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
  asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(sums), "f"(terms[0]),
               "f"(terms[1]), "f"(terms[2]), "f"(terms[3]));
#else
#pragma unroll
  for (int i = 0; i < 4; ++i) atomicAdd(sums + i, terms[i]);
#endif
}

__device__ void add_scaled(Quad& sums, float factor, const Quad& terms) {
#pragma unroll
  for (int i = 0; i < 4; ++i) sums[i] = fmaf(factor, terms[i], sums[i]);
}

// A thread's channels of the reference, and their gradient.
template <int kQuads>
struct OwnChannels {
  __device__ static int blocks_across(const WalkPlan& plan) {
    return plan.pitch / (kQuads * kSliceChannels);
  }

  __device__ OwnChannels(const WalkPlan& walk, WalkShared& shared)
      : plan(walk),
        item(blockIdx.x / plan.pixel_blocks() / blocks_across(plan)),
        place(blockIdx.x / plan.pixel_blocks() % blocks_across(plan) * kQuads * kSliceChannels +
              4 * Walker::lane()),
        walker(plan, shared, item, blockIdx.x % plan.pixel_blocks() * kWalkPixels) {
#pragma unroll
    for (int quad = 0; quad < kQuads; ++quad)
      values[quad] = walker.reference(place + quad * kSliceChannels);
  }

  __device__ void write_gradient() const {
    if (!plan.sweep.grad_reference || !walker.exists()) return;
    with_stored_type<float>(plan.sweep.dtype, [&](auto zero) {
      using T = decltype(zero);
#pragma unroll
      for (int quad = 0; quad < kQuads; ++quad) {
        const Span channels = plan.channels_from(place + quad * kSliceChannels);
        T* to = walker.in<T>(plan.sweep.grad_reference, channels.begin);
#pragma unroll
        for (int i = 0; i < 4; ++i, to = stepped(to, plan.sweep.grad_reference.strides[1])) {
          if (i < channels.length()) store_global(to, static_cast<T>(slopes[quad][i]));
        }
      }
    });
  }

  const WalkPlan& plan;
  int item;
  int place;
  Walker walker;
  Quad values[kQuads];
  Quad slopes[kQuads] = {};
};

class SummedCorners : public Corners {
 public:
  template <class Own>
  __device__ SummedCorners(const Own& own, int view)
      : Corners(own.plan, own.plan.view_start(own.item, view) + own.place),
        sums_(stepped(own.plan.sums, own.plan.view_start(own.item, view) + own.place)),
        inside_(own.plan.outside() * own.plan.pitch),
        scattered_(own.plan.sums != nullptr && own.walker.exists() ? inside_ : 0) {}

  __device__ bool is_inside(int slot) const { return offset(slot) < inside_; }
  __device__ bool scatters(int slot) const { return offset(slot) < scattered_; }
  __device__ void scatter(int slot, int quad, const Quad& terms) const {
    add_quad(indexed(sums_, offset(slot)) + quad * kSliceChannels, terms);
  }

 private:
  float* sums_;
  unsigned inside_;
  unsigned scattered_;
};

// For what depends on the sample minus the reference.
template <int kQuads>
class DifferenceSlopes {
 public:
  __device__ DifferenceSlopes(OwnChannels<kQuads>& own, int view)
      : own_(own), corners_(own, view) {}

  /// `slope_at(i, difference)` is for a channel of a quad.
  template <class SlopeAt>
  __device__ void add(const Footprint& footprint, const SlopeAt& slope_at) {
    corners_.move_to(
        footprint, [&](int slot) { leave(slot); },
        [&](int slot) {
#pragma unroll
          for (int quad = 0; quad < kQuads; ++quad) {
            values_[quad][slot] = corners_.load(slot, quad);
            sums_[quad][slot] = {};
          }
        });
#pragma unroll
    for (int quad = 0; quad < kQuads; ++quad) {
      Quad slopes = difference(footprint, values_[quad], own_.values[quad]);
#pragma unroll
      for (int i = 0; i < 4; ++i) slopes[i] = slope_at(i, slopes[i]);
      add_scaled(own_.slopes[quad], -1, slopes);
#pragma unroll
      for (int slot = 0; slot < kCorners; ++slot)
        add_scaled(sums_[quad][slot], footprint.weights[slot], slopes);
    }
  }

  __device__ void leave(int slot) const {
    if (!corners_.scatters(slot)) return;
#pragma unroll
    for (int quad = 0; quad < kQuads; ++quad) corners_.scatter(slot, quad, sums_[quad][slot]);
  }

 private:
  OwnChannels<kQuads>& own_;
  SummedCorners corners_;
  Quad values_[kQuads][kCorners] = {};
  Quad sums_[kQuads][kCorners] = {};
};

template <int kQuads>
struct DistanceSlopes : DifferenceSlopes<kQuads> {
  using DifferenceSlopes<kQuads>::DifferenceSlopes;

  __device__ void add_plane(const Footprint& footprint, float grad) {
    this->add(footprint,
              [&](int /*i*/, float apart) { return fmaf(half_step(apart), 2 * grad, -grad); });
  }
};

// All channels of a corner have the same share of the gradient.
template <int kQuads>
class ProductSlopes {
 public:
  __device__ ProductSlopes(OwnChannels<kQuads>& own, int view) : own_(own), corners_(own, view) {}

  __device__ void add_plane(const Footprint& footprint, float grad) {
    corners_.move_to(
        footprint, [&](int slot) { leave(slot); }, [&](int slot) { shares_[slot] = 0; });
#pragma unroll
    for (int slot = 0; slot < kCorners; ++slot)
      shares_[slot] = fmaf(grad, footprint.weights[slot], shares_[slot]);
  }

  __device__ void leave(int slot) const {
    if (!corners_.is_inside(slot)) return;
#pragma unroll
    for (int quad = 0; quad < kQuads; ++quad)
      add_scaled(own_.slopes[quad], shares_[slot], corners_.load(slot, quad));
#pragma unroll
    for (int quad = 0; quad < kQuads; ++quad) {
      Quad terms{};
      add_scaled(terms, shares_[slot], own_.values[quad]);
      if (corners_.scatters(slot)) corners_.scatter(slot, quad, terms);
    }
  }

 private:
  OwnChannels<kQuads>& own_;
  SummedCorners corners_;
  float shares_[kCorners] = {};
};

template <template <int> class Slopes, int kQuads>
__global__ void __launch_bounds__(kBlockThreads, 2)
    group_gradient_kernel(const __grid_constant__ WalkPlan plan) {
  __shared__ WalkShared shared;
  const Sweep& sweep = plan.sweep;
  OwnChannels<kQuads> own(plan, shared);
  const Walker& walker = own.walker;
  const int group = min(plan.group_pitch.quotient(own.place), sweep.groups - 1);
  const float share = 1 / (static_cast<float>(plan.group_channels) * sweep.views);
  __shared__ float grads[kPlanesAtOnce][kBlockThreads];
  for (int view = 0; view < sweep.views; ++view) {
    Slopes<kQuads> slopes(own, view);
    float depth = walker.depth(0);
    for (int first = 0; first < sweep.planes; first += kPlanesAtOnce) {
      with_stored_type<float>(sweep.dtype, [&](auto zero) {
        const auto* from = walker.in_volume<decltype(zero)>(group, first);
#pragma unroll
        for (int plane = 0; plane < kPlanesAtOnce;
             ++plane, from = stepped(from, sweep.out.strides[2]))
          grads[plane][thread_index()] =
              first + plane < sweep.planes ? share * static_cast<float>(load_global(from)) : 0;
      });
      walker.project(view, depth);
      depth = walker.depth(first + kPlanesAtOnce);
#pragma unroll 2
      for (int plane = 0; plane < kPlanesAtOnce; ++plane)
        slopes.add_plane(walker.footprint(plane), grads[plane][thread_index()]);
    }
#pragma unroll
    for (int slot = 0; slot < kCorners; ++slot) slopes.leave(slot);
  }
  own.write_gradient();
}

// The views are walked for their mean, and again for their slopes. The first completes the mean on
// its one walk.
__global__ void __launch_bounds__(kBlockThreads, 2)
    variance_gradient_kernel(const __grid_constant__ WalkPlan plan) {
  __shared__ WalkShared shared;
  __shared__ VolumeTile tile;
  const Sweep& sweep = plan.sweep;
  OwnChannels<1> own(plan, shared);
  const Walker& walker = own.walker;
  const float share = 1 / static_cast<float>(sweep.views + 1);
  for (int first = 0; first < sweep.planes; first += kPlanesAtOnce) {
    const double depth = walker.depth(first);
    __syncthreads();
    walker.for_tile(
        tile, own.place / kSliceChannels, first, [&](const auto* from, int channels, Quad& slot) {
          Quad grads;
#pragma unroll
          for (int i = 0; i < 4; ++i, from = stepped(from, sweep.out.strides[1]))
            grads[i] = i < channels ? 2 * share * static_cast<float>(load_global(from)) : 0;
          slot = grads;
        });
    Quad means[kPlanesAtOnce] = {};
    for (int view = 1; view < sweep.views; ++view) {
      walker.project(view, depth);
      Corners corners(plan, plan.view_start(own.item, view) + own.place);
      Quad values[kCorners] = {};
#pragma unroll
      for (int plane = 0; plane < kPlanesAtOnce; ++plane) {
        const Footprint footprint = walker.footprint(plane);
        corners.move_to(footprint, [&](int slot) { values[slot] = corners.load(slot, 0); });
        add_scaled(means[plane], share, difference(footprint, values, own.values[0]));
      }
    }
    __syncthreads();
    for (int view = 0; view < sweep.views; ++view) {
      walker.project(view, depth);
      DifferenceSlopes<1> slopes(own, view);
#pragma unroll
      for (int plane = 0; plane < kPlanesAtOnce; ++plane) {
        const Quad grads = tile.quads[plane][Walker::pixel_in_block()][Walker::lane()];
        slopes.add(walker.footprint(plane), [&](int i, float apart) {
          means[plane][i] = fmaf(view == 0 ? share : 0, apart, means[plane][i]);
          return grads[i] * (apart - means[plane][i]);
        });
      }
#pragma unroll
      for (int slot = 0; slot < kCorners; ++slot) slopes.leave(slot);
    }
  }
  own.write_gradient();
}

}  // namespace

void walk_backward(const Cuda& cuda, const WalkPlan& plan) {
  const Sweep& sweep = plan.sweep;
  const LaunchShape shape{std::int64_t{sweep.items} * plan.pixel_blocks() *
                              (plan.pitch / (plan.quads * kSliceChannels)),
                          kBlockThreads};
  if (sweep.reduce == SweepReduction::variance)
    return launch(cuda, variance_gradient_kernel, shape, plan);
  if (sweep.reduce == SweepReduction::multiply) {
    return with_quads<kMostProductQuads>(plan, [&](auto quads) {
      launch(cuda, group_gradient_kernel<ProductSlopes, decltype(quads)::value>, shape, plan);
    });
  }
  with_quads<kMostDistanceQuads>(plan, [&](auto quads) {
    launch(cuda, group_gradient_kernel<DistanceSlopes, decltype(quads)::value>, shape, plan);
  });
}

}  // namespace costvol::ops
