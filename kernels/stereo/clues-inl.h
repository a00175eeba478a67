// The steps of clues.h, written once for lanes.

namespace costvol::stereo::COSTVOL_TARGET {

using namespace costvol::COSTVOL_TARGET;

COSTVOL_LANES void compute(const GiveClues& step, const Cells& at) {
  constexpr int kMask = kWinnerCandidateMask;
  const auto displacement = [&](Ints winner, int first_candidate) {
    // Where nothing has landed, the product must still not overflow.
    const Ints candidate = smaller(winner & kMask, step.candidates.count);
    return (candidate + first_candidate) * (-step.sign * kOnePixel);
  };
  const auto sum_of = [](Ints winner) { return winner >> kWinnerSumShift & 255; };
  const Ints colour = at.read(step.colour);

  const Cells matched{at.size, at.first_x, at.y / 2};
  const Ints winner = matched.read(step.matches.winners);
  const Ints lead = (matched.read(step.matches.rivals) >> 16 & 255) - sum_of(winner);
  const Ints disparity = at.read(step.disparity);
  const IntMask has_value = disparity > kNoDisparity;
  const Ints first =
      where(has_value, disparity * -step.sign, displacement(winner, step.candidates.first));
  at.write(step.first.values, first);
  at.write(step.first.tags, where(has_value, colour | (64 + clamped(lead, 0, 63)) << 24, colour));

  const Ints projected = matched.read(step.projected);
  const IntMask has_landed = (projected & kMask) < step.candidates.count;
  const Ints trust = larger(127 - 2 * sum_of(projected), 32);
  at.write(step.second.values,
           where(has_landed, displacement(projected, step.candidates.first), first));
  at.write(step.second.tags, where(has_landed, colour | trust << 24, colour));
  at.write(step.way_back, displacement(matched.read(step.rough_winners), -step.candidates.last()));
}

COSTVOL_LANES void compute(const TakeRefined& step, const Cells& at) {
  const Ints disparity = clamped(at.read(step.values) * -step.sign, step.candidates.lowest(),
                                 step.candidates.highest());
  at.write(step.values, disparity);
  at.write(step.likely, where(at.read(step.chances) < kLeastChance, ints(kNoDisparity), disparity));
}

}  // namespace costvol::stereo::COSTVOL_TARGET
