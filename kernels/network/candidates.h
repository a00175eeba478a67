// A stage predicts no displacement. It weighs candidates that the fields around a cell propose, and
// takes the heaviest cluster of them. So edges stay sharp, and nothing depends on the range.
#pragma once

#include "kernels/network/clues.h"
#include "kernels/network/layer.h"
#include "kernels/network/proposals.h"

namespace costvol::network {

template <int kComponents, int kShift>
struct Candidates {
  static constexpr int kCount = candidate_count(kShift);

  Field sources[kSources];
  Sheets slopes;
};

/// What a layer is told, for a cell and for each of its candidates. See candidates-inl.h.
inline constexpr int kCellChannels = 16;
inline constexpr int kCandidateChannels = 8;

/// Gives a layer those channels, and then those of `hidden`, whose cells are the current field's.
template <int kComponents, int kShift>
struct Weigh {
  Candidates<kComponents, kShift> candidates;
  Clues clues;
  Sheets hidden;
};

/// Candidates this close, summed over the components, are one cluster.
inline constexpr int kClusterRadius = 2 << kFractionBits;

/// Takes a layer's channels. Each candidate has one, and its weight doubles with every 4 of that.
/// Each component has a correction, in 64ths of a cell. The last becomes the trust: the odds that
/// the result is within a pixel, which double with every 8. The first of equal clusters wins.
/// At full size, the result's tag is that chance as a float. And where the matcher trusts a
/// displacement of whole pixels, as between identical images, no result within half a pixel blurs
/// it.
template <int kComponents, int kShift>
struct Choose {
  Candidates<kComponents, kShift> candidates;
  Sheets own;  ///< The image.
  Field chosen;
  Sheets listed;  ///< If it has data: each candidate's components, which training needs.
};

}  // namespace costvol::network
