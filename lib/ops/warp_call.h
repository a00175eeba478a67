// What the forward and backward calls of the warp share.
#pragma once

#include "costvol/warp.h"
#include "kernels/warp.h"
#include "ops/call.h"

namespace costvol::ops {

/// Checks the options and both inputs. The caller checks `out` and `inside`, and fills them in.
kernels::WarpArgs checked_warp_args(const Call& call, const ConstView& image,
                                    const ConstView& field, const WarpOptions& options);

}  // namespace costvol::ops
