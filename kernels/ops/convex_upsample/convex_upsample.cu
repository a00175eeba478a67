#include "kernels/ops/convex_upsample/convex_upsample.h"

#include "kernels/common/cuda/lanewise.cuh"
// After the lanes, whose names it uses.
#include "kernels/ops/convex_upsample/convex_upsample-inl.h"

COSTVOL_DEFINE_RUN(ConvexStep)
