#pragma once

#include "costvol/correlation.h"
#include "tests/ops/cases/operator.h"

namespace costvol::test {

Operator correlation_of(const Dims& shape, const CorrelationOptions& options);

}  // namespace costvol::test
