// The lookup along rows that are short: all pairs of a row are one matrix product, which needs no
// copy of the features. A product with a pooled key is the mean of those with its parts, so there
// is no pyramid either.
#pragma once

#include "kernels/ops/lookup/lookup.h"

namespace costvol::ops {

/// Then the products take less time than the copies and tiles would, and about as much memory.
bool suits_whole_rows(const LookupArgs& args);

/// Both are for the forward pass if neither gradient is wanted.
std::int64_t whole_rows_bytes(const Cuda& cuda, const LookupBackwardArgs& args);
void lookup_in_whole_rows(const Cuda& cuda, const LookupBackwardArgs& args, Scratch scratch);

}  // namespace costvol::ops
