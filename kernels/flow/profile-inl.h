// Following an image of stripes to their rim, one position at a time.

namespace costvol::flow::COSTVOL_TARGET {

using Point = Vector2<float>;

COSTVOL_LANES Point moved(Point from, Point by, float times = 1) {
  return {from.u + by.u * times, from.v + by.v * times};
}
COSTVOL_LANES Point quarter_turn(Point heading) { return {-heading.v, heading.u}; }
COSTVOL_LANES float dot(Point a, Point b) { return a.u * b.u + a.v * b.v; }

/// The grey on a short line across the stripes.
struct Profile {
  static constexpr int kTaps = 8;
  static constexpr int kSpacing = 2;
  float taps[kTaps];

  /// About the distance to itself, moved across by `kSpacing`.
  COSTVOL_LANES float contrast() const {
    float sum = 0;
    for (int i = 1; i < kTaps; ++i) sum += fabsf(taps[i] - taps[i - 1]);
    return sum;
  }

  COSTVOL_LANES float distance_to(const Profile& other) const {
    float sum = 0;
    for (int i = 0; i < kTaps; ++i) sum += fabsf(taps[i] - other.taps[i]);
    return sum;
  }
};

/// A walk reads what it measures at each pixel, in rising order. A GPU's reader measures ahead.
struct PlainReader {
  template <class Measure>
  COSTVOL_LANES static float read(const Measure& measure, int pixels) {
    return measure(pixels);
  }
};

/// The profiles that lie on a straight way through an image.
struct Track {
  static constexpr float kNoRim = -1;
  Raster<const Grey> grey;
  Size image;
  Point start;
  Point heading;
  Point across;  ///< The stripes, whatever the heading.

  COSTVOL_LANES Point tap_at(int pixels, int tap) const {
    constexpr float kMiddle = (Profile::kTaps - 1) / 2.0F;
    return moved(moved(start, heading, static_cast<float>(pixels)), across,
                 (static_cast<float>(tap) - kMiddle) * Profile::kSpacing);
  }

  COSTVOL_LANES bool has_profile_at(int pixels) const {
    const auto can_sample = [&](Point point) {
      return point.u >= 0 && point.u < static_cast<float>(image.width - 1) && point.v >= 0 &&
             point.v < static_cast<float>(image.height - 1);
    };
    return can_sample(tap_at(pixels, 0)) && can_sample(tap_at(pixels, Profile::kTaps - 1));
  }

  COSTVOL_LANES Profile profile_at(int pixels) const {
    Profile profile{};
    COSTVOL_UNROLL
    for (int i = 0; i < Profile::kTaps; ++i) {
      const Point point = tap_at(pixels, i);
      const auto x = static_cast<int>(point.u);
      const auto y = static_cast<int>(point.v);
      const auto in_row = [&](int row) {
        const auto left = static_cast<float>(grey(x, row));
        const auto right = static_cast<float>(grey(x + 1, row));
        return left + (point.u - static_cast<float>(x)) * (right - left);
      };
      const float upper = in_row(y);
      profile.taps[i] = upper + (point.v - static_cast<float>(y)) * (in_row(y + 1) - upper);
    }
    return profile;
  }

  /// Along the stripes: the distance to where the profile first changes clearly within two pixels.
  template <class Reader>
  COSTVOL_LANES float distance_to_end(int reach) const {
    if (!has_profile_at(-2) || !has_profile_at(0)) return kNoRim;
    const auto change_at = [&](int pixels) {
      return has_profile_at(pixels) ? profile_at(pixels).distance_to(profile_at(pixels - 2))
                                    : kNoRim;
    };
    Reader reader;
    // What changes at the start is noise.
    float last_change = reader.read(change_at, 0);
    const float limit = 0.3F * profile_at(0).contrast() + 2 * last_change;
    for (int pixels = 1; pixels <= reach; ++pixels) {
      const float change = reader.read(change_at, pixels);
      if (change == kNoRim) break;
      if (change > limit) {
        return static_cast<float>(pixels) - (change - limit) / (change - last_change);
      }
      last_change = change;
    }
    return kNoRim;
  }

  /// Across the stripes: the distance to where the first profile comes again for the last time.
  template <class Reader>
  COSTVOL_LANES float distance_to_last_repeat(int reach, int longest_period) const {
    if (!has_profile_at(0)) return kNoRim;
    const Profile first = profile_at(0);
    const auto gap_at = [&](int pixels) {
      return has_profile_at(pixels) ? profile_at(pixels).distance_to(first) : kNoRim;
    };
    Reader reader;
    // A repeat that lies halfway between two pixels is a quarter of the contrast from both.
    const float limit = 0.45F * first.contrast();
    float repeat = kNoRim;
    int deadline = longest_period;
    float before_last = 0;
    float last = 0;
    for (int pixels = 1; pixels <= deadline; ++pixels) {
      const float gap = reader.read(gap_at, pixels);
      if (pixels > reach + longest_period || gap == kNoRim) return kNoRim;
      if (last < limit && last < before_last && last <= gap) {
        const float tip_of_v = (before_last - gap) / (2 * (larger(before_last, gap) - last));
        repeat = static_cast<float>(pixels - 1) + tip_of_v;
        deadline = pixels + longest_period;
      }
      before_last = last;
      last = gap;
    }
    return repeat;
  }
};

}  // namespace costvol::flow::COSTVOL_TARGET
