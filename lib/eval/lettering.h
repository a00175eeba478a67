// The text of legends, in strokes that scale to any size.
#pragma once

#include <string_view>

#include "costvol/view.h"

namespace costvol::eval {

/// Digits are 9 `unit`s tall. There are digits, small letters and `+-.,:;`; the rest is blank.
int text_width(std::string_view text, int unit);

/// In white, on a uint8 RGB picture. What falls outside it is left out.
void draw_text(const View& picture, std::string_view text, int left, int baseline, int unit);

}  // namespace costvol::eval
