// Every step's code. A back end includes this once per target, after its own lanes, which is why
// these files have no guards and include nothing themselves.

// clang-format off
#include "kernels/flow/probe-inl.h"
#include "kernels/flow/pyramid-inl.h"
#include "kernels/flow/seeds-inl.h"
#include "kernels/flow/search-inl.h"
#include "kernels/flow/fit-inl.h"
#include "kernels/flow/models-inl.h"
#include "kernels/flow/variational-inl.h"
#include "kernels/flow/grain-inl.h"
#include "kernels/flow/profile-inl.h"
#include "kernels/flow/stripes-inl.h"
#include "kernels/flow/clues-inl.h"
#include "kernels/flow/output-inl.h"
// clang-format on
