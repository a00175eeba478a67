// The steps of output.h, for either back end.

namespace costvol::flow::COSTVOL_TARGET {

COSTVOL_LANES void compute(const WriteFlow& step, int x, int y) {
  step.to.maps.u(x, y) = step.flow.u(x, y);
  step.to.maps.v(x, y) = step.flow.v(x, y);
}

/// The nearest pixel to where the flow ends.
COSTVOL_LANES Offset end_of(const DenseFlow& flow, int x, int y) {
  const auto whole = [](float value) {
    return static_cast<int>(rintf(clamped(value, -kNoMatch, kNoMatch)));
  };
  return {x + whole(flow.u(x, y)), y + whole(flow.v(x, y))};
}

COSTVOL_LANES Offset cell_of(Size cells, Offset pixel) {
  return {smaller(pixel.x >> kCellShift, cells.width - 1),
          smaller(pixel.y >> kCellShift, cells.height - 1)};
}

COSTVOL_LANES void compute(const WriteConfidence& step, int x, int y) {
  constexpr float kUnrelatedCost = 128;
  const Offset end = end_of(step.flow, x, y);
  const Offset cell = cell_of(step.cells, {x, y});
  const int length = length_of(step.routes(cell.x, cell.y));
  if (!step.size.contains(end.x, end.y) || length == kEndlessLength) {
    step.to(x, y) = score_table().chance_of(0);
    return;
  }
  const int cost = with_cost(step.pair.cost, [&](auto kind) {
    return descriptor_cost<decltype(kind)::value>(DescribedPair::at(step.pair.own, x, y),
                                                  DescribedPair::at(step.pair.other, end.x, end.y));
  });
  const float distance = static_cast<float>(length) / kUnsupportedLength;
  step.to(x, y) = score_table().chance_of(
      larger(1 - static_cast<float>(cost) / kUnrelatedCost, 0.0F) / (1 + distance * distance));
}

COSTVOL_LANES void compute(const WriteChance& step, int x, int y) {
  step.to(x, y) = step.chances(x, y);
}

COSTVOL_LANES void compute(const WriteOcclusion& step, int x, int y) {
  const float u = step.flow.u(x, y);
  const float v = step.flow.v(x, y);
  const float tolerance = 2 + 0.05F * (fabsf(u) + fabsf(v));
  const auto gap = [&](const CellMatches& matches, Offset pixel, float sign) {
    const Offset cell = cell_of(step.cells, pixel);
    return fabsf(matches.flow.u(cell.x, cell.y) - sign * u) +
           fabsf(matches.flow.v(cell.x, cell.y) - sign * v);
  };
  const Offset end = end_of(step.flow, x, y);
  bool is_occluded = !step.size.contains(end.x, end.y);
  if (!is_occluded && gap(step.forward, {x, y}, 1) > tolerance) {
    const float backward_gap = gap(step.backward, end, -1);
    is_occluded = backward_gap > tolerance && backward_gap < kNoMatch;
  }
  step.to[y * step.row_stride + x * step.column_stride] =
      is_occluded ? WriteOcclusion::kOccluded : 0;
}

}  // namespace costvol::flow::COSTVOL_TARGET
