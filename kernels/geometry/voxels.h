// Thins a cloud to the mean point of each voxel. Places are whole numbers, and voxels leave in the
// order of their first pixels, so every back end has the same bits.
#pragma once

#include "kernels/geometry/measured_map.h"

namespace costvol::geometry {

/// A voxel's side has 64 places, and an axis 2^21 voxels, of which half lie below 0.
inline constexpr int kPlaceBits = 6;
inline constexpr int kVoxelBits = 21;
inline constexpr int kOriginPlace = 1 << (kPlaceBits + kVoxelBits - 1);
/// So that no sum of places overflows.
inline constexpr std::int64_t kMostObstaclePixels = std::int64_t{1} << (32 - kPlaceBits);

using VoxelKey = std::uint64_t;
inline constexpr VoxelKey kNoVoxel = ~VoxelKey{0};

/// Of a point, along each axis. All are -1 if there is none.
struct Places {
  int x;
  int y;
  int z;

  COSTVOL_HOST_DEVICE VoxelKey key() const {
    const auto voxel = [](int place) {
      return static_cast<VoxelKey>(std::int64_t{place >> kPlaceBits});
    };
    return voxel(x) | voxel(y) << kVoxelBits | voxel(z) << 2 * kVoxelBits;
  }
  /// The places within the voxel, in 10 bits each, so that one sum serves `kMostSummed` points.
  COSTVOL_HOST_DEVICE unsigned inner() const {
    const auto within = [](int place) { return static_cast<unsigned>(place) % (1U << kPlaceBits); };
    return within(x) | within(y) << 10 | within(z) << 20;
  }
  static constexpr int kMostSummed = 16;
};

/// Some of a voxel's points.
struct VoxelPart {
  VoxelKey key;
  unsigned sums[4];  ///< Of the inner places, and the count.

  COSTVOL_HOST_DEVICE void add(unsigned inner_sum, unsigned points) {
    for (int axis = 0; axis < 3; ++axis) sums[axis] += inner_sum >> 10 * axis & 1023;
    sums[3] += points;
  }
  COSTVOL_HOST_DEVICE unsigned count() const { return sums[3]; }
};

/// Fibonacci hashing: the upper `bits` of the product are well mixed.
COSTVOL_HOST_DEVICE inline unsigned voxel_hash(VoxelKey key, int bits) {
  return static_cast<unsigned>(key * 0x9E3779B97F4A7C15 >> (64 - bits));
}

/// Of a hash table that `parts` fill to half at most.
inline int slot_bits_for(std::int64_t parts) {
  int bits = 4;
  while (std::int64_t{1} << bits < 2 * parts) ++bits;
  return bits;
}

/// How a GPU joins parts: each pixel has one, and the first to arrive holds its whole voxel.
struct VoxelLink {
  unsigned holder;
  unsigned first_pixel;  ///< Of the voxel that this pixel holds.
};
/// A GPU counts the voxels that start in each stretch of this many pixels.
inline constexpr int kVoxelStretch = 1024;

struct VoxelMemory {
  VoxelMemory() = default;
  VoxelMemory(Arena& arena, Size size)
      : parts(arena.take<VoxelPart>(size.area())),
        slots(arena.take<unsigned>(std::int64_t{1} << slot_bits_for(size.area()))),
        counts(arena.take<int>(size.height + size.area() / kVoxelStretch)),
        links(arena.take<VoxelLink>(size.area())) {}

  VoxelPart* parts = nullptr;
  unsigned* slots = nullptr;
  int* counts = nullptr;
  VoxelLink* links = nullptr;
};

struct VoxelArgs {
  MeasuredMap map;
  float place_size;
  float per_place_size;
  unsigned min_points;
  VoxelMemory memory;
  FloatMap points;  ///< A row for each.
  int capacity;

  COSTVOL_HOST_DEVICE Places places_of(int x, int y, float disparity) const {
    const Point point = per_place_size * map.projection.point(x, y, map.depth(disparity));
    constexpr auto kLimit = static_cast<float>(kOriginPlace);
    const bool exists =
        all_hold(fabsf(point.x) < kLimit, fabsf(point.y) < kLimit, fabsf(point.z) < kLimit);
    const auto place = [&](float along) {
      return static_cast<int>(floorf(exists ? along : 0)) + (exists ? kOriginPlace : -1);
    };
    return {place(point.x), place(point.y), place(point.z)};
  }

  COSTVOL_HOST_DEVICE void write(int index, const VoxelPart& whole) const {
    const float per_point = 1 / static_cast<float>(whole.count());
    for (int axis = 0; axis < 3; ++axis) {
      const int voxel = static_cast<int>(whole.key >> axis * kVoxelBits) & ((1 << kVoxelBits) - 1);
      const float inner = static_cast<float>(whole.sums[axis]) * per_point + 0.5F;
      points(axis, index) =
          (static_cast<float>((voxel << kPlaceBits) - kOriginPlace) + inner) * place_size;
    }
  }
  COSTVOL_HOST_DEVICE void write_none(int index) const {
    for (int axis = 0; axis < 3; ++axis) points(axis, index) = NAN;
  }
};

void thin_to_voxels(const Cpu& cpu, const VoxelArgs& args);
void thin_to_voxels(const Cuda& cuda, const VoxelArgs& args);

}  // namespace costvol::geometry
