// Loads a tile again and again, each time from the same places moved by one offset.
//
// Finding a granule's address and bounds takes far more instructions than copying it. So that is
// done once, into a table in shared memory, and each entry stands for the same granule in kRun
// sheets.
#pragma once

#include "kernels/common/cuda/tile_layout.cuh"

namespace costvol {

/// Where an entry lies in its tile. Its sheets are `sheet`, and then every `sheets / kRun`th.
struct TilePlace {
  int sheet;
  int y;
  int x;
};

/// Masks have a bit for each of an entry's sheets that is inside the tensor.
inline constexpr int kAllSheets = 0xFFFF;
/// Instead of a mask: the step does not use the entry, so not even zeros are needed.
inline constexpr int kNotUsed = -1;

template <class Slot, int kRun>
class TileLoader {
 public:
  TileLoader() = default;
  /// The tile has one layer, and a multiple of kRun sheets. Those start `shear` columns after each
  /// other. `like` has the type and strides of the slices to come.
  TileLoader(const TileLayout& tile, const Slice& like, int granule, int shear = 0)
      : granule_(granule),
        granule_bytes_(granule * like.element_bytes),
        shear_(shear),
        granules_(tile.size.width / granule),
        rows_(tile.size.height),
        runs_(tile.sheets / kRun),
        entries_(granules_.value() * rows_.value() * runs_.value()),
        slot_step_(tile.slot(0, runs_.value(), 0, 0)),
        sheet_step_(runs_.value() * (like.sheet_stride + shear * like.column_stride) *
                    like.element_bytes) {}

  static int table_bytes(const TileLayout& tile, int granule) {
    return tile.sheets / kRun * static_cast<int>(tile.size.area()) / granule * sizeof(Entry);
  }

  /// Puts the table at `offset` in shared memory, and gives its end. Two short tables keep more
  /// threads busy if the second is worked off `by_last_threads`.
  int place_table(int offset, bool by_last_threads) {
    table_ = offset;
    by_last_threads_ = by_last_threads;
    return offset + entries_ * sizeof(Entry);
  }

  /// Fills the table. Only the thread that writes an entry reads it, so this needs no barrier.
  /// `slot_of(place)` is in the tile, and `tag_of(place)` is kept for `load`.
  template <class SlotOf, class TagOf>
  __device__ void prepare(const Slice& slice, const SlotOf& slot_of, const TagOf& tag_of) const {
#pragma unroll 1
    for (int index = first_entry(); index < entries_; index += thread_count()) {
      table()[index] = entry(index, slice, slot_of, tag_of);
    }
  }

  /// The addresses move by `offset` bytes. `mask_of(tag)` narrows what is inside.
  template <class Action, class MaskOf>
  __device__ void load(const Action& action, Slot* tile, std::int64_t offset,
                       const MaskOf& mask_of) const {
#pragma unroll 1
    for (int index = first_entry(); index < entries_; index += thread_count()) {
      const auto next = detail::with_bits_of<Entry>(reinterpret_cast<const uint4*>(table())[index]);
      const int mask = mask_of(next.tag);
      if (mask != kNotUsed) apply(action, tile + next.slot, next.from + offset, next.inside & mask);
    }
  }

  /// For a tile that is loaded only once, and so has no table.
  __device__ void load_now(const TileLayout& layout, const Slice& slice, Slot* tile) const {
    run_pipeline<2>(
        1, slice.dtype, tile, 0,
        [&](const auto& action, int /*step*/, Slot* /*buffer*/) {
#pragma unroll 1
          for (int index = thread_index(); index < entries_; index += thread_count()) {
            const Entry next = entry(
                index, slice, [&](TilePlace at) { return layout.slot(0, at.sheet, at.y, at.x); },
                [](TilePlace) { return 0; });
            apply(action, tile + next.slot, next.from, next.inside);
          }
        },
        [](int /*step*/, Slot* /*buffer*/) {});
  }

  /// The mask of those sheets that are below `limit`, for the entry that starts at `sheet`.
  __device__ int sheets_below(int sheet, int limit) const {
    return (1 << min(runs_.quotient(max(limit - sheet + runs_.value() - 1, 0)), kRun)) - 1;
  }

 private:
  struct alignas(16) Entry {
    const char* from;
    int slot;
    std::uint16_t inside;
    std::uint16_t tag;
  };

  __device__ Entry* table() const {
    return reinterpret_cast<Entry*>(shared_memory<char>() + table_);
  }
  __device__ int first_entry() const {
    return by_last_threads_ ? thread_count() - 1 - thread_index() : thread_index();
  }

  template <class SlotOf, class TagOf>
  __device__ Entry entry(int index, const Slice& slice, const SlotOf& slot_of,
                         const TagOf& tag_of) const {
    const int x = granules_.split(index) * granule_;
    const int y = rows_.split(index);
    const TilePlace place{index, y, x};
    const int column = x + place.sheet * shear_;
    int inside = slice.rows.contains(y) ? sheets_below(place.sheet, slice.sheets) : 0;
    if (shear_ != 0) {
      // Sheared sheets start a column apart, so the columns inside are a run of mask bits.
      inside &=
          sheets_below(column, slice.columns.end) & ~sheets_below(column, slice.columns.begin);
    } else if (!slice.columns.contains(x)) {
      inside = 0;
    }
    return {static_cast<const char*>(slice.data) +
                slice.offset(0, place.sheet, y, column) * slice.element_bytes,
            slot_of(place), static_cast<std::uint16_t>(inside),
            static_cast<std::uint16_t>(tag_of(place))};
  }

  template <class Action>
  __device__ void apply(const Action& action, Slot* slot, const char* from, int inside) const {
    with_granule_bytes<Action, Slot>(granule_bytes_, [&](auto bytes) {
      constexpr int kBytes = decltype(bytes)::value;
      // Up to CUDA 12.2, nvcc compiles both branches unless they depend on the lambda's argument.
      using LateAction = std::conditional_t<(kBytes > 0), Action, void>;
      if constexpr (LateAction::kWidens) {
        // Several reads at once, as the compiler cannot tell that no write changes them.
        constexpr int kBatch = kRun % 4 == 0 ? 4 : 3;
#pragma unroll 1
        for (int first = 0; first < kRun; first += kBatch, slot += kBatch * slot_step_) {
          uint2 words[kBatch];
#pragma unroll
          for (int k = 0; k < kBatch; ++k) {
            words[k] = LateAction::template read<kBytes>(slot + k * slot_step_);
          }
#pragma unroll
          for (int k = 0; k < kBatch; ++k) {
            LateAction::template write<kBytes>(words[k], slot + k * slot_step_);
          }
        }
      } else {
#pragma unroll
        for (int k = 0; k < kRun; ++k, slot += slot_step_, from += sheet_step_) {
          action.template granule<kBytes>(slot, from, (inside >> k & 1) != 0);
        }
      }
    });
  }

  int granule_ = 1;
  int granule_bytes_ = 0;
  int shear_ = 0;
  Divisor granules_;
  Divisor rows_;
  Divisor runs_;
  int entries_ = 0;
  int slot_step_ = 0;
  std::int64_t sheet_step_ = 0;
  int table_ = 0;
  bool by_last_threads_ = false;
};

}  // namespace costvol
