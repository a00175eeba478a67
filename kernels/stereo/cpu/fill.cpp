#include "kernels/stereo/fill.h"

#include <cmath>
#include <limits>

namespace costvol::stereo {
namespace {

void fill_row(const FillArgs& args, int y) {
  constexpr float kNoValue = std::numeric_limits<float>::quiet_NaN();
  const FloatMap map = args.map;
  const int width = args.size.width;
  for (int x = 0; x < width; ++x) {
    if (!std::isnan(map(x, y))) continue;
    const int begin = x;
    while (x < width && std::isnan(map(x, y))) ++x;
    if (begin == 0 && x == width) return;
    const float value =
        gap_value(begin > 0 ? map(begin - 1, y) : kNoValue, x < width ? map(x, y) : kNoValue);
    for (int i = begin; i < x; ++i) map(i, y) = value;
  }
}

void fill_rows(const Cpu& cpu, const FillArgs& args) {
  cpu.for_rows(args.size.height, [&](int y) { fill_row(args, y); });
}

}  // namespace

void guess_holes(const Cpu& cpu, const GuessArgs& args) {
  cpu.for_rows(args.size.height, [args](int y) {
    for (int x = 0; x < args.size.width; ++x) args.guess(x, y);
  });
}

void fill_gaps(const Cpu& cpu, const FillArgs& args) {
  fill_rows(cpu, args);
  // Every row is now full or empty, so the first column tells whether any work is left.
  for (int y = 0; y < args.size.height; ++y) {
    if (std::isnan(args.map(0, y))) return fill_rows(cpu, args.transposed());
  }
}

}  // namespace costvol::stereo
