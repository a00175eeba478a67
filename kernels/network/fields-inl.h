// The steps of fields.h, for either back end.

namespace costvol::network::COSTVOL_TARGET {

COSTVOL_LANES void compute(const Subsample& step, const Cells& at) {
  const Size image = step.from[0].sheets.size;
  const Ints columns = smaller(site_of(at.x(), step.to[0].shift), image.width - 1);
  const int row = smaller(site_of(at.y, step.to[0].shift), image.height - 1);
  for (int field = 0; field < 2; ++field) {
    const Sheets& from = step.from[field].sheets;
    for (int sheet = 0; sheet < from.count; ++sheet)
      at.write(step.to[field].sheets[sheet], gather_in_row<4>(from[sheet].row(row), columns));
  }
}

COSTVOL_LANES Ints median_of(Ints a, Ints b, Ints c) {
  return larger(smaller(a, b), smaller(larger(a, b), c));
}

COSTVOL_LANES void compute(const FindSlopes& step, const Cells& at) {
  for (int sheet = 0; sheet < step.slopes.count; ++sheet) {
    const auto values = step.field.sheets[Field::kFirstComponent + sheet / 2];
    const auto on_line = [&](int aside) {
      const auto value = [&](int along) {
        return sheet % 2 == 0 ? at.read(values, along, aside) : at.read(values, aside, along);
      };
      return median_of(value(-1) - value(-3), value(1) - value(-1), value(3) - value(1));
    };
    // A step is 8 pixels long.
    const Ints slope = median_of(on_line(-2), on_line(0), on_line(2)) >> (3 - kSlopeBits);
    at.write(step.slopes[sheet], clamped(slope, -kSteepestSlope, kSteepestSlope));
  }
}

/// The nearest trusted cell in one direction, or at distance 0 the cell itself.
struct Landing {
  Ints distance;
  Ints columns;
  Ints rows;
  Ints tag;
};

COSTVOL_LANES Landing find_landing(const Reach& step, const Cells& at, int dx, int dy) {
  Ints distance = ints(0);
  COSTVOL_UNROLL
  for (int i = kReachSteps - 1; i >= 0; --i) {
    const int cells = reach_distance(i);
    const Ints tag = at.read(step.field.sheets[Field::kTag], cells * dx, cells * dy);
    distance = where(top_byte(tag) < kLeastTrust, distance, ints(cells));
  }
  const Ints columns = clamped(at.x() + distance * dx, 0, step.size.width - 1);
  const Ints rows = clamped(at.y + distance * dy, 0, step.size.height - 1);
  const Ints trust = where(distance > 0, kMostActive - logarithm<0, 4>(distance), ints(0));
  return {distance, columns, rows,
          colour_of(read_anywhere(step.field.sheets, Field::kTag, columns, rows)) | trust << 24};
}

COSTVOL_LANES void compute(const Reach& step, const Cells& at) {
  const Sheets& field = step.field.sheets;
  COSTVOL_UNROLL
  for (int axis = 0; axis < 2; ++axis) {
    const Landing ends[2] = {find_landing(step, at, axis - 1, -axis),
                             find_landing(step, at, 1 - axis, axis)};
    const Sheets& between = step.found[4 + axis].sheets;
    const IntMask has_both = both(ends[0].distance > 0, ends[1].distance > 0);
    const Ints nearer_tag = where(ends[0].distance < ends[1].distance, ends[0].tag, ends[1].tag);
    at.write(between[Field::kTag], where(has_both, nearer_tag, colour_of(nearer_tag)));
    const Floats share =
        to_floats(ends[0].distance) / to_floats(larger(ends[0].distance + ends[1].distance, 1));

    for (int sheet = Field::kFirstComponent; sheet < field.count; ++sheet) {
      Ints values[2];
      COSTVOL_UNROLL
      for (int end = 0; end < 2; ++end) {
        const auto& [distance, columns, rows, tag] = ends[end];
        const Ints cells = axis == 0 ? at.x() - columns : at.y - rows;
        const Ints slope = read_anywhere(step.slopes, 2 * (sheet - 1) + axis, columns, rows);
        values[end] = read_anywhere(field, sheet, columns, rows);
        const Sheets& found = step.found[2 * axis + end].sheets;
        at.write(found[Field::kTag], tag);
        static_assert(kQuarterShift == kSlopeBits, "so a slope is also the change per cell");
        at.write(found[sheet], values[end] + slope * cells);
      }
      const Ints on_line = values[0] + rounded(share * to_floats(values[1] - values[0]));
      at.write(between[sheet], where(has_both, on_line, at.read(field[sheet])));
    }
  }
}

}  // namespace costvol::network::COSTVOL_TARGET
