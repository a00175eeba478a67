#pragma once

#include "costvol/lookup.h"
#include "tests/ops/cases/operator.h"

namespace costvol::test {

/// Only a benchmark may leave `coords` absent.
Operator lookup_of(const Dims& a_shape, const Dims& b_shape, const Array& coords,
                   const LookupOptions& options);

/// Each pixel's own place in `b`, plus `noise` pixels at most.
Array grid_coords(const Dims& a_shape, const Dims& b_shape, double noise, Random& random);

}  // namespace costvol::test
