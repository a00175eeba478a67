// What one image shows of itself, before it is compared with the other.
#pragma once

#include "stereo/grey_image.h"

namespace costvol::stereo {

/// The share of the pixels that differ clearly from their neighbour in the row.
double textured_share(const GreyImage& image);

/// Whether it is a Bayer mosaic. Green less red and blue, in each 2x2, then keeps its sign over
/// whole surfaces. In a plain image it is noise.
bool is_mosaic(const GreyImage& image);

}  // namespace costvol::stereo
