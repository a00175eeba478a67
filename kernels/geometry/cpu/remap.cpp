// Packed 8-bit images go a run of pixels at a time. One 64-bit load fetches both of a sample's
// pixels in a row, with all their channels, which is several times as quick as gathers. Vectors
// then blend.
#include "kernels/geometry/remap.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/geometry/cpu/remap.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::geometry::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

constexpr int kRun = 128;
constexpr int kPairBytes = 8;
using NarrowTag = hn::Rebind<std::uint8_t, decltype(kI32)>;

// Byte `kByte` of the pairs in a lane's low half, and byte `kByte + kChannels` in its high half.
template <int kChannels, int kByte>
HWY_INLINE Ints neighbours(Ints low_words, Ints high_words) {
  constexpr int kNext = kByte + kChannels;
  return byte_of<kByte>(low_words) |
         hn::ShiftLeft<16>(byte_of<kNext % 4>(kNext < 4 ? low_words : high_words));
}

// A compiler that vectorised the loads by index would spend longer on moving lanes than on loading.
HWY_INLINE int scalar_load(const volatile std::int32_t* from) { return *from; }

HWY_INLINE Ints both_weights(Ints place) {
  const Ints second = place & ints(255);
  return (ints(RemapTable::kFullWeight) - second) | hn::ShiftLeft<16>(second);
}

// Gives false, and does nothing, if a load would go past the image's last byte.
template <int kChannels>
bool remap_run(const RemapImage& image, int first, int count, int y) {
  const std::int32_t* const across = &image.table.x(first, y);
  const std::int32_t* const down = &image.table.y(first, y);
  const auto row_stride = static_cast<int>(image.from.row_stride);
  const int padded = round_up(count, kIntLanes);
  const auto* const upper_row = image.from.pixel<std::uint8_t>(0, 0);
  const auto* const lower_row = upper_row + row_stride;
  const std::int64_t ahead = image.table.x.stride;
  const std::int64_t source_ahead = std::int64_t{3} * row_stride;
  HWY_ALIGN std::int32_t offsets[kRun];
  Ints furthest = ints(0);
  for (int i = 0; i < padded; i += kIntLanes) {
    const Ints offset =
        hn::ShiftRight<RemapTable::kPixelShift>(load_ints(down + i)) * ints(row_stride) +
        hn::ShiftRight<RemapTable::kPixelShift>(hn::Max(load_ints(across + i), ints(0))) *
            ints(kChannels);
    furthest = hn::Max(furthest, offset);
    hn::Store(offset, kI32, offsets + i);
    // The matcher has pushed all this out of the cache since the last frame.
    prefetch_far(across + ahead + i);
    prefetch_far(down + ahead + i);
    prefetch_far(upper_row + hn::GetLane(offset) + source_ahead);
  }
  const int last =
      (image.from.size.height - 2) * row_stride + image.from.size.width * kChannels - kPairBytes;
  if (!hn::AllFalse(kI32, furthest > ints(last))) return false;

  HWY_ALIGN std::int32_t upper[2 * kRun];
  HWY_ALIGN std::int32_t lower[2 * kRun];
#pragma GCC unroll 4
  for (int i = 0; i < padded; ++i) {
    const int offset = scalar_load(offsets + i);
    std::memcpy(upper + 2 * i, upper_row + offset, kPairBytes);
    std::memcpy(lower + 2 * i, lower_row + offset, kPairBytes);
  }

  auto* const output = image.output<std::uint8_t>(first, y);
  const bool is_whole = count == padded;
  HWY_ALIGN std::uint8_t blended[kChannels * kRun];
  for (int i = 0; i < padded; i += kIntLanes) {
    Ints words[4];
    hn::LoadInterleaved2(kI32, upper + 2 * i, words[0], words[1]);
    hn::LoadInterleaved2(kI32, lower + 2 * i, words[2], words[3]);
    const Ints place = load_ints(across + i);
    const Ints along_x = hn::IfThenZeroElse(place < ints(0), both_weights(place));
    const Ints along_y = both_weights(load_ints(down + i));
    const auto blend = [&]<int kByte>(std::integral_constant<int, kByte> /*channel*/) HWY_ATTR {
      const Ints top = dot_halves(neighbours<kChannels, kByte>(words[0], words[1]), along_x);
      const Ints bottom = dot_halves(neighbours<kChannels, kByte>(words[2], words[3]), along_x);
      constexpr int kShift = 2 * RemapTable::kWeightBits;
      const Ints sum =
          dot_halves(top | hn::ShiftLeft<16>(bottom), along_y) + ints(1 << (kShift - 1));
      return hn::DemoteTo(NarrowTag(), hn::ShiftRight<kShift>(sum));
    };
    using std::integral_constant;
    std::uint8_t* const to = (is_whole ? output : blended) + kChannels * i;
    prefetch_far(to + image.to.row_stride);
    if constexpr (kChannels == 1) {
      hn::StoreU(blend(integral_constant<int, 0>()), NarrowTag(), to);
    } else if constexpr (kChannels == 3) {
      hn::StoreInterleaved3(blend(integral_constant<int, 0>()), blend(integral_constant<int, 1>()),
                            blend(integral_constant<int, 2>()), NarrowTag(), to);
    } else {
      hn::StoreInterleaved4(blend(integral_constant<int, 0>()), blend(integral_constant<int, 1>()),
                            blend(integral_constant<int, 2>()), blend(integral_constant<int, 3>()),
                            NarrowTag(), to);
    }
  }
  if (!is_whole) std::memcpy(output, blended, kChannels * count);
  return true;
}

bool remap_packed_run(const RemapImage& image, int first, int count, int y) {
  if (image.channels == 1) return remap_run<1>(image, first, count, y);
  return image.channels == 3 ? remap_run<3>(image, first, count, y)
                             : remap_run<4>(image, first, count, y);
}

}  // namespace
}  // namespace costvol::geometry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::geometry {
namespace {

HWY_EXPORT(remap_packed_run);

bool is_packed(const RemapImage& image) {
  const auto has_packed_rows = [&](const SourceImage& side) {
    return side.pixel_stride == image.channels && (image.channels == 1 || side.channel_stride == 1);
  };
  const SourceImage& from = image.from;
  return from.dtype == DType::uint8 && image.channels != 2 && has_packed_rows(from) &&
         has_packed_rows(image.to) && from.row_stride >= from.size.width * from.pixel_stride &&
         from.row_stride * from.size.height <= INT32_MAX;
}

void remap_row(const RemapImage& image, int y) {
  constexpr int kRun = HWY_NAMESPACE::kRun;
  const auto packed_run = is_packed(image) ? HWY_DYNAMIC_DISPATCH(remap_packed_run) : nullptr;
  for (int first = 0; first < image.to.size.width; first += kRun) {
    const int count = smaller(kRun, image.to.size.width - first);
    if (packed_run != nullptr && packed_run(image, first, count, y)) continue;
    with_element_type(image.from.dtype, [&, own = image](auto zero) {
      for (int x = first; x < first + count; ++x) own.compute<decltype(zero)>(x, y);
    });
  }
}

}  // namespace

void remap(const Cpu& cpu, const RemapArgs& args) {
  const int height = args.left.to.size.height;
  constexpr int kRowsPerTask = 32;
  cpu.for_ranges(2 * height, kRowsPerTask, [&](int begin, int end) {
    for (int row = begin; row < end; ++row)
      remap_row(row < height ? args.left : args.right, row % height);
  });
}

}  // namespace costvol::geometry
#endif
