// The operators around a network's cost volume, as plain loops over dense float64 arrays.
#pragma once

#include "costvol/census_loss.h"
#include "costvol/concat_volume.h"
#include "costvol/convex_upsample.h"
#include "costvol/plane_sweep.h"
#include "costvol/soft_argmin.h"
#include "costvol/volume_lookup.h"
#include "tests/ops/values.h"

namespace costvol::reference {

using test::Results;

// `in` has the operator's inputs in their order, without any that are absent.
Results convex_upsample(const std::vector<Array>& in, const Array& grad_out,
                        const ConvexUpsampleOptions& options);
Results soft_argmin(const std::vector<Array>& in, const Array& grad_out,
                    const SoftArgminOptions& options);
Results volume_lookup(const std::vector<Array>& in, const Array& grad_out,
                      const VolumeLookupOptions& options);
Results plane_sweep(const std::vector<Array>& in, const Array& grad_out,
                    const PlaneSweepOptions& options);
Results concat_volume(const std::vector<Array>& in, const Array& grad_out,
                      const ConcatVolumeOptions& options);
Results census_loss(const std::vector<Array>& in, const Array& grad_out,
                    const CensusLossOptions& options);

}  // namespace costvol::reference
