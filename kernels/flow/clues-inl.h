// The steps of clues.h, for either back end.

namespace costvol::flow::COSTVOL_TARGET {

COSTVOL_LANES Ints to_fixed(Floats pixels) {
  return rounded(clamped(pixels, -kLongestFixedFlow, kLongestFixedFlow) * kFixedPixel);
}

COSTVOL_LANES void compute(const GiveClues& step, const Cells& at) {
  const Ints x = smaller(at.x(), step.size.width - 1);
  const Ints column = smaller(x >> kCellShift, step.cells.width - 1);
  const int row = smaller(at.y >> kCellShift, step.cells.height - 1);
  const auto of_cell = [&](const auto& raster) {
    return gather_near(raster.row(row), column, column);
  };
  const Ints colour = at.read(step.colour);

  const Ints place = (x & 1) * step.flow.u.half + (x >> 1);
  const Ints u = to_fixed(gather(step.flow.u.row(at.y), place));
  const Ints v = to_fixed(gather(step.flow.v.row(at.y), place));
  // A route's length is its high word.
  const Ints length =
      gather(reinterpret_cast<const std::int32_t*>(step.routes.row(row)) + 1, column << 1);
  at.write(step.first.tags, colour | larger(127 - (length >> 2), 0) << 24);
  at.write(step.first.flow.u, u);
  at.write(step.first.flow.v, v);

  const Floats match_u = of_cell(step.forward.flow.u);
  const auto has_match = match_u < kNoMatch / 2;
  const Ints trust = clamped(127 - of_cell(step.forward.cost), 32, 127);
  at.write(step.second.tags, where(has_match, colour | trust << 24, colour));
  at.write(step.second.flow.u, where(has_match, to_fixed(match_u), u));
  at.write(step.second.flow.v, where(has_match, to_fixed(of_cell(step.forward.flow.v)), v));
  at.write(step.way_back.u, to_fixed(of_cell(step.backward.flow.u)));
  at.write(step.way_back.v, to_fixed(of_cell(step.backward.flow.v)));
}

template <class At>
COSTVOL_LANES void compute(const TakeRefined& step, const At& at) {
  const auto pixels = [&](const Raster<std::int32_t>& fixed) {
    return to_floats(load_every_other(&fixed(at.first_x(), at.y))) * (1 / kFixedPixel);
  };
  at.write(step.flow.u, pixels(step.refined.u));
  at.write(step.flow.v, pixels(step.refined.v));
}

}  // namespace costvol::flow::COSTVOL_TARGET
