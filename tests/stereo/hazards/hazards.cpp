#include "tests/stereo/hazards/hazards.h"

#include <cmath>

#include "costvol/score.h"

namespace costvol::test {
namespace {

constexpr int kMax = 127;

Picture match_bytes(const Method& match, const Pictures& pair, std::optional<int> max = kMax) {
  return match(as_image(pair[0]), as_image(pair[1]), max);
}

Thing whole(const Picture& picture) { return {0, 0, picture.width, picture.height, 0, {}}; }

double percent_of(const Picture& map, const Thing& area, const std::function<bool(float)>& holds) {
  double count = 0;
  for (int y = area.y; y < area.y + area.height; ++y) {
    for (int x = area.x; x < area.x + area.width; ++x) count += holds(map(x, y)) ? 1 : 0;
  }
  return 100 * count / area.width / area.height;
}

Score score_of(const Picture& map, const Street& street) {
  const auto view = [](const Picture& p) {
    return ConstView(p.values.data(), {p.height, p.width});
  };
  return score(view(map), view(street.truth));
}

double d1_added(const Method& match, const Street& street, const Picture& spoilt) {
  return score_of(spoilt, street).outlier_percent() -
         score_of(match_bytes(match, street.views), street).outlier_percent();
}

Hazard drift(const char* name, double rows, double degrees, double scale) {
  return {name + std::string("_d1_added"), 0.5, [=](const Method& match, const Street& street) {
            const Pictures pair{street.views[0], knocked(street.views[1], rows, degrees, scale)};
            return d1_added(match, street, match_bytes(match, pair));
          }};
}

// A gain of 0 leaves a camera with its noise.
Hazard failed_camera(const char* name, double left_gain, double right_gain, double sigma) {
  return {name + std::string("_values"), 2, [=](const Method& match, const Street& street) {
            Pictures pair{with_noise(street.views[0], left_gain, sigma, 1),
                          with_noise(street.views[1], right_gain, sigma, 2)};
            for (Picture& picture : pair) {
              for (float& grey : picture.values) grey += 10;
            }
            const Picture map = match_bytes(match, pair);
            return percent_of(map, whole(map), [](float value) { return !std::isnan(value); });
          }};
}

// Nine things of different greys, with faint marks. One is missed if under a tenth of it is found.
Hazard thin(const char* name, int width, int height, double limit) {
  return {name + std::string("_missed"), limit, [=](const Method& match, const Street& street) {
            Pictures pair = street.views;
            std::vector<Thing> things;
            for (int i = 0; i < 9; ++i) {
              things.push_back({140 + (pair[0].width - 300) * (i * 4 % 9) / 9,
                                pair[0].height / 3 + 15 * i, width, height, 75, [i](int x, int y) {
                                  return 10 + 22 * i + texture(std::floor(x / 13.0), 0, i, 1) / 4 +
                                         texture(x, y, i) / 25;
                                }});
              paste(pair, things.back());
            }
            const Picture map = match_bytes(match, pair);
            double missed = 0;
            for (const Thing& thing : things)
              missed +=
                  percent_of(map, thing, [](float d) { return std::abs(d - 75) < 3; }) < 10 ? 1 : 0;
            return 100 * missed / 9;
          }};
}

Hazard stripes(const char* name, double period, double limit) {
  return {name + std::string("_wrong"), limit, [=](const Method& match, const Street& street) {
            Pictures pair = street.views;
            const Thing panel{200, 80, 360, 160, 70, [=](int x, int /*y*/) {
                                return 125 +
                                       std::clamp(150 * std::sin(x * 6.2832 / period), -60.0, 60.0);
                              }};
            paste(pair, panel);
            return percent_of(match_bytes(match, pair), panel,
                              [](float d) { return std::abs(d - 70) > 3; });
          }};
}

Thing obstacle(int width, int height, int disparity) {
  return {420,       60,
          width,     height,
          disparity, [](int x, int y) {
            return (texture(x, y, 5, 3) + texture(x, y, 6, 11)) / 2; }};
}

Hazard near(const char* name, const Thing& thing) {
  return {name + std::string("_not_found"), 20, [=](const Method& match, const Street& street) {
            Pictures pair = street.views;
            paste(pair, thing);
            return percent_of(match_bytes(match, pair, std::nullopt), thing, [&](float d) {
              return !(std::abs(d - static_cast<float>(thing.disparity)) < 3);
            });
          }};
}

double called_farther(const Method& match, const Street& street) {
  Pictures pair = street.views;
  const Thing thing = obstacle(220, 240, 202);
  paste(pair, thing);
  // Its outline is known to 4 pixels.
  const Thing inside{thing.x + 4, thing.y + 4, thing.width - 8, thing.height - 8, 0, {}};
  return percent_of(match_bytes(match, pair), inside, [](float d) { return d < 170; });
}

double near_sky(const Method& match, const Street& street) {
  Pictures pair = street.views;
  const int horizon = pair[0].height / 2;
  for (const int side : {0, 1}) {
    const Picture clear = reference::grid_like<float>(pair[side], [&](int x, int y) {
      return y < horizon ? 190 - 0.1 * y : texture(x + side * 0.3 * (y - horizon), y, 0, 3);
    });
    pair[side] = with_noise(clear, 1, 2, side);
  }
  return percent_of(match_bytes(match, pair), {kMax, 0, pair[0].width - kMax, horizon - 10, 0, {}},
                    [](float d) { return d > 5; });
}

Score at_night(const Method& match, const Street& street) {
  return score_of(match_bytes(match, {with_noise(street.views[0], 0.1, 1.5, 1),
                                      with_noise(street.views[1], 0.1, 1.5, 2)}),
                  street);
}

Hazard floats(const char* name, float black, float white) {
  return {name + std::string("_d1_added"), 0.2,
          [=](const Method& match, const Street& street) {
            Pictures pair = street.views;
            for (Picture& picture : pair) {
              for (float& grey : picture.values)
                grey = std::lerp(black, white, std::round(grey) / 255);
              picture(300, 100) = 100 * white;  // A hot pixel.
            }
            return d1_added(
                match, street,
                match(as_image(pair[0], DType::float32), as_image(pair[1], DType::float32), kMax));
          },
          true};
}

}  // namespace

std::vector<Hazard> all_hazards() {
  return {drift("one_row_down", 1, 0, 0),
          drift("three_rows_up", -3.3, 0, 0),
          drift("rolled", 0.5, 0.4, 0),
          drift("scaled", 0, 0, 0.008),
          failed_camera("right_blank", 1, 0, 0),
          failed_camera("left_covered", 0, 1, 2),
          failed_camera("darkness", 0, 0, 2),
          thin("bars_6_rows", 160, 6, 0),
          thin("bars_4_rows", 160, 4, 12),
          thin("poles_3_columns", 3, 110, 12),
          stripes("stripes_9_apart", 9, 10),
          stripes("stripes_21_apart", 21.4, 10),
          stripes("stripes_48_apart", 48, 15),  // Its outline is known to 32 px.
          near("pole_at_115", obstacle(10, 160, 115)),
          near("box_at_230", obstacle(160, 160, 230)),
          {"box_beyond_the_range_farther", 2, called_farther},
          {"sky_near", 3, near_sky},
          {"night_wrong_added", 12,
           [](const Method& match, const Street& street) {
             return at_night(match, street).estimated.outlier_percent() -
                    score_of(match_bytes(match, street.views), street).estimated.outlier_percent();
           }},
          {"night_holes", 40,
           [](const Method& match, const Street& street) {
             return 100 - 100 * at_night(match, street).density();
           }},
          floats("floats_about_0", -1, 1),
          floats("floats_tiny", 0, 1e-5F),
          floats("floats_in_kelvin", 280, 305)};
}

}  // namespace costvol::test
