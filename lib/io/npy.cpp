// NPY: a magic string, a version, the length of a Python dictionary in text, that text, the data.
#include <sstream>

#include "io/codecs.h"
#include "io/file.h"
#include "io/raw_floats.h"

namespace costvol::io {
namespace {

constexpr std::size_t kVersionAt = 6;
constexpr std::size_t kLengthAt = 8;

// Splits the file into its dictionary and its data.
std::pair<std::string_view, std::string_view> split(std::string_view bytes) {
  if (bytes.size() < kLengthAt + 4) fail<FileError>("damaged NPY: the file ends early");
  const std::size_t length_bytes = bytes[kVersionAt] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[kLengthAt], length_bytes);
  bytes.remove_prefix(kLengthAt + length_bytes);
  if (length > bytes.size()) fail<FileError>("damaged NPY: the file ends early");
  return {bytes.substr(0, length), bytes.substr(length)};
}

// The text from a key's value to the end of the dictionary.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  const std::size_t start = dictionary.find_first_not_of(": ", colon);
  if (start == std::string_view::npos) fail<FileError>("damaged NPY: the header has no ", key);
  return dictionary.substr(start);
}

Dims parse_shape(std::string_view text) {
  std::string tuple(text.substr(0, std::min<std::size_t>(text.find(')'), 64)));
  std::ranges::replace_if(
      tuple, [](char c) { return c == '(' || c == ','; }, ' ');
  std::istringstream sizes(tuple);
  sizes.imbue(std::locale::classic());
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t depth = 0;
  std::string more;
  const bool has_two = static_cast<bool>(sizes >> height >> width);
  const bool has_three = has_two && sizes >> depth;
  if (!has_two || (has_three && depth != 2) || sizes >> more) {
    fail<FileError>("the array's shape must be (height, width) for a disparity map, or ",
                    "(height, width, 2) for a flow field");
  }
  check_claimed_size(width, height);
  return has_three ? Dims{height, width, 2} : Dims{height, width};
}

// Fortran's order is C's, with the axes reversed.
View with_axes_reversed(const View& view) {
  Dims shape;
  Dims strides;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    shape.push_back(view.shape()[axis]);
    strides.push_back(view.strides()[axis]);
  }
  return {view.data(), view.dtype(), shape, strides};
}

template <class T>
Array read_body(std::string_view body, std::endian order, const Dims& shape, bool is_fortran) {
  check_body_length<T>(body, element_count(shape));
  Array map(DType::float32, shape);
  read_floats<T>(body, order, is_fortran ? with_axes_reversed(map) : View(map));
  return map;
}

}  // namespace

Array decode_npy(std::string_view bytes) {
  const auto [dictionary, body] = split(bytes);
  const std::string_view type = value_of(dictionary, "descr").substr(1, 3);
  const bool is_fortran = value_of(dictionary, "fortran_order").starts_with("True");
  const Dims shape = parse_shape(value_of(dictionary, "shape"));
  const std::endian order = type.starts_with('>') ? std::endian::big : std::endian::little;
  if (type.ends_with("f4")) return read_body<float>(body, order, shape, is_fortran);
  if (type.ends_with("f8")) return read_body<double>(body, order, shape, is_fortran);
  fail<FileError>("the array's type must be float32 or float64");
}

std::string encode_npy(const ConstView& map) {
  constexpr std::size_t kHeaderBytes = 128;  // A multiple of 64, as NumPy asks.
  std::string bytes("\x93NUMPY\1\0", kLengthAt);
  bytes += {static_cast<char>(kHeaderBytes - kLengthAt - 2), '\0'};
  bytes +=
      concat("{'descr': '<f4', 'fortran_order': False, 'shape': ", to_string(map.shape()), ", }");
  bytes.resize(kHeaderBytes - 1, ' ');
  bytes += '\n';
  for (std::int64_t y = 0; y < map.shape()[0]; ++y) {
    append_floats(bytes, map, y, std::numeric_limits<float>::quiet_NaN());
  }
  return bytes;
}

}  // namespace costvol::io
