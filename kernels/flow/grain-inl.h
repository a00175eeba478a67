// The steps of grain.h, for the lanes of either back end.

namespace costvol::flow::COSTVOL_TARGET {

COSTVOL_LANES void compute(const SumSlopes& step, const Cells& at) {
  const Size image = step.blurred.size;
  Ints grey[kCellSide][kCellSide];
  COSTVOL_UNROLL
  for (int i = 0; i < kCellSide * kCellSide; ++i) {
    const int x = i % kCellSide;
    const int y = i / kCellSide;
    const int row = smaller(at.y * kCellSide + y, image.height - 1);
    grey[y][x] = load_every_other(&step.blurred(at.first_x * kCellSide + x, row));
    if (x > 0) grey[y][x] = where(at.x() * kCellSide + x < image.width, grey[y][x], grey[y][x - 1]);
  }
  SlopeProducts<Floats> sums{floats(0), floats(0), floats(0)};
  COSTVOL_UNROLL
  for (int i = 0; i < (kCellSide - 1) * (kCellSide - 1); ++i) {
    const int x = i % (kCellSide - 1);
    const int y = i / (kCellSide - 1);
    const Ints falling = grey[y + 1][x + 1] - grey[y][x];
    const Ints rising = grey[y][x + 1] - grey[y + 1][x];
    const Floats across = to_floats(falling + rising) * (kPerGreyLevel / 2);
    const Floats down = to_floats(falling - rising) * (kPerGreyLevel / 2);
    sums = {sums.xx + across * across, sums.xy + across * down, sums.yy + down * down};
  }
  at.write(step.to.xx, sums.xx);
  at.write(step.to.xy, sums.xy);
  at.write(step.to.yy, sums.yy);
}

COSTVOL_LANES void compute(const FindGrain& step, const Cells& at) {
  const auto sum_of = [&](const Raster<float>& raster) {
    Floats sum = floats(0);
    for (int y = -FindGrain::kRadius; y <= FindGrain::kRadius; ++y) {
      COSTVOL_UNROLL
      for (int x = -FindGrain::kRadius; x <= FindGrain::kRadius; ++x) {
        sum = sum + at.read(raster, x, y);
      }
    }
    return sum;
  };
  const Floats xx = sum_of(step.slopes.xx);
  const Floats xy = sum_of(step.slopes.xy);
  const Floats yy = sum_of(step.slopes.yy);
  // The eigenvalues are `mean` plus and minus `spread`.
  const Floats mean = (xx + yy) * 0.5F;
  const Floats lean = (xx - yy) * 0.5F;
  const Floats spread = square_root(lean * lean + xy * xy);
  const auto is_striped =
      mean + spread > (mean - spread + FindGrain::kNoise) * FindGrain::kLeastRatio;
  // Both are eigenvectors of the smaller one. The longer is the more exact.
  const FloatVector along = where(lean > 0.0F, FloatVector{0.0F - xy, lean + spread},
                                  FloatVector{spread - lean, 0.0F - xy});
  const Floats scale = 1.0F / square_root(along.u * along.u + along.v * along.v);
  write(at, step.to,
        where(is_striped, FloatVector{along.u * scale, along.v * scale}, {floats(0), floats(0)}));
}

}  // namespace costvol::flow::COSTVOL_TARGET
