// Non-owning strided views: how all data enters and leaves the library.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>

#include "costvol/float16.h"

#pragma GCC visibility push(default)
namespace costvol {

enum class DType { uint8, uint16, float32, float64, float16, bfloat16 };

/// Bytes in one element.
std::int64_t size_of(DType dtype);
std::string to_string(DType dtype);

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    return DType::uint8;
  } else if constexpr (std::is_same_v<T, std::uint16_t>) {
    return DType::uint16;
  } else if constexpr (std::is_same_v<T, Float16>) {
    return DType::float16;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return DType::bfloat16;
  } else if constexpr (std::is_same_v<T, float>) {
    return DType::float32;
  } else {
    static_assert(std::is_same_v<T, double>, "costvol has no DType for this element type");
    return DType::float64;
  }
}

/// Where memory lives, or where work runs.
struct Device {
  enum class Kind { cpu, cuda };
  Kind kind = Kind::cpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int index = 0) { return {Kind::cuda, index}; }
  constexpr bool is_cuda() const { return kind == Kind::cuda; }

  friend constexpr bool operator==(Device a, Device b) {
    return a.kind == b.kind && a.index == b.index;
  }
  friend constexpr bool operator!=(Device a, Device b) { return !(a == b); }
};

/// "cpu" or "cuda:N".
std::string to_string(Device device);

/// One number per axis, slowest axis first: a shape or its strides.
class Dims {
 public:
  static constexpr int kMaxRank = 6;

  Dims() = default;
  Dims(std::initializer_list<std::int64_t> values);

  int rank() const { return rank_; }
  std::int64_t operator[](int axis) const { return values_[axis]; }
  std::int64_t& operator[](int axis) { return values_[axis]; }
  const std::int64_t* begin() const { return values_.data(); }
  const std::int64_t* end() const { return values_.data() + rank_; }
  void push_back(std::int64_t value);

  friend bool operator==(const Dims& a, const Dims& b) {
    return a.rank_ == b.rank_ && a.values_ == b.values_;
  }
  friend bool operator!=(const Dims& a, const Dims& b) { return !(a == b); }

 private:
  std::array<std::int64_t, kMaxRank> values_{};
  int rank_ = 0;
};

/// "(375, 1242, 3)".
std::string to_string(const Dims& dims);
/// The product of a shape. Throws if a size is negative or the product is absurdly large.
std::int64_t element_count(const Dims& shape);
/// The strides of a row-major array with no gaps.
Dims dense_strides(const Dims& shape);

/// Read-only access to memory that the caller owns.
///
/// Strides count elements, not bytes, and may be zero or negative. An image is (height, width) or
/// (height, width, channels); planar data is the same shape with other strides.
class ConstView {
 public:
  /// No data: an absent optional argument.
  ConstView() = default;
  ConstView(const void* data, DType dtype, const Dims& shape, const Dims& strides,
            Device device = {});
  template <class T>
  ConstView(const T* data, const Dims& shape, const Dims& strides, Device device = {})
      : ConstView(data, dtype_of<T>(), shape, strides, device) {}
  template <class T>
  ConstView(const T* data, const Dims& shape, Device device = {})
      : ConstView(data, shape, dense_strides(shape), device) {}

  const void* data() const { return data_; }
  DType dtype() const { return dtype_; }
  const Dims& shape() const { return shape_; }
  const Dims& strides() const { return strides_; }
  Device device() const { return device_; }
  int rank() const { return shape_.rank(); }
  /// False for a default-constructed view.
  explicit operator bool() const { return data_ != nullptr || rank() > 0; }

  /// The indices from `begin` up to, and without, `end` along one axis.
  ConstView slice(int axis, std::int64_t begin, std::int64_t end) const;

  /// One element of a host view, unchecked.
  template <class T, class... Index>
  const T& at(Index... index) const {
    return static_cast<const T*>(data_)[offset_of(index...)];
  }
  /// The same for any element type, and slower.
  template <class... Index>
  double number(Index... index) const {
    return number_at(offset_of(index...));
  }

 private:
  template <class... Index>
  std::int64_t offset_of(Index... index) const {
    std::int64_t offset = 0;
    int axis = 0;
    ((offset += static_cast<std::int64_t>(index) * strides_[axis++]), ...);
    return offset;
  }
  double number_at(std::int64_t offset) const;

  const void* data_ = nullptr;
  DType dtype_ = DType::uint8;
  Dims shape_;
  Dims strides_;
  Device device_;
};

/// A view that may be written through.
class View : public ConstView {
 public:
  View() = default;
  View(void* data, DType dtype, const Dims& shape, const Dims& strides, Device device = {})
      : ConstView(data, dtype, shape, strides, device) {}
  template <class T>
  View(T* data, const Dims& shape, const Dims& strides, Device device = {})
      : View(data, dtype_of<T>(), shape, strides, device) {}
  template <class T>
  View(T* data, const Dims& shape, Device device = {})
      : View(data, shape, dense_strides(shape), device) {}

  void* data() const { return const_cast<void*>(ConstView::data()); }

  View slice(int axis, std::int64_t begin, std::int64_t end) const {
    return View(ConstView::slice(axis, begin, end));
  }

  template <class T, class... Index>
  T& at(Index... index) const {
    return const_cast<T&>(ConstView::at<T>(index...));
  }

 private:
  explicit View(const ConstView& writable) : ConstView(writable) {}
};

}  // namespace costvol
#pragma GCC visibility pop
