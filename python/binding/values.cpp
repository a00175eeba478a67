#include "values.h"

#include <nanobind/stl/filesystem.h>

#include <nanobind/ndarray.h>

#include <algorithm>
#include <limits>

#include "costvol/message.h"

namespace costvol::python {
namespace {

std::string listed(std::span<const char* const> names, const char* last_joint) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    text += concat(i == 0 ? "" : i + 1 < names.size() ? ", " : last_joint, names[i]);
  }
  return text;
}

std::string complaint(Place place, nb::handle value, const std::string& expected) {
  constexpr std::size_t kLongest = 60;
  std::string shown = nb::repr(value).c_str();
  if (shown.size() > kLongest || shown.find('\n') != std::string::npos) {
    shown = concat("a ", nb::inst_name(value).c_str());
  }
  return concat(place.owner, ": ", place.field, " is ", shown, "; it must be ", expected);
}

template <class Integer>
void read_integer(Place place, nb::handle value, Integer& target) {
  if (PyIndex_Check(value.ptr()) == 0) place.refuse(value, "an integer");
  if (!nb::try_cast(value, target)) {
    using Limits = std::numeric_limits<Integer>;
    fail(complaint(place, value, concat("an integer from ", Limits::min(), " to ", Limits::max())));
  }
}

void read_two(Place place, nb::handle value, const char* expected, int& first, int& second) {
  if (!(nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value)) ||
      nb::len(value) != 2) {
    place.refuse(value, expected);
  }
  read(place, value[0], first);
  read(place, value[1], second);
}

}  // namespace

void Place::refuse(nb::handle value, const std::string& expected) const {
  throw nb::type_error(complaint(*this, value, expected).c_str());
}

void read(Place place, nb::handle value, bool& target) {
  const bool is_true = value.equal(nb::bool_(true));
  if (!is_true && !value.equal(nb::bool_(false))) place.refuse(value, "True or False");
  target = is_true;
}

void read(Place place, nb::handle value, int& target) { read_integer(place, value, target); }

void read(Place place, nb::handle value, std::int64_t& target) {
  read_integer(place, value, target);
}

void read(Place place, nb::handle value, float& target) {
  if (!nb::try_cast(value, target)) place.refuse(value, "a number");
}

void read(Place place, nb::handle value, double& target) {
  if (!nb::try_cast(value, target)) place.refuse(value, "a number");
}

void read(Place place, nb::handle value, std::pair<int, int>& target) {
  read_two(place, value, "two integers", target.first, target.second);
}

void read(Place place, nb::handle value, std::filesystem::path& target) {
  if (!value.is_none() && !nb::try_cast(value, target)) place.refuse(value, "a path or None");
}

void read(Place place, nb::handle value, PerAxis& target) {
  read_two(place, value, "(y, x)", target.y, target.x);
}

void read(Place place, nb::handle value, ImageSize& target) {
  read_two(place, value, "(width, height)", target.width, target.height);
}

std::vector<double> read_numbers(Place place, nb::handle value, const std::vector<int>& shape) {
  const std::string expected = shape.size() == 2 ? concat("a ", shape[0], "x", shape[1], " matrix")
                               : shape[0] < 0    ? "a row of numbers"
                                                 : concat(shape[0], " numbers");
  nb::object converted;
  try {
    // OpenCV's vectors have an idle axis.
    const nb::module_ numpy = nb::module_::import_("numpy");
    converted = numpy.attr("ascontiguousarray")(numpy.attr("squeeze")(value), "float64");
  } catch (const nb::python_error&) {
    place.refuse(value, expected);
  }
  const auto array = nb::cast<nb::ndarray<const double>>(converted);
  const auto fits = [](int wanted, std::int64_t size) { return wanted < 0 || wanted == size; };
  if (!std::ranges::equal(shape, std::span(array.shape_ptr(), array.ndim()), fits)) {
    fail(complaint(place, value, expected));
  }
  return {array.data(), array.data() + array.size()};
}

void refuse_choice(Place place, nb::handle value, std::span<const char* const> names) {
  if (!nb::isinstance<nb::str>(value)) place.refuse(value, listed(names, " or "));
  fail(complaint(place, value, listed(names, " or ")));
}

void Keywords::finish() const {
  for (const auto& [key, value] : values_) {
    const std::string name = nb::str(key).c_str();
    if (std::ranges::find(known_, name) == known_.end()) {
      throw nb::type_error(
          concat(owner_, ": there is no option ", name, "; there are ", listed(known_, " and "))
              .c_str());
    }
  }
}

}  // namespace costvol::python
