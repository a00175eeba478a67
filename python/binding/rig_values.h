// Converts rigs both ways. In Python their parts are dataclasses, with the same names and fields.
#pragma once

#include "arrays.h"
#include "costvol/depth.h"
#include "costvol/message.h"
#include "values.h"

namespace costvol {

constexpr const char* class_name(const Camera& /*any*/) { return "Camera"; }
void fields(auto& visit, Camera& camera) {
  visit("matrix", camera.matrix);
  visit("lens", camera.lens);
  visit("distortion", camera.distortion);
  visit("size", camera.size);
}

constexpr const char* class_name(const RawRig& /*any*/) { return "RawRig"; }
void fields(auto& visit, RawRig& rig) {
  visit("left", rig.left);
  visit("right", rig.right);
  visit("rotation", rig.rotation);
  visit("translation", rig.translation);
}

constexpr const char* class_name(const RectifiedRig& /*any*/) { return "RectifiedRig"; }
void fields(auto& visit, RectifiedRig& rig) {
  visit("fx", rig.fx);
  visit("fy", rig.fy);
  visit("cx", rig.cx);
  visit("cy", rig.cy);
  visit("baseline", rig.baseline);
  visit("doffs", rig.doffs);
  visit("size", rig.size);
  visit("left_rotation", rig.left_rotation);
  visit("right_rotation", rig.right_rotation);
  visit("mounting", rig.mounting);
}

constexpr const char* class_name(const StereoRig& /*any*/) { return "StereoRig"; }
void fields(auto& visit, StereoRig& rig) {
  visit("raw", rig.raw);
  visit("rectified", rig.rectified);
  visit("lens_is_a_guess", rig.lens_is_a_guess);
  visit("lacks_raw_cameras", rig.lacks_raw_cameras);
}

constexpr const char* class_name(const Rectification& /*any*/) { return "Rectification"; }
void fields(auto& visit, Rectification& rectification) {
  visit("rig", rectification.rig);
  visit("raw_size", rectification.raw_size);
  visit("left_map", rectification.left_map);
  visit("right_map", rectification.right_map);
}

namespace python {

template <class T>
concept RigPart = requires(T part) {
  class_name(part);
};

inline nb::object rig_class(const char* name) {
  return nb::module_::import_("costvol._rig").attr(name);
}

template <RigPart T>
struct Reader<T> {
  static void read(Place place, nb::handle value, T& part) {
    const char* const name = class_name(part);
    if (!nb::isinstance(value, rig_class(name))) place.refuse(value, concat("a ", name));
    auto visit = [&]<class Field>(const char* field, Field& target) {
      Reader<Field>::read({name, field}, value.attr(field), target);
    };
    fields(visit, part);
  }
};

template <int kColumns>
struct Reader<Eigen::Matrix<double, 3, kColumns>> {
  static void read(Place place, nb::handle value, Eigen::Matrix<double, 3, kColumns>& matrix) {
    const auto numbers =
        read_numbers(place, value, kColumns == 1 ? std::vector{3} : std::vector{3, 3});
    for (int i = 0; i < 3 * kColumns; ++i) matrix(i / kColumns, i % kColumns) = numbers[i];
  }
};

template <>
struct Reader<Pose> {
  static void read(Place place, nb::handle value, Pose& pose) {
    const auto numbers = read_numbers(place, value, {4, 4});
    for (int i = 0; i < 16; ++i) pose(i / 4, i % 4) = static_cast<float>(numbers[i]);
    // A transposed matrix would lose its translation unnoticed.
    if (!pose.matrix().row(3).isApprox(Eigen::RowVector4f::UnitW())) {
      fail(place.owner, ": ", place.field, " must have the last row 0 0 0 1");
    }
  }
};

template <>
struct Reader<std::vector<double>> {
  static void read(Place place, nb::handle value, std::vector<double>& numbers) {
    numbers = read_numbers(place, value, {-1});
  }
};

template <>
struct Reader<Array> {
  static void read(Place place, nb::handle value, Array& array) {
    const Tensor view(concat(place.owner, ": ", place.field), value);
    array = view ? copy_to(Context::cpu(1), view, Device::cpu()) : Array();
  }
};

inline nb::object numpy_array(const nb::list& values) {
  return nb::module_::import_("numpy").attr("array")(values, "float64");
}

inline nb::object numpy_row(const auto& numbers) {
  nb::list row;
  for (const double number : numbers) row.append(number);
  return numpy_array(row);
}

template <class T>
nb::object to_python(const T& value) {
  if constexpr (RigPart<T>) {
    nb::dict keywords;
    auto visit = [&](const char* field, const auto& member) {
      keywords[field] = to_python(member);
    };
    T writable = value;  // The same list of fields serves for reading.
    fields(visit, writable);
    return rig_class(class_name(value))(**keywords);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? to_python(*value) : nb::none();
  } else if constexpr (std::is_same_v<T, ImageSize>) {
    return rig_class("ImageSize")(value.width, value.height);
  } else if constexpr (std::is_same_v<T, Array>) {
    return to_numpy(value);
  } else if constexpr (std::is_same_v<T, Eigen::Matrix3d>) {
    nb::list rows;
    for (const auto& row : value.rowwise()) rows.append(numpy_row(row));
    return numpy_array(rows);
  } else if constexpr (std::is_enum_v<T>) {
    return nb::str(name_of(value));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return nb::cast(value);
  } else {
    return numpy_row(value);
  }
}

}  // namespace python
}  // namespace costvol
