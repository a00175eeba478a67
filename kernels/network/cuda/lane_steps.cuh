// The code of every step, with a thread for a lane.
#pragma once

#include "kernels/common/cuda/lanes.cuh"
#include "kernels/network/steps.h"

// clang-format off
#include "kernels/network/codes-inl.h"
#include "kernels/network/clues-inl.h"
#include "kernels/network/fields-inl.h"
#include "kernels/network/candidates-inl.h"
#include "kernels/network/resampling-inl.h"
// clang-format on
