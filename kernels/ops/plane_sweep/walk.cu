// The walk of walk.cuh, forward. A block takes some pixels, a stretch of planes, and one slice or
// all those of a group.
#include "kernels/ops/plane_sweep/walk.cuh"

namespace costvol::ops {
namespace {

// Of the copy.
COSTVOL_HOST_DEVICE int places_of_block(const WalkPlan& plan) {
  return plan.sweep.reduce == SweepReduction::variance
             ? kSliceChannels
             : larger(plan.group_pitch.value(), +kSliceChannels);
}

struct ForwardTask {
  __device__ explicit ForwardTask(const WalkPlan& plan, int stretch) {
    TaskIndex task(blockIdx.x);
    first_pixel = kWalkPixels * task.next(plan.pixel_blocks());
    const int first = stretch * task.next(divide_up(plan.sweep.planes, stretch));
    planes = {first, min(first + stretch, plan.sweep.planes)};
    first_place = places_of_block(plan) * task.next(plan.pitch / places_of_block(plan));
    item = task.rest();
  }

  int first_pixel;
  Span planes;
  int first_place;
  int item;
};

// Of the differences from the reference, whose squares do not cancel as those of the values would.
__global__ void __launch_bounds__(kBlockThreads, 2)
    variance_kernel(const __grid_constant__ WalkPlan plan, int stretch) {
  __shared__ WalkShared shared;
  __shared__ VolumeTile tile;
  const Sweep& sweep = plan.sweep;
  const ForwardTask task(plan, stretch);
  const Walker walker(plan, shared, task.item, task.first_pixel);
  const int place = task.first_place + 4 * Walker::lane();
  const Quad own = walker.reference(place);
  const float share = 1 / static_cast<float>(sweep.views + 1);
  for (int first = task.planes.begin; first < task.planes.end; first += kPlanesAtOnce) {
    const double depth = walker.depth(first);
    Quad sums[kPlanesAtOnce] = {};
    Quad squares[kPlanesAtOnce] = {};
    for (int view = 0; view < sweep.views; ++view) {
      walker.project(view, depth);
      Corners corners(plan, plan.view_start(task.item, view) + place);
      Quad values[kCorners] = {};
#pragma unroll
      for (int plane = 0; plane < kPlanesAtOnce; ++plane) {
        const Footprint footprint = walker.footprint(plane);
        corners.move_to(footprint, [&](int slot) { values[slot] = corners.load(slot, 0); });
        const Quad apart = difference(footprint, values, own);
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          sums[plane][i] += apart[i];
          squares[plane][i] = fmaf(apart[i], apart[i], squares[plane][i]);
        }
      }
    }
    __syncthreads();
#pragma unroll
    for (int plane = 0; plane < kPlanesAtOnce; ++plane) {
      Quad variances;
#pragma unroll
      for (int i = 0; i < 4; ++i)
        variances[i] = share * (squares[plane][i] - share * sums[plane][i] * sums[plane][i]);
      tile.quads[plane][Walker::pixel_in_block()][Walker::lane()] = variances;
    }
    __syncthreads();
    walker.for_tile(tile, task.first_place / kSliceChannels, first,
                    [&](auto* to, int channels, const Quad variances) {
#pragma unroll
                      for (int i = 0; i < 4; ++i, to = stepped(to, sweep.out.strides[1])) {
                        if (i < channels)
                          store_global(
                              to, static_cast<std::remove_pointer_t<decltype(to)>>(variances[i]));
                      }
                    });
  }
}

template <int kQuads>
class Distances {
 public:
  __device__ void take(const Corners& corners, int slot, const Quad (&/*own*/)[kQuads]) {
#pragma unroll
    for (int quad = 0; quad < kQuads; ++quad) values_[quad][slot] = corners.load(slot, quad);
  }
  __device__ void add(const Footprint& footprint, const Quad (&own)[kQuads], float& sum) const {
#pragma unroll
    for (int quad = 0; quad < kQuads; ++quad) {
      for (const float apart : difference(footprint, values_[quad], own[quad]).values)
        sum += fabsf(apart);
    }
  }

 private:
  Quad values_[kQuads][kCorners] = {};
};

// A product with a sample is the sample of the products with its corners.
template <int kQuads>
class Products {
 public:
  __device__ void take(const Corners& corners, int slot, const Quad (&own)[kQuads]) {
    products_[slot] = 0;
#pragma unroll
    for (int quad = 0; quad < kQuads; ++quad) {
      const Quad values = corners.load(slot, quad);
#pragma unroll
      for (int i = 0; i < 4; ++i) products_[slot] = fmaf(own[quad][i], values[i], products_[slot]);
    }
  }
  __device__ void add(const Footprint& footprint, const Quad (&/*own*/)[kQuads], float& sum) const {
#pragma unroll
    for (int slot = 0; slot < kCorners; ++slot)
      sum = fmaf(footprint.weights[slot], products_[slot], sum);
  }

 private:
  float products_[kCorners] = {};
};

// The lanes of a group add up their sums, and each writes some planes.
__device__ void write_groups(const WalkPlan& plan, const Walker& walker, int first_place,
                             int first_plane, float (&sums)[kPlanesAtOnce]) {
  const Sweep& sweep = plan.sweep;
  const int lanes = min(plan.group_pitch.value() / 4, kPixelLanes);
  for (int apart = 1; apart < lanes; apart *= 2) {
#pragma unroll
    for (float& sum : sums) sum += __shfl_xor_sync(kAllLanes, sum, apart);
  }
  const int group = plan.group_pitch.quotient(first_place);
  const float share = quick_inverse(static_cast<float>(plan.group_channels) * sweep.views);
  for (int plane = Walker::lane() & (lanes - 1); plane < kPlanesAtOnce; plane += lanes) {
    float sum = sums[0];
#pragma unroll
    for (int i = 1; i < kPlanesAtOnce; ++i) sum = plane == i ? sums[i] : sum;
    if (!walker.exists() || group >= sweep.groups || first_plane + plane >= sweep.planes) return;
    with_stored_type<float>(sweep.dtype, [&](auto zero) {
      using T = decltype(zero);
      *walker.in_volume<T>(group, first_plane + plane) = static_cast<T>(share * sum);
    });
  }
}

template <template <int> class Terms, int kQuads>
__global__ void __launch_bounds__(kBlockThreads, kQuads > 1 ? 2 : 3)
    group_kernel(const __grid_constant__ WalkPlan plan, int stretch) {
  __shared__ WalkShared shared;
  const ForwardTask task(plan, stretch);
  const Walker walker(plan, shared, task.item, task.first_pixel);
  const int first_place = task.first_place + 4 * Walker::lane();
  Corners corners(plan, -1);
  Terms<kQuads> terms;
  Quad own[kQuads];
  int own_place = -1;
  float depth = walker.depth(task.planes.begin);
  for (int first = task.planes.begin; first < task.planes.end; first += kPlanesAtOnce) {
    const float next_depth = walker.depth(first + kPlanesAtOnce);
    float sums[kPlanesAtOnce] = {};
    for (int view = 0; view < plan.sweep.views; ++view) {
      walker.project(view, depth);
      for (int place = first_place; place < task.first_place + places_of_block(plan);
           place += kQuads * kSliceChannels) {
        if (place != own_place) {
#pragma unroll
          for (int quad = 0; quad < kQuads; ++quad)
            own[quad] = walker.reference(place + quad * kSliceChannels);
          own_place = place;
        }
        // With one view and one slice, the walk goes on from the planes before.
        if (const Corners fresh(plan, plan.view_start(task.item, view) + place);
            !corners.starts_as(fresh))
          corners = fresh;
#pragma unroll
        for (int plane = 0; plane < kPlanesAtOnce; ++plane) {
          const Footprint footprint = walker.footprint(plane);
          corners.move_to(footprint, [&](int slot) { terms.take(corners, slot, own); });
          terms.add(footprint, own, sums[plane]);
        }
      }
    }
    write_groups(plan, walker, first_place, first, sums);
    depth = next_depth;
  }
}

}  // namespace

void walk_forward(const Cuda& cuda, const WalkPlan& plan) {
  const Sweep& sweep = plan.sweep;
  // A long stretch spends less on its start, but many blocks end more evenly.
  const std::int64_t walks =
      std::int64_t{sweep.items} * plan.pixel_blocks() * (plan.pitch / places_of_block(plan));
  const auto wanted =
      static_cast<int>(divide_up<std::int64_t>(16 * gpu::capacity().multiprocessors, walks));
  const int stretch = round_up(divide_up(sweep.planes, wanted), kPlanesAtOnce);
  const LaunchShape shape{walks * divide_up(sweep.planes, stretch), kBlockThreads};
  if (sweep.reduce == SweepReduction::variance)
    return launch(cuda, variance_kernel, shape, plan, stretch);
  if (sweep.reduce == SweepReduction::multiply) {
    return with_quads<kMostProductQuads>(plan, [&](auto quads) {
      launch(cuda, group_kernel<Products, decltype(quads)::value>, shape, plan, stretch);
    });
  }
  with_quads<kMostDistanceQuads>(plan, [&](auto quads) {
    launch(cuda, group_kernel<Distances, decltype(quads)::value>, shape, plan, stretch);
  });
}

}  // namespace costvol::ops
