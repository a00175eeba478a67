// The wide search for the costs other than census, on volumes from the correlation operator.
#pragma once

#include "kernels/flow/search.h"

namespace costvol::flow {

/// Enough scratch for any level of `image` that is searched.
std::int64_t volume_search_bytes(Size image, MatchingCost cost);

/// On a level less than 3 pixels across, a cell's centre is outside, and its find is only a guess.
template <class Backend>
void search_volume(const Backend& backend, const DescribedPair& pair, const SearchWindow& window,
                   Raster<std::int32_t> finds, Scratch scratch);

}  // namespace costvol::flow
