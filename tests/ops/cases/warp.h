#pragma once

#include "costvol/warp.h"
#include "tests/ops/cases/operator.h"

namespace costvol::test {

Operator warp_of(const Dims& image_shape, const Dims& field_shape, const WarpOptions& options);

}  // namespace costvol::test
