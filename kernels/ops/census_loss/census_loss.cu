#include "kernels/ops/census_loss/census_loss.h"

#include "kernels/common/cuda/lanewise.cuh"
// After the lanes, whose names it uses.
#include "kernels/ops/census_loss/census_loss-inl.h"

COSTVOL_DEFINE_RUN(CensusStep)
