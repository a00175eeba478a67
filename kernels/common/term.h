// What the operators sum over: a comparison of two values, or its gradient.
#pragma once

namespace costvol {

enum class Term {
  product,      ///< left right
  distance,     ///< |left - right|
  signed_left,  ///< left sign(own - right)
};

}  // namespace costvol
