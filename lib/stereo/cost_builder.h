// Makes the costs other than census: features from the images, their correlation, and its bytes.
// It works on a band of rows at a time, so the float volume is never whole.
#pragma once

#include "stereo/workspace.h"

namespace costvol::stereo {

/// For a band of this many matched pixels, on any back end. It is 0 where nothing is built.
std::int64_t builder_bytes(const Settings& settings, Size band);

/// Fills the workspace's costs from its grey and colour rasters.
template <class Backend>
void build_costs(const Backend& backend, const Settings& settings, const Workspace& memory);

}  // namespace costvol::stereo
