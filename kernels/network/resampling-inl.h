// The changes of size in steps.h, for either back end.

namespace costvol::network::COSTVOL_TARGET {

COSTVOL_LANES void supply(const Halve& step, const Cells& at, Channels channels) {
  const Size size = step.fine.size;
  COSTVOL_UNROLL
  for (int corner = 0; corner < 4; ++corner) {
    const Ints columns = smaller(2 * at.x() + corner % 2, size.width - 1);
    const int row = smaller(2 * at.y + corner / 2, size.height - 1);
    channels.append_each(
        step.fine, [&](int sheet) { return gather_in_row<2>(step.fine[sheet].row(row), columns); });
  }
}

COSTVOL_LANES void supply(const Merge& step, const Cells& at, Channels channels) {
  channels.append(step.fine, Columns(at), at.y);
  channels.append(step.coarse, Columns(at).halved(1), at.y >> 1);
}

}  // namespace costvol::network::COSTVOL_TARGET
