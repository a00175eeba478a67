// Between the library's views and Python's arrays, without a copy.
#pragma once

#include <nanobind/ndarray.h>

#include <string_view>

#include "costvol/array.h"
#include "parts.h"

namespace costvol::python {

/// A view of a NumPy array or a DLPack tensor, which it keeps alive. None gives an absent view.
class Tensor : public View {
 public:
  Tensor() = default;
  /// `name` is for messages.
  Tensor(std::string_view name, nb::handle array, bool is_output = false);

 private:
  nb::ndarray<nb::ro> owner_;
};

/// It shares the array's memory. An absent one gives None.
nb::object to_numpy(const Array& array);

Dims to_dims(nb::handle shape);
nb::tuple to_tuple(const Dims& dims);

}  // namespace costvol::python
