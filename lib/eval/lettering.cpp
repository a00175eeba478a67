#include "eval/lettering.h"

#include <algorithm>
#include <cmath>

#include "costvol/image_size.h"

namespace costvol::eval {
namespace {

// A blank lifts the pen. Each point is a digit for its column, and a letter for its row: digits
// stand from a to i, small letters from c to i, and tails reach down to l.
struct Glyph {
  char character;
  std::string_view strokes;
};
constexpr Glyph kGlyphs[] = {
    {'0', "1a3a4b4h3i1i0h0b1a"},
    {'1', "0c2a2i 0i4i"},
    {'2', "0b1a3a4b4d0h0i4i"},
    {'3', "0b1a3a4b4d3e2e 3e4f4h3i1i0h"},
    {'4', "3i3a0f0g4g"},
    {'5', "4a0a0e1d3d4e4h3i1i0h"},
    {'6', "3a2a0c0h1i3i4h4f3e0e"},
    {'7', "0a4a4b1i"},
    {'8', "1e0d0b1a3a4b4d3e1e0f0h1i3i4h4f3e"},
    {'9', "4e1e0d0b1a3a4b4g2i1i"},
    {'a', "1c3c4d4i 4f1f0g0h1i3i4h"},
    {'b', "0a0i3i4h4d3c0c"},
    {'c', "4d3c1c0d0h1i3i4h"},
    {'d', "4a4i1i0h0d1c4c"},
    {'e', "0f4f4d3c1c0d0h1i4i"},
    {'f', "3a2a1b1i 0d3d"},
    {'g', "4i1i0h0d1c4c4k3l1l"},
    {'h', "0a0i 0d1c3c4d4i"},
    {'i', "0a0a 0c0i"},
    {'j', "2a2a 2c2k1l0l"},
    {'k', "0a0i 4c0g 1f4i"},
    {'l', "0a0h1i"},
    {'m', "0i0c2c3d3i 3d4c5c6d6i"},
    {'n', "0c0i 0d1c3c4d4i"},
    {'o', "1c3c4d4h3i1i0h0d1c"},
    {'p', "0l0c3c4d4h3i0i"},
    {'q', "4l4c1c0d0h1i4i"},
    {'r', "0c0i 0e2c3c"},
    {'s', "4c1c0d0e1f3f4g4h3i0i"},
    {'t', "1a1h2i3i 0c3c"},
    {'u', "0c0h1i3i4h 4c4i"},
    {'v', "0c2i4c"},
    {'w', "0c1i3e5i6c"},
    {'x', "0c4i 4c0i"},
    {'y', "0c2i 4c2i1l0l"},
    {'z', "0c4c0i4i"},
    {'+', "0e4e 2c2g"},
    {'-', "0e3e"},
    {'.', "0i0i"},
    {',', "1i1j0k"},
    {':', "0d0d 0i0i"},
    {';', "1d1d 1i1j0k"},
};

std::string_view strokes_of(char character) {
  const Glyph* const glyph = std::ranges::find(kGlyphs, character, &Glyph::character);
  return glyph == std::end(kGlyphs) ? "" : glyph->strokes;
}

// From one glyph's first column to the next one's.
int advance_of(std::string_view strokes) {
  int last_column = strokes.empty() ? 1 : 0;
  for (const char c : strokes) {
    if (c >= '0' && c <= '9') last_column = std::max(last_column, c - '0');
  }
  return last_column + 3;
}

struct PenPoint {
  int x;
  int y;
};

// A pixel is as bright as the pen covers it, judged by its distance from the line.
void draw_stroke(const View& picture, PenPoint from, PenPoint to, int unit) {
  const double dx = to.x - from.x;
  const double dy = to.y - from.y;
  const ImageSize size = image_size(picture);
  const int right = std::min(std::max(from.x, to.x) + unit, size.width - 1);
  const int bottom = std::min(std::max(from.y, to.y) + unit, size.height - 1);
  for (int y = std::max(std::min(from.y, to.y) - unit, 0); y <= bottom; ++y) {
    for (int x = std::max(std::min(from.x, to.x) - unit, 0); x <= right; ++x) {
      const double along = std::clamp(
          ((x - from.x) * dx + (y - from.y) * dy) / std::max(dx * dx + dy * dy, 1.0), 0.0, 1.0);
      const double off_x = x - from.x - along * dx;
      const double off_y = y - from.y - along * dy;
      const double cover = (unit + 1) / 2.0 - std::sqrt(off_x * off_x + off_y * off_y);
      const auto level = static_cast<std::uint8_t>(255 * std::clamp(cover, 0.0, 1.0));
      for (int c = 0; c < 3; ++c)
        picture.at<std::uint8_t>(y, x, c) = std::max(picture.at<std::uint8_t>(y, x, c), level);
    }
  }
}

}  // namespace

int text_width(std::string_view text, int unit) {
  int columns = -3;
  for (const char character : text) columns += advance_of(strokes_of(character));
  return std::max(columns, 0) * unit;
}

void draw_text(const View& picture, std::string_view text, int left, int baseline, int unit) {
  for (const char character : text) {
    const std::string_view strokes = strokes_of(character);
    const auto point_at = [&](std::size_t i) {
      return PenPoint{left + (strokes[i] - '0') * unit, baseline + (strokes[i + 1] - 'i') * unit};
    };
    for (std::size_t i = 0; i + 2 < strokes.size(); i += strokes[i + 2] == ' ' ? 3 : 2) {
      if (strokes[i + 2] != ' ') draw_stroke(picture, point_at(i), point_at(i + 2), unit);
    }
    left += advance_of(strokes) * unit;
  }
}

}  // namespace costvol::eval
