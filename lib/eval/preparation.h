// What the benchmarks' own programs do to a disparity map before they compare it.
#pragma once

#include "costvol/dataset.h"

namespace costvol::eval {

/// 2 or 4 if the result is a disparity map of exactly a half or a quarter of the truth's size, and
/// else 1.
int reduction_of(const ConstView& result, const GroundTruth& truth);

/// Repeats each pixel, and multiplies its value.
Array enlarged(const ConstView& disparity, int factor);

/// As evaldisp: clipped to the range, and rounded if the truth is. `disparity` has been enlarged
/// by `reduction`.
Array prepared_as_middlebury(const ConstView& disparity, const GroundTruth& truth, int reduction);

/// A value beyond the image's width becomes a hole.
Array prepared_as_eth3d(const ConstView& disparity);

}  // namespace costvol::eval
