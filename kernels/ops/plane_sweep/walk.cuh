// A GPU's quick plane sweep: eight lanes share a pixel's channels, and walk along its planes.
//
// From plane to plane a sample moves by less than a pixel, as a rule. So its four corners stay in
// registers, and backward their gradients too. A corner's slot is the parity of its x and y, so a
// step into the next cell replaces only two. The lanes project a plane each, and share the results.
#pragma once

#include "kernels/common/cuda/lanewise.cuh"
#include "kernels/ops/plane_sweep/plane_sweep.h"

namespace costvol::ops {

inline constexpr int kPixelLanes = 8;
inline constexpr int kPlanesAtOnce = kPixelLanes;
inline constexpr int kWalkPixels = kBlockThreads / kPixelLanes;
inline constexpr int kMostWalkedViews = 16;
inline constexpr int kCorners = 4;

/// Four neighbouring channels.
using Quad = Vector<float, 4>;
inline constexpr int kSliceChannels = 4 * kPixelLanes;

/// A copy of the sources as floats with each pixel's channels side by side, in slices of a quad for
/// each lane. A slice holds whole groups, or a part of one; zeros fill the gaps.
struct WalkPlan {
  WalkPlan(Arena& arena, const Sweep& given);

  /// The channels that the copy has from `place` to the end of its group.
  __device__ Span channels_from(int place) const {
    const int within = group_pitch.split(place);
    return place < sweep.groups
               ? Span{place * group_channels + within, (place + 1) * group_channels}
               : Span{};
  }
  /// Each view ends with a pixel of zeros, which stands for all that lie outside.
  COSTVOL_HOST_DEVICE int outside() const { return sweep.size.width * sweep.size.height; }
  COSTVOL_HOST_DEVICE std::int64_t view_start(int item, int view) const {
    return (std::int64_t{item} * sweep.views + view) * (outside() + 1) * pitch;
  }
  COSTVOL_HOST_DEVICE int pixel_blocks() const { return divide_up(outside(), kWalkPixels); }

  Sweep sweep;
  int group_channels;
  int quads;  ///< That a lane takes at once, from as many slices.
  Divisor group_pitch;
  int pitch;
  float* sources;
  float* sums = nullptr;  ///< Of their gradient.
};

struct alignas(16) Footprint {
  unsigned offsets[kCorners];  ///< In a view of the copy.
  float weights[kCorners];
};

struct WalkShared {
  double projections[kMostWalkedViews][3][4];
  Footprint footprints[kWalkPixels]
                      [kPlanesAtOnce + 1];  ///< The gap spreads a warp's over the banks.
};

/// The variance's volume passes through this, to be read and written along rows.
struct VolumeTile {
  Quad quads[kPlanesAtOnce][kWalkPixels][kPixelLanes + 1];
};

class Walker {
 public:
  __device__ Walker(const WalkPlan& plan, WalkShared& shared, int item, int first_pixel)
      : plan_(plan), shared_(shared), item_(item), first_pixel_(first_pixel) {
    const Sweep& sweep = plan.sweep;
    TaskIndex place(min(first_pixel + pixel_in_block(), plan.outside() - 1));
    x_ = place.next(sweep.size.width);
    y_ = place.rest();
    if (const int i = thread_index(); i < 12 * sweep.views) {
      shared.projections[i / 12][i / 4 % 3][i % 4] =
          *on_gpu::element<float>(sweep.projections(item, i / 12, i / 4 % 3), i % 4);
    }
    __syncthreads();
  }

  __device__ static int pixel_in_block() { return thread_index() / kPixelLanes; }
  __device__ static int lane() { return thread_index() % kPixelLanes; }
  __device__ bool exists() const { return first_pixel_ + pixel_in_block() < plan_.outside(); }

  /// The pixel's element in `rows`.
  template <class T>
  __device__ T* in(const DataRows& rows, int channel) const {
    return on_gpu::element<T>(rows(item_, channel, y_), x_);
  }
  template <class T>
  __device__ T* in_volume(int channel, int plane) const {
    return on_gpu::element<T>(plan_.sweep.out(item_, channel, plane, y_), x_);
  }

  /// The reference at the copy's `place`.
  __device__ Quad reference(int place) const {
    const Span channels = plan_.channels_from(place);
    Quad quad;
    with_stored_type<float>(plan_.sweep.dtype, [&](auto zero) {
      const auto* from = in<decltype(zero)>(plan_.sweep.reference, channels.begin);
#pragma unroll
      for (int i = 0; i < 4; ++i, from = stepped(from, plan_.sweep.reference.strides[1]))
        quad[i] = i < channels.length() ? static_cast<float>(load_global(from)) : 0;
    });
    return quad;
  }

  /// Of this lane's plane. Beyond the last, the walk stands still.
  __device__ float depth(int first_plane) const {
    const int plane = min(first_plane + lane(), plan_.sweep.planes - 1);
    return load_global(on_gpu::element<float>(plan_.sweep.depths(item_, plane, y_), x_));
  }

  __device__ void project(int view, double depth) const {
    const double x = x_;
    const double y = y_;
    const auto along = [&](const double(&row)[4]) {
      return fma(depth, fma(row[0], x, fma(row[1], y, row[2])), row[3]);
    };
    const double z = along(shared_.projections[view][2]);
    double per_z;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(per_z) : "d"(z));
    per_z = fma(fma(-z, per_z, 1.0), per_z, per_z);  // From 20 good bits to 40.
    const Size size = plan_.sweep.size;
    const Sides across(along(shared_.projections[view][0]), per_z, z > 0 ? size.width : 0);
    const Sides down(along(shared_.projections[view][1]), per_z, size.height);
    Footprint footprint;
#pragma unroll
    for (int slot = 0; slot < kCorners; ++slot) {
      const int column = across.places[slot % 2];
      const int row = down.places[slot / 2];
      footprint.offsets[slot] =
          ((column | row) < 0 ? plan_.outside() : row * size.width + column) * plan_.pitch;
      footprint.weights[slot] = across.weights[slot % 2] * down.weights[slot / 2];
    }
    __syncwarp();
    shared_.footprints[pixel_in_block()][lane()] = footprint;
    __syncwarp();
  }

  __device__ Footprint footprint(int plane) const {
    return shared_.footprints[pixel_in_block()][plane];
  }

  /// Calls `visit(first element, channels from it on, quad in the tile)` for each plane, with a
  /// lane for each pixel.
  template <class Visit>
  __device__ void for_tile(VolumeTile& tile, int slice, int first_plane, const Visit& visit) const {
    const Sweep& sweep = plan_.sweep;
    const int channel = slice * kSliceChannels + 4 * warp_index();
    TaskIndex place(first_pixel_ + lane_index());
    const int x = place.next(sweep.size.width);
    const int channels = place.rest() < sweep.size.height ? sweep.channels - channel : 0;
    with_stored_type<float>(sweep.dtype, [&](auto zero) {
      auto* first =
          on_gpu::element<decltype(zero)>(sweep.out(item_, channel, first_plane, place.rest()), x);
#pragma unroll
      for (int plane = 0; plane < kPlanesAtOnce;
           ++plane, first = stepped(first, sweep.out.strides[2])) {
        visit(first, first_plane + plane < sweep.planes ? channels : 0,
              tile.quads[plane][lane_index()][warp_index()]);
      }
    });
  }

 private:
  // The even and the odd neighbour of a coordinate. Outside the image a place is -1.
  struct Sides {
    __device__ Sides(double numerator, double per_z, int size) {
      // At this size a double's low word is the fraction, and its high word counts whole numbers.
      constexpr double kShift = 0x1.8p20;
      const double shifted = fma(numerator, per_z, kShift);
      const unsigned whole =
          static_cast<unsigned>(__double2hiint(shifted)) - __double2hiint(kShift);
      const float fraction =
          0x1p-32F * static_cast<float>(static_cast<unsigned>(__double2loint(shifted)));
      const unsigned neighbours[2] = {(whole + 1) & ~1U, whole | 1};
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        places[side] = neighbours[side] < static_cast<unsigned>(size)
                           ? static_cast<int>(neighbours[side])
                           : -1;
        weights[side] = neighbours[side] == whole ? 1 - fraction : fraction;
      }
    }

    int places[2];
    float weights[2];
  };

  const WalkPlan& plan_;
  WalkShared& shared_;
  int item_;
  int first_pixel_;
  int x_;
  int y_;
};

/// Which pixels of a view a lane holds.
class Corners {
 public:
  /// `start` is the lane's place in the view's first pixel.
  __device__ Corners(const WalkPlan& plan, std::int64_t start)
      : sources_(stepped(plan.sources, start)) {}

  __device__ bool starts_as(const Corners& other) const { return sources_ == other.sources_; }

  /// Calls `leave(slot)` and then `enter(slot)` for each that the footprint changes.
  template <class Leave, class Enter>
  __device__ void move_to(const Footprint& footprint, const Leave& leave, const Enter& enter) {
#pragma unroll
    for (int slot = 0; slot < kCorners; ++slot) {
      const bool changes = footprint.offsets[slot] != offsets_[slot];
      if (changes) leave(slot);
      offsets_[slot] = footprint.offsets[slot];
      if (changes) enter(slot);
    }
  }
  template <class Enter>
  __device__ void move_to(const Footprint& footprint, const Enter& enter) {
    move_to(
        footprint, [](int /*slot*/) {}, enter);
  }

  /// Before the first move it lies beyond the view.
  __device__ unsigned offset(int slot) const { return offsets_[slot]; }

  __device__ Quad load(int slot, int quad) const {
    const float4 words = __ldg(
        reinterpret_cast<const float4*>(indexed(sources_, offsets_[slot]) + quad * kSliceChannels));
    return {{words.x, words.y, words.z, words.w}};
  }

 private:
  const float* sources_;
  unsigned offsets_[kCorners] = {~0U, ~0U, ~0U, ~0U};
};

/// The sample minus the reference.
__device__ inline Quad difference(const Footprint& footprint, const Quad (&corners)[kCorners],
                                  const Quad& own) {
  Quad result;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    result[i] = -own[i];
#pragma unroll
    for (int slot = 0; slot < kCorners; ++slot)
      result[i] = fma(footprint.weights[slot], corners[slot][i], result[i]);
  }
  return result;
}

/// Calls `work` with the plan's quads as a constant.
template <int kMost, class Work>
void with_quads(const WalkPlan& plan, const Work& work) {
  if constexpr (kMost > 1) {
    if (plan.quads < kMost) return with_quads<kMost / 2>(plan, work);
  }
  work(std::integral_constant<int, kMost>());
}
/// A product needs only a number for each corner, so it has registers for more channels.
inline constexpr int kMostProductQuads = 4;
inline constexpr int kMostDistanceQuads = 2;

void walk_forward(const Cuda& cuda, const WalkPlan& plan);
void walk_backward(const Cuda& cuda, const WalkPlan& plan);

}  // namespace costvol::ops
