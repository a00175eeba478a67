// The steps that make and describe each level of an image pyramid. Image borders repeat outward.
#pragma once

#include "kernels/flow/descriptor.h"

namespace costvol::flow {

struct SplitColumns {
  static constexpr Domain kDomain = Domain::pixels;
  Size size;
  Raster<const Grey> from;
  GreyImage to;
};

/// Samples `from` where the flow points, bilinearly.
struct WarpGrey {
  static constexpr Domain kDomain = Domain::pixels;
  Size size;
  Raster<const Grey> from;
  DenseFlow flow;
  GreyImage to;
};

/// By 1 2 1 along both axes.
struct BlurGrey {
  static constexpr Domain kDomain = Domain::pixels;
  Size size;
  GreyImage from;
  GreyImage to;
};

/// Averages 2x2 pixels. `size` is that of the result.
struct HalveGrey {
  static constexpr Domain kDomain = Domain::pixels;
  Size size;
  GreyImage from;
  GreyImage to;
};

/// `size` is that of the features, with their margin.
struct FindFeatures {
  static constexpr Domain kDomain = Domain::pixels;
  Size size;
  MatchingCost cost;
  GreyImage blurred;
  SplitRaster<Feature> features;
};

}  // namespace costvol::flow
