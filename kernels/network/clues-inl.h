// The steps of clues.h, for either back end.

namespace costvol::network::COSTVOL_TARGET {

COSTVOL_LANES void compute(const Blur& step, const Cells& at) {
  Ints sum = ints(0);
  COSTVOL_UNROLL
  for (int tap = 0; tap < 9; ++tap) sum = sum + at.read(step.grey, tap % 3 - 1, tap / 3 - 1);
  at.write(step.blurred, sum);
}

template <class T>
COSTVOL_LANES Ints census_of(const Raster<T>& image, int spacing, const Cells& at) {
  const Ints centre = at.read(image);
  Ints census = ints(0);
  COSTVOL_UNROLL
  for (int tap = 0; tap < kCensusTaps; ++tap) {
    const Offset to = census_tap(tap);
    // The shift spreads the difference's sign over all bits.
    census = census | ((at.read(image, spacing * to.x, spacing * to.y) - centre) >> 31 & 1 << tap);
  }
  return census;
}

COSTVOL_LANES void compute(const Describe& step, const Cells& at) {
  at.write(step.image[kCensusSheet],
           census_of(step.grey, 1, at) | census_of(step.blurred, kWideCensusSpacing, at) << 16);
  // Nine greys have 9 * 256 units to a level, so this leaves a little over two.
  const Ints gradient = (at.read(step.blurred, 1, 0) - at.read(step.blurred, -1, 0) + 512) >> 10;
  at.write(step.image[kColourSheet], at.read(step.colour) | (clamped(gradient, -63, 63) + kZeroCode)
                                                                << 24);
}

COSTVOL_LANES void compute(const Mirror& step, const Cells& at) {
  for_lanes(at.x() < step.size.width / 2, [&](int lane) {
    for (int sheet = 0; sheet < step.sheets.count; ++sheet) {
      std::int32_t* const row = step.sheets[sheet].row(at.y);
      const std::int32_t left = row[at.first_x + lane];
      row[at.first_x + lane] = row[step.size.width - 1 - at.first_x - lane];
      row[step.size.width - 1 - at.first_x - lane] = left;
    }
  });
}

}  // namespace costvol::network::COSTVOL_TARGET
