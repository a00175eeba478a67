// What the refiner knows of a pair, at full size, and the steps that prepare it.
#pragma once

#include "kernels/network/sheets.h"

namespace costvol::network {

/// An image has two sheets. The first has a census of the pixel's neighbours in its low half, and
/// a wider one of the blurred image in its high half. The second has its colour, and in the top
/// byte its horizontal gradient.
inline constexpr int kCensusSheet = 0;
inline constexpr int kColourSheet = 1;
inline constexpr int kImageSheets = 2;

struct Clues {
  Clues() = default;
  Clues(Arena& arena, Size size, int components)
      : all(take_sheets(arena, size, 2 * kImageSheets + 3 * components + 2)),
        own(all.part(0, kImageSheets)),
        other(all.part(kImageSheets, kImageSheets)),
        way_back(all.part(2 * kImageSheets, components)),
        first{all.part(2 * kImageSheets + components, components + 1)},
        second{all.part(2 * kImageSheets + 2 * components + 1, components + 1)} {}

  Sheets all;
  Sheets own;
  Sheets other;
  Sheets way_back;  ///< The other image's displacements to this one.
  Field first;      ///< The matcher's result.
  Field second;     ///< A rougher match, which keeps smaller things.
};

/// The sums of 3x3 pixels. Here and below, borders repeat outward.
struct Blur {
  Size size;
  Raster<const Grey> grey;
  Raster<std::int32_t> blurred;
};

inline constexpr int kCensusTaps = 16;
inline constexpr int kWideCensusSpacing = 2;

/// The 8 neighbours, and the same twice as far.
COSTVOL_HOST_DEVICE constexpr Offset census_tap(int tap) {
  const int place = tap % 8 + (tap % 8 >= 4 ? 1 : 0);
  const int distance = 1 + tap / 8;
  return {(place % 3 - 1) * distance, (place / 3 - 1) * distance};
}

/// A census bit is set if its tap is darker than the pixel. The gradient is that of the blurred
/// image, in halves of a grey level over two pixels, from -63 to 63 and then offset.
struct Describe {
  Size size;
  Raster<const Grey> grey;
  Raster<const std::int32_t> blurred;
  Raster<const Colour> colour;
  Sheets image;
};

/// Exchanges left and right in place. That makes a right view a left one, which is all that the
/// network knows.
struct Mirror {
  Size size;
  Sheets sheets;
};

}  // namespace costvol::network
