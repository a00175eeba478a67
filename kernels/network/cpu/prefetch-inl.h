// A layer and its step read more rows at once than the processor's own prefetcher follows. So while
// they work on a row, they request what the same cells of the next will need.

namespace costvol::network::HWY_NAMESPACE {

inline constexpr int kLineCells = kCacheLine / sizeof(std::int32_t);

/// The cache lines that start among `count` cells from `x` on.
HWY_NOINLINE inline void prefetch_run(const Sheets& sheets, int x, int count, int y) {
  asm volatile("");  // Else GCC drops the calls of a function that only prefetches.
  if (y >= sheets.size.height) return;
  const int end = smaller(x + count, sheets.size.width);
  for (int first = round_up(x, kLineCells); first < end; first += kLineCells) {
    for (int sheet = 0; sheet < sheets.count; ++sheet) prefetch_far(&sheets[sheet](first, y));
  }
}

// The others serve a line of cells from (x, y) on.

/// Of sheets whose cells are 2^`halvings` times as wide. `ahead` more of their rows are read.
HWY_INLINE void prefetch_coarser(const Sheets& sheets, int x, int y, int halvings, int ahead = 0) {
  if (y % (1 << halvings) == 0)
    prefetch_run(sheets, x >> halvings, kLineCells >> halvings, (y >> halvings) + ahead);
}

template <int kShift>
HWY_INLINE void prefetch_sites(const Sheets& image, int x, int y, int dy = 0) {
  prefetch_run(image, x << kShift, kLineCells << kShift, site_of(y, kShift) + dy);
}

template <int kComponents, int kShift>
HWY_INLINE void prefetch(const Candidates<kComponents, kShift>& all, int x, int y) {
  constexpr int kFarthestRow = [] {
    int farthest = 0;
    for (int index = 0; index < candidate_count(kShift); ++index)
      farthest = larger(farthest, proposal_at(index, kComponents).dy);
    return farthest;
  }();
  prefetch_coarser(all.sources[kCurrent].sheets, x, y, current_shift(kShift) - kShift,
                   kFarthestRow);
  prefetch_coarser(all.slopes, x, y, kQuarterShift - kShift, kFarthestRow);
  for (int source = kFirst; source < (kShift == kQuarterShift ? kSources : kReached); ++source)
    prefetch_run(all.sources[source].sheets, x, kLineCells, y);
}

template <int kComponents, int kShift>
HWY_NOINLINE void prefetch(const Weigh<kComponents, kShift>& step, int x, int y) {
  const Clues& clues = step.clues;
  prefetch(step.candidates, x, y);
  prefetch_coarser(step.hidden, x, y, current_shift(kShift) - kShift);
  prefetch_sites<kShift>(clues.own.part(kCensusSheet, 1), x, y);
  prefetch_sites<kShift>(clues.own.part(kColourSheet, 1), x, y, 1 << kShift);
  prefetch_sites<kShift>(clues.other, x, y);
  prefetch_sites<kShift>(clues.way_back, x, y);
  if constexpr (kShift > 0) {
    const int above = census_place<kShift>((1 << kShift) - 1).y;
    prefetch_sites<kShift>(clues.own.part(kCensusSheet, 1), x, y, above);
    prefetch_sites<kShift>(clues.other.part(kCensusSheet, 1), x, y, above);
  }
}

template <int kComponents, int kShift>
HWY_NOINLINE void prefetch(const Choose<kComponents, kShift>& step, int x, int y) {
  prefetch(step.candidates, x, y);
  prefetch_run(step.chosen.sheets, x, kLineCells, y);
  if constexpr (kShift > 0) prefetch_sites<kShift>(step.own.part(kColourSheet, 1), x, y);
}

HWY_INLINE void prefetch(const Halve& step, int x, int y) {
  for (const int row : {2 * y, 2 * y + 1}) prefetch_run(step.fine, 2 * x, 2 * kLineCells, row);
}

HWY_INLINE void prefetch(const Merge& step, int x, int y) {
  prefetch_run(step.fine, x, kLineCells, y);
  prefetch_coarser(step.coarse, x, y, 1);
}

}  // namespace costvol::network::HWY_NAMESPACE
