#include "kernels/ops/census_loss/census_loss.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/census_loss/census_loss.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
#include "kernels/ops/census_loss/census_loss-inl.h"
HWY_AFTER_NAMESPACE();

COSTVOL_DEFINE_RUN(CensusStep)
