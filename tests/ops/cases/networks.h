// Calls of the operators around a network's cost volume.
#pragma once

#include "tests/ops/cases/operator.h"
#include "tests/ops/reference_networks.h"

namespace costvol::test {

/// With `is_fine`, the mask is IGEV's.
Operator convex_upsample_of(const Dims& shape, const ConvexUpsampleOptions& options,
                            bool is_fine = false);
/// `values_rank` is 0 for none.
Operator soft_argmin_of(const Dims& shape, const SoftArgminOptions& options, int values_rank = 0);
/// Positions reach a little beyond both ends.
Operator volume_lookup_of(const Dims& shape, const VolumeLookupOptions& options);
/// The cameras are turned and shifted a little.
Operator plane_sweep_of(const Dims& shape, int views, int planes, const PlaneSweepOptions& options,
                        bool has_depth_maps = false);
Operator concat_volume_of(const Dims& shape, const ConcatVolumeOptions& options);
Operator census_loss_of(const Dims& shape, const CensusLossOptions& options, bool has_mask = false);

}  // namespace costvol::test
