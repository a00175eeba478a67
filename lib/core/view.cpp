#include "costvol/view.h"

#include <algorithm>

#include "core/element_type.h"
#include "core/message.h"

namespace costvol {

std::int64_t size_of(DType dtype) {
  switch (dtype) {
    case DType::uint8:
      return 1;
    case DType::uint16:
    case DType::float16:
    case DType::bfloat16:
      return 2;
    case DType::float32:
      return 4;
    case DType::float64:
      return 8;
  }
  fail_unknown(dtype);
}

std::string to_string(DType dtype) {
  switch (dtype) {
    case DType::uint8:
      return "uint8";
    case DType::uint16:
      return "uint16";
    case DType::float16:
      return "float16";
    case DType::bfloat16:
      return "bfloat16";
    case DType::float32:
      return "float32";
    case DType::float64:
      return "float64";
  }
  fail_unknown(dtype);
}

void fail_unknown(DType dtype) {
  fail("dtype is ", static_cast<int>(dtype), "; it must be a DType");
}

void fail_not_float(DType dtype) {
  fail("dtype is ", to_string(dtype), "; it must be a float type");
}

std::string to_string(Device device) {
  return device.is_cuda() ? concat("cuda:", device.index) : "cpu";
}

Dims::Dims(std::initializer_list<std::int64_t> values) {
  for (const std::int64_t value : values) push_back(value);
}

void Dims::push_back(std::int64_t value) {
  if (rank_ == kMaxRank) fail("view: there are more than ", kMaxRank, " axes");
  values_[rank_++] = value;
}

std::string to_string(const Dims& dims) {
  std::string text = "(";
  for (int axis = 0; axis < dims.rank(); ++axis) text += concat(axis > 0 ? ", " : "", dims[axis]);
  return text + ")";
}

std::int64_t element_count(const Dims& shape) {
  // Leaves room to multiply by an element's size, and to round up.
  constexpr std::int64_t kMaxElements = std::int64_t{1} << 56;
  std::int64_t nonzero_product = 1;
  for (const std::int64_t size : shape) {
    if (size < 0) fail("view: shape is ", to_string(shape), "; no size may be negative");
    if (size > kMaxElements / nonzero_product) {
      fail("view: shape is ", to_string(shape), "; it must have at most 2^56 elements");
    }
    nonzero_product *= std::max<std::int64_t>(size, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : nonzero_product;
}

Dims dense_strides(const Dims& shape) {
  element_count(shape);  // Rules out an overflow below.
  Dims strides = shape;
  std::int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

ConstView::ConstView(const void* data, DType dtype, const Dims& shape, const Dims& strides,
                     Device device)
    : data_(data), dtype_(dtype), shape_(shape), strides_(strides), device_(device) {
  if (strides.rank() != shape.rank()) {
    fail("view: strides is ", to_string(strides), "; it must have one value per axis of shape ",
         to_string(shape));
  }
  if (element_count(shape) > 0 && data == nullptr) {
    fail("view: data is null; shape ", to_string(shape), " needs memory");
  }
  if (reinterpret_cast<std::uintptr_t>(data) % size_of(dtype) != 0) {
    fail("view: data is at ", data, "; it must be aligned for ", to_string(dtype));
  }
}

ConstView ConstView::slice(int axis, std::int64_t begin, std::int64_t end) const {
  require_between("slice: axis", axis, 0, rank() - 1);
  require_between("slice: begin", begin, 0, shape_[axis]);
  require_between("slice: end", end, begin, shape_[axis]);
  ConstView part = *this;
  part.shape_[axis] = end - begin;
  if (element_count(part.shape_) > 0) {
    part.data_ = static_cast<const std::byte*>(data_) + begin * strides_[axis] * size_of(dtype_);
  }
  return part;
}

double ConstView::number_at(std::int64_t offset) const {
  double number = 0;
  with_element_type(dtype_, [&]<class T>(T /*zero*/) {
    number = static_cast<RealFor<T>>(static_cast<const T*>(data_)[offset]);
  });
  return number;
}

}  // namespace costvol
