// Reads Python values into the library's options, with errors that name the field.
//
// A struct takes part through `void fields(auto& visit, Struct& value)`, which calls
// `visit("name", value.member)` for each member, and an enum through `names_of(Enum)`. Both are
// found in namespace costvol.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "costvol/image_size.h"
#include "costvol/names.h"
#include "costvol/operands.h"
#include "parts.h"

namespace costvol::python {

/// Where a value belongs: "stereo" and "preset".
struct Place {
  const char* owner;
  const char* field;

  /// Throws TypeError.
  [[noreturn]] void refuse(nb::handle value, const std::string& expected) const;
};

void read(Place place, nb::handle value, bool& target);
void read(Place place, nb::handle value, int& target);
void read(Place place, nb::handle value, std::int64_t& target);
void read(Place place, nb::handle value, float& target);
void read(Place place, nb::handle value, double& target);
void read(Place place, nb::handle value, std::pair<int, int>& target);
/// None is the empty path.
void read(Place place, nb::handle value, std::filesystem::path& target);
/// From (y, x), as PyTorch has it.
void read(Place place, nb::handle value, PerAxis& target);
/// From (width, height).
void read(Place place, nb::handle value, ImageSize& target);
/// From anything that NumPy turns into an array of this shape, where -1 allows any size.
std::vector<double> read_numbers(Place place, nb::handle value, const std::vector<int>& shape);
/// Throws TypeError unless `value` is a string, and else ValueError.
[[noreturn]] void refuse_choice(Place place, nb::handle value, std::span<const char* const> names);

/// Specialise it for a type that the functions above do not read.
template <class T>
struct Reader {
  static void read(Place place, nb::handle value, T& target) {
    if constexpr (std::is_enum_v<T>) {
      const bool is_text = nb::isinstance<nb::str>(value);
      const std::optional<T> choice =
          choice_named<T>(is_text ? nb::borrow<nb::str>(value).c_str() : "");
      if (!choice) refuse_choice(place, value, names_of(target));
      target = *choice;
    } else {
      python::read(place, value, target);
    }
  }
};

template <class T>
struct Reader<std::optional<T>> {
  static void read(Place place, nb::handle value, std::optional<T>& target) {
    if (value.is_none()) return target.reset();
    T held{};
    Reader<T>::read(place, value, held);
    target = std::move(held);
  }
};

template <class T>
T from_python(Place place, nb::handle value) {
  T target{};
  Reader<T>::read(place, value, target);
  return target;
}

/// Takes fields from a tuple that has all of them, in their order.
template <class Options>
Options from_tuple(const char* owner, const nb::tuple& values) {
  Options options;
  std::size_t next = 0;
  auto visit = [&]<class T>(const char* field, T& target) {
    if (next == values.size()) throw nb::type_error("too few options");
    Reader<T>::read({owner, field}, values[next++], target);
  };
  fields(visit, options);
  return options;
}

/// Takes fields from keywords. Absent ones keep their defaults.
class Keywords {
 public:
  Keywords(const char* owner, nb::dict values) : owner_(owner), values_(std::move(values)) {}

  template <class T>
  void operator()(const char* field, T& target) {
    known_.push_back(field);
    if (values_.contains(field)) Reader<T>::read({owner_, field}, values_[field], target);
  }

  /// Throws TypeError if there is a keyword that no field took.
  void finish() const;

 private:
  const char* owner_;
  nb::dict values_;
  std::vector<const char*> known_;
};

/// One set of keywords may serve several structs.
template <class... Options>
void read_keywords(const char* owner, const nb::dict& values, Options&... options) {
  Keywords keywords(owner, values);
  (fields(keywords, options), ...);
  keywords.finish();
}

}  // namespace costvol::python
