// What the operators sum over: a comparison of two values, or its gradient.
#pragma once

namespace costvol {

enum class Term {
  product,      ///< left right
  distance,     ///< |left - right|
  signed_left,  ///< left sign(own - right)
  ranked_left,  ///< The same on a GPU, where own and right are the ranks of 16-bit numbers.
};

}  // namespace costvol
