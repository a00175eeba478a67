#include "kernels/ops/concat_volume/concat_volume.h"

#include "kernels/common/cuda/lanewise.cuh"
// After the lanes, whose names it uses.
#include "kernels/ops/concat_volume/concat_volume-inl.h"

COSTVOL_DEFINE_RUN(ConcatStep)
