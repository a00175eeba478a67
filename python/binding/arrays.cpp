#include "arrays.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "context.h"
#include "costvol/message.h"

namespace costvol::python {
namespace {

using nb::dlpack::dtype_code;

struct ElementType {
  DType dtype;
  dtype_code code;

  nb::dlpack::dtype in_dlpack() const {
    return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
  }
};

// In the order of DType.
constexpr ElementType kElementTypes[] = {
    {DType::uint8, dtype_code::UInt},    {DType::uint16, dtype_code::UInt},
    {DType::float32, dtype_code::Float}, {DType::float64, dtype_code::Float},
    {DType::float16, dtype_code::Float}, {DType::bfloat16, dtype_code::Bfloat}};

std::string dlpack_name(nb::dlpack::dtype dtype) {
  const int bits = dtype.bits;
  switch (static_cast<dtype_code>(dtype.code)) {
    case dtype_code::Int:
      return concat("int", bits);
    case dtype_code::UInt:
      return concat("uint", bits);
    case dtype_code::Complex:
      return concat("complex", bits);
    case dtype_code::Bool:
      return "bool";
    default:
      return concat("float", bits);
  }
}

DType dtype_from(std::string_view name, nb::dlpack::dtype dtype) {
  for (const ElementType& type : kElementTypes) {
    if (type.in_dlpack() == dtype) return type.dtype;
  }
  throw nb::type_error(
      concat(name, " is ", dlpack_name(dtype),
             "; costvol takes uint8, uint16, float16, bfloat16, float32 and float64")
          .c_str());
}

DType dtype_named(std::string_view name) {
  for (const ElementType& type : kElementTypes) {
    if (to_string(type.dtype) == name) return type.dtype;
  }
  fail("dtype is ", name, "; it must be one of the library's");
}

Device device_from(std::string_view name, int type, int index) {
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return Device::cpu();
  if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) {
    return Device::cuda(index);
  }
  fail(name, " is on a device of DLPack type ", type, "; it must be on the CPU or on CUDA");
}

template <class Framework>
nb::object exported(const Array& array) {
  auto owner = std::make_unique<Array>(array);
  const nb::capsule keeper(owner.get(),
                           [](void* held) noexcept { delete static_cast<Array*>(held); });
  const Array& kept = *owner.release();
  std::array<std::size_t, Dims::kMaxRank> shape{};
  std::ranges::copy(kept.shape(), shape.begin());
  const Device device = kept.device();
  return nb::ndarray<Framework>(kept.data(), kept.rank(), shape.data(), keeper, nullptr,
                                kElementTypes[static_cast<int>(kept.dtype())].in_dlpack(),
                                device.is_cuda() ? nb::device::cuda::value : nb::device::cpu::value,
                                device.index)
      .cast();
}

}  // namespace

Tensor::Tensor(std::string_view name, nb::handle array, bool is_output) {
  if (array.is_none()) return;
  if (nb::ndarray<> writable; is_output && nb::try_cast(array, writable, false)) {
    owner_ = nb::ndarray<nb::ro>(writable);
  } else if (!nb::try_cast(array, owner_, false)) {
    throw nb::type_error(concat(name, " is not an array of numbers that DLPack can share").c_str());
  } else if (is_output) {
    fail(name, " is read-only; it must be writable");
  }
  if (owner_.ndim() > Dims::kMaxRank) {
    fail(name, " has ", owner_.ndim(), " axes; it must have at most ", Dims::kMaxRank);
  }
  Dims shape;
  Dims strides;
  for (std::size_t axis = 0; axis < owner_.ndim(); ++axis) {
    shape.push_back(static_cast<std::int64_t>(owner_.shape(axis)));
    strides.push_back(owner_.stride(axis));
  }
  static_cast<View&>(*this) = {const_cast<void*>(owner_.data()), dtype_from(name, owner_.dtype()),
                               shape, strides,
                               device_from(name, owner_.device_type(), owner_.device_id())};
}

nb::object to_numpy(const Array& array) { return array ? exported<nb::numpy>(array) : nb::none(); }

Dims to_dims(nb::handle shape) {
  Dims dims;
  for (const nb::handle size : shape) dims.push_back(nb::cast<std::int64_t>(size));
  return dims;
}

nb::tuple to_tuple(const Dims& dims) {
  nb::list sizes;
  for (const std::int64_t size : dims) sizes.append(size);
  return nb::tuple(sizes);
}

void bind_arrays(nb::module_& module) {
  nb::class_<Tensor>(module, "View")
      .def(nb::init<std::string_view, nb::handle, bool>(), nb::arg("name"), nb::arg("array").none(),
           nb::arg("is_output") = false)
      .def_prop_ro("shape", [](const Tensor& view) { return to_tuple(view.shape()); })
      .def_prop_ro("dtype", [](const Tensor& view) { return to_string(view.dtype()); });

  module.def("empty", [](nb::handle shape, std::string_view dtype, int gpu) {
    return exported<nb::array_api>(Array(dtype_named(dtype), to_dims(shape), device_of(gpu)));
  });
  module.def("to_host", [](const Worker& worker, const Tensor& view) {
    return to_numpy(without_gil([&] { return copy_to(worker.context(), view, Device::cpu()); }));
  });
}

}  // namespace costvol::python
