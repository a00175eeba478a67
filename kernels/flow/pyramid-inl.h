// The steps of pyramid.h, for the lanes of either back end.

namespace costvol::flow::COSTVOL_TARGET {

template <class At>
COSTVOL_LANES void compute(const SplitColumns& step, const At& at) {
  at.write(step.to, load_every_other(&step.from(at.first_x(), at.y)));
}

template <class At>
COSTVOL_LANES void compute(const WarpGrey& step, const At& at) {
  const Size last{step.size.width - 1, step.size.height - 1};
  const Floats x = to_floats(at.x()) + at.read(step.flow.u);
  const Floats y = static_cast<float>(at.y) + at.read(step.flow.v);
  const Ints left = clamped(truncated(x), 0, last.width);
  const Ints top = clamped(truncated(y), 0, last.height);
  const Floats across = clamped(x, 0.0F, static_cast<float>(last.width)) - to_floats(left);
  const Floats down = clamped(y, 0.0F, static_cast<float>(last.height)) - to_floats(top);
  const auto sample_row = [&](Ints row) {
    const Ints pair = gather_pairs(step.from.data, row * static_cast<int>(step.from.stride) + left);
    // One gather brings both neighbours: the left in the low half, and the right in the high.
    const Floats first = to_floats(pair & 0xFFFF);
    return first + across * (to_floats((pair >> 16) & 0xFFFF) - first);
  };
  const Floats upper = sample_row(top);
  at.write(step.to, rounded(upper + down * (sample_row(smaller(top + 1, last.height)) - upper)));
}

template <class At>
COSTVOL_LANES void compute(const BlurGrey& step, const At& at) {
  const auto row = [&](int dy) {
    return at.read(step.from, -1, dy) + (at.read(step.from, 0, dy) << 1) +
           at.read(step.from, 1, dy);
  };
  at.write(step.to, (row(-1) + (row(0) << 1) + row(1) + 8) >> 4);
}

template <class At>
COSTVOL_LANES void compute(const HalveGrey& step, const At& at) {
  const Size from = step.from.size;
  const auto has_right = (at.x() << 1) + 1 < from.width;
  const auto row = [&](int y) {
    const Ints left = load_every_other(&step.from(2 * at.first_x(), y));
    return left + where(has_right, load_every_other(&step.from(2 * at.first_x() + 1, y)), left);
  };
  at.write(step.to, (row(2 * at.y) + row(smaller(2 * at.y + 1, from.height - 1)) + 2) >> 2);
}

template <class At>
COSTVOL_LANES void compute(const FindFeatures& step, const At& at) {
  const auto grey = [&](int dx, int dy) {
    return at.read(step.blurred, dx - kFeatureMargin, dy - kFeatureMargin);
  };
  if (step.cost == MatchingCost::census) {
    const Ints centre = grey(0, 0);
    Ints census = ints(0);
    COSTVOL_UNROLL
    for (int bit = 0; bit < kCensusBits; ++bit) {
      const Offset neighbour = census_neighbour(bit);
      census = where(grey(neighbour.x, neighbour.y) < centre, census + (1 << bit), census);
    }
    at.write(step.features, census);
    return;
  }
  // Only the direction counts, unless the gradient is so weak that it may be noise.
  constexpr float kWeakGradient = 256;
  const Floats across = to_floats(grey(1, 0) - grey(-1, 0));
  const Floats down = to_floats(grey(0, 1) - grey(0, -1));
  const Floats scale =
      127.0F / square_root(across * across + down * down + kWeakGradient * kWeakGradient);
  at.write(step.features, rounded(across * scale) + 128 + ((rounded(down * scale) + 128) << 8));
}

}  // namespace costvol::flow::COSTVOL_TARGET
