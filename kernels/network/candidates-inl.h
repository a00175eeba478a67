// The steps of candidates.h, for either back end.

namespace costvol::network::COSTVOL_TARGET {

template <int kComponents>
struct Candidate {
  Ints tag;
  Ints value[kComponents];
};

template <int kComponents, int kShift>
COSTVOL_LANES Candidate<kComponents> candidate_of(const Candidates<kComponents, kShift>& all,
                                                  int index, const Cells& at) {
  const Proposal proposal = proposal_at(index, kComponents);
  const Sheets& sheets = all.sources[proposal.source].sheets;
  Candidate<kComponents> candidate;
  if (proposal.source != kCurrent) {
    candidate.tag = at.read(sheets[Field::kTag], proposal.dx);
    COSTVOL_UNROLL
    for (int i = 0; i < kComponents; ++i)
      candidate.value[i] = at.read(sheets[Field::kFirstComponent + i], proposal.dx);
    return candidate;
  }

  constexpr int kFrom = current_shift(kShift);
  const Columns columns = Columns(at).halved(kFrom - kShift).moved(proposal.dx, sheets.size.width);
  const int row = clamped((at.y >> (kFrom - kShift)) + proposal.dy, 0, sheets.size.height - 1);
  const Ints across = site_of(at.x(), kShift) - site_of(columns.lanes, kFrom);
  const int down = site_of(at.y, kShift) - site_of(row, kFrom);
  const auto slope = [&](int sheet) {
    return columns.halved(kQuarterShift - kFrom)
        .read(all.slopes, sheet, row >> (kQuarterShift - kFrom));
  };
  candidate.tag = columns.read(sheets, Field::kTag, row);
  COSTVOL_UNROLL
  for (int i = 0; i < kComponents; ++i) {
    const Ints carried = slope(2 * i) * across + slope(2 * i + 1) * down;
    candidate.value[i] = columns.read(sheets, Field::kFirstComponent + i, row) +
                         (carried >> kSlopeBits) +
                         (i == 0 ? proposal.nudge_u : proposal.nudge_v) * (1 << kFractionBits);
  }
  return candidate;
}

/// Unrolled, the proposals are constants. On the CPU only the finest stage repays that much code.
template <int kShift, class Work>
COSTVOL_LANES void for_candidates(const Work& work) {
  constexpr int kCount = candidate_count(kShift);
  if constexpr (kShift == 0) {
    COSTVOL_UNROLL
    for (int index = 0; index < kCount; ++index) work(index);
  } else {
    COSTVOL_UNROLL_ON_GPU
    for (int index = 0; index < kCount; ++index) work(index);
  }
}

/// The pixels that some cells stand for.
template <int kShift>
struct Sites {
  COSTVOL_LANES Sites(const Sheets& own, const Cells& at)
      : image(own),
        cells(at),
        x(smaller(site_of(at.x(), kShift), own.size.width - 1)),
        y(smaller(site_of(at.y, kShift), own.size.height - 1)) {}

  COSTVOL_LANES Ints read(int sheet, int dx = 0, int dy = 0) const {
    if constexpr (kShift == 0) {
      return cells.read(image[sheet], dx, dy);
    } else {
      return gather_in_row<1 << kShift>(image[sheet].row(clamped(y + dy, 0, image.size.height - 1)),
                                        clamped(x + dx, 0, image.size.width - 1));
    }
  }

  const Sheets& image;
  Cells cells;
  Ints x;
  int y;
};

COSTVOL_LANES Ints whole_pixels(Ints value) {
  return (value + (1 << (kFractionBits - 1))) >> kFractionBits;
}

/// A cell compares its census at 2^shift places, of which the first is its site.
template <int kShift>
COSTVOL_LANES Offset census_place(int place) {
  return kShift == 1 ? Offset{-place, -place} : Offset{-2 * (place % 2), -2 * (place / 2)};
}

template <int kComponents, int kShift>
COSTVOL_LANES void describe_cell(const Sheets& slopes, const Cells& at, const Sites<kShift>& sites,
                                 Ints colour, const Candidate<kComponents>& current,
                                 Channels& channels) {
  constexpr int kSide = 1 << kShift;
  const auto edge = [&](int dx, int dy) {
    return colour_code(colour, sites.read(kColourSheet, kSide * dx, kSide * dy));
  };
  channels.append(edge(-1, 0), edge(1, 0), edge(0, -1), edge(0, 1));

  const auto slope = [&](int sheet) {
    if (sheet >= 2 * kComponents) return ints(kZeroCode);
    return displacement_code(Columns(at)
                                 .halved(kQuarterShift - kShift)
                                 .read(slopes, sheet, at.y >> (kQuarterShift - kShift)) *
                             4);
  };
  channels.append(slope(0), slope(1), slope(2), slope(3));

  const Ints u = current.value[0];
  const Ints v = kComponents == 2 ? current.value[kComponents - 1] : ints(0);
  const auto fraction = [](Ints value) { return (value + 128) >> 1 & kMostActive; };
  channels.append((at.x() & 1) * kZeroCode, ints(at.y % 2 * kZeroCode), fraction(u), fraction(v));

  // Large motion blurs, but a disparity's size says nothing.
  const Ints speed = kComponents == 2 ? magnitude(u) + magnitude(v) : ints(0);
  const Ints margin = clamped(sites.x + whole_pixels(u), 0, 255);
  channels.append(colour_distances(colour_of(colour), ints(0)) >> 1,
                  contrast_code(magnitude(top_byte(colour) - kZeroCode) * 4),
                  smaller(logarithm<kFractionBits, 3>(speed), kMostActive), contrast_code(margin));
}

template <int kComponents, int kShift>
COSTVOL_LANES void supply(const Weigh<kComponents, kShift>& step, const Cells& at,
                          Channels channels) {
  constexpr int kPlaces = 1 << kShift;
  const Clues& clues = step.clues;
  const Size size = clues.own.size;
  const Sites<kShift> sites(clues.own, at);
  const Ints colour = sites.read(kColourSheet);
  Ints census[kPlaces];
  COSTVOL_UNROLL
  for (int place = 0; place < kPlaces; ++place) {
    const Offset to = census_place<kShift>(place);
    census[place] = sites.read(kCensusSheet, to.x, to.y);
  }
  const auto current = candidate_of(step.candidates, 0, at);
  describe_cell(step.candidates.slopes, at, sites, colour, current, channels);

  for_candidates<kShift>([&](int index) {
    const auto candidate = candidate_of(step.candidates, index, at);
    const Ints u = candidate.value[0];
    const Ints v = kComponents == 2 ? candidate.value[kComponents - 1] : ints(0);
    const Ints x = sites.x + whole_pixels(u);
    const Ints y = sites.y + whole_pixels(v);
    const auto at_match = [&](const Sheets& sheets, int sheet, Offset to = {}) {
      const Ints columns = clamped(x + to.x, 0, size.width - 1);
      if constexpr (kComponents == 1) {
        return gather_in_row<1 << kShift>(sheets[sheet].row(larger(sites.y + to.y, 0)), columns);
      } else {
        return read_anywhere(sheets, sheet, columns, clamped(y + to.y, 0, size.height - 1));
      }
    };
    IntMask is_inside = both(x > -1, x < size.width);
    if constexpr (kComponents == 2) is_inside = both(is_inside, both(y > -1, y < size.height));

    Ints unequal = ints(0);
    COSTVOL_UNROLL
    for (int place = 0; place < kPlaces; ++place) {
      const Ints theirs = at_match(clues.other, kCensusSheet, census_place<kShift>(place));
      unequal = unequal + bits_set_in_halves(census[place] ^ theirs);
    }
    // 16 unequal bits at each place make 112.
    unequal = unequal * 7;
    const Ints other_colour = at_match(clues.other, kColourSheet);
    const Ints miss = u + at_match(clues.way_back, 0);
    Ints way_back;
    Ints last;
    if constexpr (kComponents == 1) {
      way_back = displacement_code(miss);
      last = where(is_inside, contrast_code(magnitude(top_byte(colour) - top_byte(other_colour))),
                   ints(0));
    } else {
      way_back = displacement_code(magnitude(miss) + magnitude(v + at_match(clues.way_back, 1)));
      last = displacement_code(v - current.value[kComponents - 1]);
    }
    constexpr int kOutside = kMostActive << 24 | kZeroCode << 16 | kZeroCode << 8 | kZeroCode;
    channels.append(where(is_inside,
                          (unequal & 0xFFFF) >> kShift | unequal >> (16 + kShift) << 8 |
                              way_back << 16 | colour_code(colour, other_colour) << 24,
                          ints(kOutside)));
    channels.append(displacement_code(u - current.value[0]), colour_code(colour, candidate.tag),
                    top_byte(candidate.tag), last);
  });

  constexpr int kCoarser = current_shift(kShift) - kShift;
  channels.append(step.hidden, Columns(at).halved(kCoarser), at.y >> kCoarser);
}

template <int kComponents, int kShift>
COSTVOL_LANES void consume(const Choose<kComponents, kShift>& step, const Cells& at,
                           const Channels& channels) {
  constexpr int kCount = Candidates<kComponents, kShift>::kCount;
  Candidate<kComponents> candidates[kCount];
  Floats weights[kCount];
  Floats clusters[kCount];
  const auto are_close = [](const Candidate<kComponents>& a, const Candidate<kComponents>& b) {
    Ints distance = magnitude(a.value[0] - b.value[0]);
    if constexpr (kComponents == 2) distance = distance + magnitude(a.value[1] - b.value[1]);
    return distance < kClusterRadius;
  };
  for_candidates<kShift>([&](int i) {
    candidates[i] = candidate_of(step.candidates, i, at);
    // A float's exponent starts at bit 23, so each 4 of the channel double it.
    weights[i] = from_bits((channels[i] << 21) + (127 << 23));
    Floats cluster = weights[i];
    COSTVOL_UNROLL_ON_GPU
    for (int j = 0; j < i; ++j) {
      const IntMask is_close = are_close(candidates[i], candidates[j]);
      cluster = added_where(is_close, cluster, weights[j]);
      clusters[j] = added_where(is_close, clusters[j], weights[i]);
    }
    clusters[i] = cluster;
  });

  Candidate<kComponents> centre = candidates[0];
  Floats heaviest = clusters[0];
  COSTVOL_UNROLL_ON_GPU
  for (int i = 1; i < kCount; ++i) {
    const auto is_heavier = clusters[i] > heaviest;
    heaviest = where(is_heavier, clusters[i], heaviest);
    COSTVOL_UNROLL
    for (int c = 0; c < kComponents; ++c)
      centre.value[c] = where(is_heavier, candidates[i].value[c], centre.value[c]);
  }

  Ints result[kComponents];
  COSTVOL_UNROLL
  for (int c = 0; c < kComponents; ++c) {
    Floats moment = floats(0);
    COSTVOL_UNROLL_ON_GPU
    for (int i = 0; i < kCount; ++i) {
      const Floats arm = to_floats(candidates[i].value[c] - centre.value[c]);
      moment = where(are_close(candidates[i], centre), moment + weights[i] * arm, moment);
      if (step.listed.data != nullptr)
        at.write(step.listed[i * kComponents + c], candidates[i].value[c]);
    }
    const Ints correction = (channels[kCount + c] - kZeroCode) * (4 << kShift);
    result[c] = centre.value[c] + rounded(moment / heaviest) + correction;
  }

  const Candidate<kComponents>& matched = candidates[kFirst];
  IntMask is_exact = top_byte(matched.tag) > (kShift == 0 ? 0 : kMostActive);
  COSTVOL_UNROLL
  for (int c = 0; c < kComponents; ++c) {
    constexpr int kPixel = 1 << kFractionBits;
    is_exact = both(is_exact, both((matched.value[c] & (kPixel - 1)) < 1,
                                   magnitude(result[c] - matched.value[c]) < kPixel / 2));
  }
  COSTVOL_UNROLL
  for (int c = 0; c < kComponents; ++c)
    at.write(step.chosen.sheets[Field::kFirstComponent + c],
             where(is_exact, matched.value[c], result[c]));

  const Ints trust = channels[kCount + kComponents];
  if constexpr (kShift > 0) {
    const Ints colour = colour_of(Sites<kShift>(step.own, at).read(kColourSheet));
    at.write(step.chosen.sheets[Field::kTag], colour | trust << 24);
  } else {
    // Straight lines between the powers of 2 lie 4 % too high on average.
    const Floats odds = from_bits(((trust - kZeroCode) << 20) + (127 << 23));
    at.write(step.chosen.sheets[Field::kTag], bits_of(odds / (odds + 1.04F)));
  }
}

}  // namespace costvol::network::COSTVOL_TARGET
