// Views of Eigen's matrices and arrays, which copy nothing.
#pragma once

#include <Eigen/Core>
#include <type_traits>

#include "costvol/view.h"

namespace costvol {

/// (rows, columns) of a matrix, a map or a block, in either storage order. It is a View if the
/// matrix can be written, and else a ConstView.
template <class Matrix, class Plain = std::decay_t<Matrix>,
          class = std::enable_if_t<std::is_base_of_v<Eigen::DenseBase<Plain>, Plain>>>
auto view_of(Matrix&& matrix) {
  static_assert(std::is_lvalue_reference_v<Matrix> ||
                    !std::is_base_of_v<Eigen::PlainObjectBase<Plain>, Plain>,
                "the view would outlive a temporary matrix");
  constexpr bool kIsConst = std::is_const_v<std::remove_pointer_t<decltype(matrix.data())>>;
  return std::conditional_t<kIsConst, ConstView, View>(
      matrix.data(), {matrix.rows(), matrix.cols()}, {matrix.rowStride(), matrix.colStride()});
}

}  // namespace costvol
