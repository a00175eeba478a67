// The C library's heap, set up for arrays of megabytes that come and go.
#pragma once

namespace costvol::cli {

/// Call it before any thread starts.
void prepare_heap();

}  // namespace costvol::cli
