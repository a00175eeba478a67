// Chooses a GPU's way through the plane sweep, and makes the copy of the sources that a walk reads.
#include "kernels/ops/plane_sweep/sweep_steps.h"
#include "kernels/ops/plane_sweep/walk.cuh"

namespace costvol::ops {
namespace {

constexpr int kCopiedPixels = 64;

// A block moves a slice of some pixels between a tensor and the copy.
struct CopyTile {
  __device__ explicit CopyTile(const WalkPlan& walk) : plan(walk) {
    TaskIndex task(blockIdx.x);
    first_place = kSliceChannels * task.next(plan.pitch / kSliceChannels);
    first_pixel = kCopiedPixels * task.next(divide_up(plan.outside() + 1, kCopiedPixels));
    view = task.next(plan.sweep.views);
    item = task.rest();
  }

  /// Calls `visit(element, whether it exists, pixel, place)`, with lanes along the rows.
  template <class Visit>
  __device__ void for_elements(const DataRows& rows, const Visit& visit) const {
    const int pixel = thread_index() % kCopiedPixels;
    TaskIndex at(first_pixel + pixel);
    const int x = at.next(plan.sweep.size.width);
    // A thread's places are a quad and the next, each of which lies in one group.
    constexpr int kPlaces = kSliceChannels * kCopiedPixels / kBlockThreads;
    with_stored_type<float>(plan.sweep.dtype, [&](auto zero) {
#pragma unroll
      for (int quad = 0; quad < kPlaces; quad += 4) {
        const int place = thread_index() / kCopiedPixels * kPlaces + quad;
        const Span channels =
            at.rest() < plan.sweep.size.height ? plan.channels_from(first_place + place) : Span{};
        auto* next =
            on_gpu::element<decltype(zero)>(rows(item, view, channels.begin, at.rest()), x);
#pragma unroll
        for (int i = 0; i < 4; ++i, next = stepped(next, rows.strides[2]))
          visit(next, i < channels.length(), pixel, place + i);
      }
    });
  }

  /// Calls `visit(index in the copy, pixel, place)`, with a lane for each quad.
  template <class Visit>
  __device__ void for_copy(const Visit& visit) const {
    const std::int64_t first = plan.view_start(item, view) + first_place + 4 * Walker::lane();
#pragma unroll
    for (int pixel = Walker::pixel_in_block(); pixel < kCopiedPixels; pixel += kWalkPixels) {
      if (first_pixel + pixel <= plan.outside())
        visit(first + (first_pixel + pixel) * plan.pitch, pixel, 4 * Walker::lane());
    }
  }

  const WalkPlan& plan;
  int first_place, first_pixel, view, item;
};

// It also clears the sums.
__global__ void __launch_bounds__(kBlockThreads)
    copy_sources_kernel(const __grid_constant__ WalkPlan plan) {
  __shared__ float values[kCopiedPixels][kSliceChannels + 1];
  const CopyTile tile(plan);
  tile.for_elements(plan.sweep.sources, [&](const auto* from, bool exists, int pixel, int place) {
    values[pixel][place] = exists ? static_cast<float>(load_global(from)) : 0;
  });
  __syncthreads();
  tile.for_copy([&](std::int64_t index, int pixel, int place) {
    const float* const quad = values[pixel] + place;
    *reinterpret_cast<Quad*>(plan.sources + index) = {{quad[0], quad[1], quad[2], quad[3]}};
    if (plan.sums != nullptr) *reinterpret_cast<Quad*>(plan.sums + index) = {};
  });
}

__global__ void __launch_bounds__(kBlockThreads)
    write_sums_kernel(const __grid_constant__ WalkPlan plan) {
  __shared__ float values[kCopiedPixels][kSliceChannels + 1];
  const CopyTile tile(plan);
  tile.for_copy([&](std::int64_t index, int pixel, int place) {
    const Quad quad = load_widest(plan.sums + index);
    for (int i = 0; i < 4; ++i) values[pixel][place + i] = quad[i];
  });
  __syncthreads();
  tile.for_elements(plan.sweep.grad_sources, [&](auto* to, bool exists, int pixel, int place) {
    if (exists)
      store_global(to, static_cast<std::remove_pointer_t<decltype(to)>>(values[pixel][place]));
  });
}

int quads_of_lane(const Sweep& sweep) {
  const int most = sweep.reduce == SweepReduction::variance   ? 1
                   : sweep.reduce == SweepReduction::multiply ? kMostProductQuads
                                                              : kMostDistanceQuads;
  // The lowest set bit divides the slices of a group.
  const int slices = divide_up(sweep.channels / sweep.groups, kSliceChannels);
  return smaller(slices & -slices, most);
}

int pitch_of_group(int channels) {
  int pitch = 4;
  while (pitch < smaller(channels, kSliceChannels)) pitch *= 2;
  return round_up(channels, pitch);
}

bool suits_walk(const Sweep& sweep) {
  constexpr int kLongestSide = 1 << 15;
  // The gaps make a view of the copy at most eight times as large.
  constexpr int kMostElements = 1 << 27;
  return sweep.dtype != DType::float64 && !(sweep.is_deterministic && sweep.grad_sources) &&
         sweep.items > 0 && sweep.channels >= kSliceChannels / 4 &&
         sweep.views <= kMostWalkedViews &&
         larger(sweep.size.width, sweep.size.height) <= kLongestSide &&
         sweep.size.area() * sweep.channels <= kMostElements;
}

}  // namespace

WalkPlan::WalkPlan(Arena& arena, const Sweep& given)
    : sweep(given),
      group_channels(sweep.channels / sweep.groups),
      quads(quads_of_lane(sweep)),
      group_pitch(pitch_of_group(group_channels)),
      pitch(round_up(sweep.groups * group_pitch.value(), kSliceChannels)),
      sources(arena.take<float>(view_start(sweep.items, 0))) {
  if (sweep.grad_sources) sums = arena.take<float>(view_start(sweep.items, 0));
}

std::int64_t scratch_bytes(const Cuda& /*cuda*/, const Sweep& sweep) {
  return suits_walk(sweep) ? bytes_for<WalkPlan>(sweep) : bytes_for<SweepSums>(sweep);
}

void run(const Cuda& cuda, const Sweep& sweep, Scratch scratch) {
  if (!suits_walk(sweep)) return sweep_in_steps(cuda, sweep, scratch);
  Arena arena(scratch.data);
  const WalkPlan plan(arena, sweep);
  const LaunchShape tiles{std::int64_t{sweep.items} * sweep.views * (plan.pitch / kSliceChannels) *
                              divide_up(plan.outside() + 1, kCopiedPixels),
                          kBlockThreads};
  launch(cuda, copy_sources_kernel, tiles, plan);
  sweep.is_backward() ? walk_backward(cuda, plan) : walk_forward(cuda, plan);
  if (sweep.grad_sources) launch(cuda, write_sums_kernel, tiles, plan);
}

}  // namespace costvol::ops
