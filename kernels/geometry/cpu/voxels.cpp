// Neighbours in a row mostly share a voxel, so they go on as one run. A band of rows gathers its
// runs through a small table that forgets on a collision, and one exact table then joins what is
// left.
#include "kernels/geometry/voxels.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include <hwy/cache_control.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/geometry/cpu/voxels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/geometry/cpu/runs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::geometry::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

// Its parts lie in the order of their first pixels.
class Band {
 public:
  explicit Band(VoxelPart* parts) : parts_(parts) { parts_[0] = {kNoVoxel, {}}; }

  // Whether a voxel is new cannot be predicted, so there is no branch.
  void add(VoxelKey key, unsigned inner_sum, unsigned points) {
    unsigned& slot = recent_[voxel_hash(key, kBits)];
    const unsigned is_new = parts_[slot].key != key ? 1 : 0;
    const unsigned index = slot + (size_ - slot) * is_new;
    VoxelPart part{key, {}};
    for (int i = 0; i < 4; ++i) part.sums[i] = parts_[slot].sums[i] & (is_new - 1);
    part.add(inner_sum, points);
    parts_[index] = part;
    slot = index;
    size_ += is_new;
  }
  int size() const { return static_cast<int>(size_); }

 private:
  static constexpr int kBits = 12;

  VoxelPart* parts_;
  unsigned size_ = 0;
  unsigned recent_[1 << kBits] = {};
};

// A bit for each of 64 pixels, which is set if its neighbour to the right lies in another voxel, or
// if a sum is full.
std::uint64_t find_ends(const int (&places)[3][kRun + kMaxLanes], int first) {
  static_assert(Places::kMostSummed == 16);
  std::uint64_t ends = 0x8000800080008000;
  for (int i = 0; i < 64; i += kIntLanes) {
    auto change = hn::Zero(kI32);
    for (const int* axis : places) {
      change = hn::Or(
          change, hn::Xor(hn::Load(kI32, axis + first + i), hn::LoadU(kI32, axis + first + i + 1)));
    }
    std::uint64_t bits = 0;
    hn::StoreMaskBits(kI32, hn::Ne(hn::ShiftRight<kPlaceBits>(change), hn::Zero(kI32)),
                      reinterpret_cast<std::uint8_t*>(&bits));
    ends |= bits << i;
  }
  return ends;
}

HWY_FLATTEN int gather_band(const VoxelArgs& given, int begin, int end, VoxelPart* parts) {
  const VoxelArgs args = given;
  Band band(parts);
  for (int y = begin; y < end; ++y) {
    for_measured_runs(args.map, y, [&](Run run, const float* disparities) HWY_ATTR {
      // A vector may reach past the run.
      HWY_ALIGN int places[3][kRun + kMaxLanes];
      HWY_ALIGN unsigned sums[kRun + 1];
      for (int i = 0; i < run.count; ++i) {
        const Places own = args.places_of(run.first + i, y, disparities[i]);
        places[0][i] = own.x;
        places[1][i] = own.y;
        places[2][i] = own.z;
        sums[i + 1] = own.inner();
      }
      sums[0] = 0;
      std::partial_sum(sums, sums + run.count + 1, sums);
      for (int* axis : places) std::fill_n(axis + run.count, kMaxLanes, -1);
      int start = 0;
      for (int word = 0; word < run.count; word += 64) {
        for (std::uint64_t ends = find_ends(places, word); ends != 0; ends &= ends - 1) {
          const int last = word + std::countr_zero(ends);
          const int first = std::exchange(start, last + 1);
          if (places[0][last] < 0) continue;
          band.add(Places{places[0][last], places[1][last], places[2][last]}.key(),
                   sums[last + 1] - sums[first], last + 1 - first);
        }
      }
    });
  }
  return band.size();
}

}  // namespace
}  // namespace costvol::geometry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::geometry {

HWY_EXPORT(gather_band);

namespace {

constexpr int kBandRows = 24;

VoxelPart* parts_of_band(const VoxelArgs& args, int band) {
  return args.memory.parts + std::int64_t{band} * kBandRows * args.map.size.width;
}

// Leaves each voxel's points in its first part.
void join_bands(const VoxelArgs& args, std::span<const int> counts) {
  constexpr unsigned kEmpty = ~0U;
  const VoxelMemory& memory = args.memory;
  const std::int64_t parts = std::reduce(counts.begin(), counts.end(), std::int64_t{0});
  const int used_bits = slot_bits_for(smaller(2 * parts, args.map.size.area()));
  std::fill_n(memory.slots, 1U << used_bits, kEmpty);
  for (int band = 0; band < std::ssize(counts); ++band) {
    const std::span own(parts_of_band(args, band), counts[band]);
    for (VoxelPart& part : own) {
      // Other threads wrote the parts, and the table is too large for the cache.
      constexpr int kAhead = 16;
      if (&own.back() - &part >= 4 * kAhead) {
        hwy::Prefetch(&part + 4 * kAhead);
        hwy::Prefetch(memory.slots + voxel_hash((&part)[kAhead].key, used_bits));
      }
      unsigned slot = voxel_hash(part.key, used_bits);
      while (memory.slots[slot] != kEmpty && memory.parts[memory.slots[slot]].key != part.key)
        slot = (slot + 1) % (1U << used_bits);
      if (memory.slots[slot] == kEmpty) {
        memory.slots[slot] = static_cast<unsigned>(&part - memory.parts);
        continue;
      }
      for (int i = 0; i < 4; ++i)
        memory.parts[memory.slots[slot]].sums[i] += std::exchange(part.sums[i], 0);
    }
  }
}

// Its own points, and its share of the rows without one.
void write_band(VoxelArgs args, std::span<const int> ends, int band) {
  const int first = band > 0 ? ends[band - 1] : 0;
  for (int i = first; i < ends[band]; ++i) args.write(i, parts_of_band(args, band)[i - first]);
  const auto share = [&](std::int64_t bands) {
    return ends.back() + static_cast<int>((args.capacity - ends.back()) * bands / std::ssize(ends));
  };
  const int begin = share(band);
  const int end = share(band + 1);
  if (args.points.row_stride == 3 && args.points.column_stride == 1) {
    std::fill(&args.points(0, begin), &args.points(0, end), NAN);
  } else {
    for (int i = begin; i < end; ++i) args.write_none(i);
  }
}

}  // namespace

void thin_to_voxels(const Cpu& cpu, const VoxelArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(gather_band);
  const std::span counts(args.memory.counts, divide_up(args.map.size.height, kBandRows));
  cpu.for_ranges(args.map.size.height, kBandRows, [&](int begin, int end) {
    counts[begin / kBandRows] = kernel(args, begin, end, parts_of_band(args, begin / kBandRows));
  });
  join_bands(args, counts);

  // Each band's count becomes the end of its points.
  cpu.for_rows(static_cast<int>(counts.size()), [&](int band) {
    VoxelPart* const parts = parts_of_band(args, band);
    int kept = 0;
    for (const VoxelPart part : std::span(parts, counts[band])) {
      parts[kept] = part;
      kept += part.count() >= args.min_points ? 1 : 0;
    }
    counts[band] = kept;
  });
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  cpu.for_rows(static_cast<int>(counts.size()), [&](int band) { write_band(args, counts, band); });
}

}  // namespace costvol::geometry
#endif
