// The lookup's own copies of its features, with each pixel's channels side by side, so that any set
// of pixels can be a tile's operand.
#pragma once

#include "kernels/ops/lookup/lookup.h"

namespace costvol::ops {

/// Channels are padded with zeros to whole granules.
struct FeatureRows {
  char* data = nullptr;
  std::int64_t rows_per_batch = 0;
  int channels = 0;
  int element_bytes = 0;

  COSTVOL_HOST_DEVICE char* at(int batch, std::int64_t row, int channel) const {
    return data + ((batch * rows_per_batch + row) * channels + channel) * element_bytes;
  }
};

FeatureRows take_queries(Arena& arena, const LookupArgs& args);
/// All levels, the finest first.
FeatureRows take_keys(Arena& arena, const LookupArgs& args);

/// Either may be one that was not taken.
void copy_features(const Cuda& cuda, const LookupArgs& args, const FeatureRows& queries,
                   const FeatureRows& keys);

}  // namespace costvol::ops
