// Other libraries' int8 convolutions. Each function gives nothing if the build lacks its library.
#pragma once

#include <functional>

#include "costvol/context.h"
#include "kernels/common/raster.h"

namespace costvol::bench {

/// A 3x3 layer with equally many inputs and outputs, a bias, a scale and a ReLU, on data that is
/// already in the library's favourite layout.
std::function<void()> make_onednn_layer(Size size, int channels);
std::function<void()> make_cudnn_layer(const Context& context, Size size, int channels);

}  // namespace costvol::bench
