// How numbers become a layer's inputs, and how the steps read sheets, for either back end.

namespace costvol::network::COSTVOL_TARGET {

using namespace costvol::COSTVOL_TARGET;

/// About 2^kStepBits log2(1 + value / 2^kUnitBits). A float's bits are its logarithm, joined up by
/// straight lines between the powers of 2.
template <int kUnitBits, int kStepBits>
COSTVOL_LANES Ints logarithm(Ints value) {
  return (bits_of(to_floats(value + (1 << kUnitBits))) - ((127 + kUnitBits) << 23)) >>
         (23 - kStepBits);
}

/// Fine near 0 and coarse far from it, up to about 60 px.
COSTVOL_LANES Ints displacement_code(Ints value) {
  const Ints size = smaller(logarithm<kFractionBits - 2, 3>(magnitude(value)), kZeroCode - 1);
  return where(value < 0, kZeroCode - size, kZeroCode + size);
}

/// For 0 to 255.
COSTVOL_LANES Ints contrast_code(Ints value) { return logarithm<1, 4>(value); }

COSTVOL_LANES Ints colour_of(Ints tag) { return tag & 0xFFFFFF; }
COSTVOL_LANES Ints top_byte(Ints tag) { return tag >> 24; }

COSTVOL_LANES Ints colour_code(Ints a, Ints b) {
  return contrast_code(colour_distances(colour_of(a), colour_of(b)));
}

template <class Index>
COSTVOL_LANES Index site_of(Index cell, int shift) {
  return (cell << shift) + ((1 << shift) >> 1);
}

/// Columns that rise by at most one from lane to lane, which a load and a shuffle can read.
struct Columns {
  COSTVOL_LANES explicit Columns(const Cells& at) : lanes(at.x()), first(at.first_x) {}
  COSTVOL_LANES Columns(Ints all, int lowest) : lanes(all), first(lowest) {}

  COSTVOL_LANES Columns halved(int times) const { return {lanes >> times, first >> times}; }
  COSTVOL_LANES Columns moved(int by, int width) const {
    return {clamped(lanes + by, 0, width - 1), clamped(first + by, 0, width - 1)};
  }
  COSTVOL_LANES Ints read(const Sheets& sheets, int sheet, int row) const {
    return gather_from(sheets[sheet].row(row), first, lanes);
  }

  Ints lanes;
  int first;
};

COSTVOL_LANES Ints read_anywhere(const Sheets& sheets, int sheet, Ints columns, Ints rows) {
  return gather(sheets[sheet].data, rows * sheets.stride + columns);
}

/// The channels of a layer's input or output for some lanes, in a back end's own buffer.
class Channels {
 public:
  COSTVOL_LANES Channels(std::int32_t* quads, int stride) : quads_(quads), stride_(stride) {}

  COSTVOL_LANES Ints operator[](int channel) const {
    return load_lanes(quads_ + channel / kQuad * stride_) >> 8 * (channel % kQuad) & 255;
  }

  COSTVOL_LANES void append(Ints quad) {
    store_lanes(quad, quads_);
    quads_ += stride_;
  }
  COSTVOL_LANES void append(Ints a, Ints b, Ints c, Ints d) {
    append(a | b << 8 | c << 16 | d << 24);
  }
  COSTVOL_LANES void append(const Sheets& sheets, const Columns& columns, int row) {
    append_each(sheets, [&](int sheet) { return columns.read(sheets, sheet, row); });
  }
  /// A group's loads all start before the first is stored, or on a GPU each would wait its turn.
  template <class Read>
  COSTVOL_LANES void append_each(const Sheets& sheets, const Read& read) {
    for (int sheet = 0; sheet < sheets.count; sheet += kGroup / kQuad) {
      const Ints quads[] = {read(sheet), read(sheet + 1), read(sheet + 2), read(sheet + 3)};
      COSTVOL_UNROLL
      for (int i = 0; i < kGroup / kQuad; ++i) append(quads[i]);
    }
  }

 private:
  std::int32_t* quads_;
  std::ptrdiff_t stride_;
};

}  // namespace costvol::network::COSTVOL_TARGET
