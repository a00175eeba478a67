// NPY: a magic string, a version, the length of a Python dictionary in text, that text, the data.
#include <charconv>

#include "io/codecs.h"
#include "io/raw_floats.h"

namespace costvol::io {
namespace {

constexpr std::size_t kVersionAt = 6;
constexpr std::size_t kLengthAt = 8;
constexpr std::size_t kNowhere = std::string_view::npos;

std::string_view take_dictionary(Source& source) {
  const std::string_view start = source.start();
  if (start.size() < kLengthAt + 4) fail<FileError>("damaged NPY: the file ends early");
  const int version = static_cast<unsigned char>(start[kVersionAt]);
  if (version < 1 || version > 3) fail<FileError>("it has NPY version ", version, ", not 1 to 3");
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &start[kLengthAt], length_bytes);
  const std::string_view dictionary = start.substr(kLengthAt + length_bytes, length);
  if (dictionary.size() < length) fail<FileError>("damaged NPY: the header does not end");
  source.skip_header(kLengthAt + length_bytes + length);
  return dictionary;
}

// Drops the first character if it is one of `wanted`, and the spaces around it.
bool take(std::string_view& text, std::string_view wanted) {
  const auto skip_spaces = [&] {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  };
  skip_spaces();
  if (text.empty() || wanted.find(text.front()) == kNowhere) return false;
  text.remove_prefix(1);
  skip_spaces();
  return true;
}

constexpr std::string_view kQuotes = "'\"";

// The text from a key's value to the end of the dictionary.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::size_t at = dictionary.find(key);
  std::string_view rest = at == kNowhere ? "" : dictionary.substr(at + key.size());
  if (!take(rest, kQuotes) || !take(rest, ":")) {
    fail<FileError>("damaged NPY: the header has no ", key);
  }
  return rest;
}

Dims parse_shape(std::string_view text) {
  Dims shape;
  bool has_more = take(text, "(");
  while (has_more && shape.rank() < 3) {
    std::int64_t size = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (error != std::errc()) break;
    shape.push_back(size);
    text.remove_prefix(stop - text.data());
    take(text, "L");  // Python 2 marks long integers.
    has_more = take(text, ",");
  }
  if (!take(text, ")") || shape.rank() < 2 || (shape.rank() == 3 && shape[2] != 2)) {
    fail<FileError>("the array's shape must be (height, width) for a disparity map, or ",
                    "(height, width, 2) for a flow field");
  }
  check_claimed_size(shape[1], shape[0]);
  return shape;
}

bool parse_fortran_order(std::string_view text) {
  if (!text.starts_with("True") && !text.starts_with("False")) {
    fail<FileError>("damaged NPY: fortran_order must be True or False");
  }
  return text.starts_with("True");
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
Array read_body(Source& source, std::endian order, const Dims& shape, bool is_fortran) {
  FloatReader<T> body(source, order, element_count(shape));
  Array map(DType::float32, shape);
  body.fill(is_fortran ? with_axes_reversed(map) : View(map));
  return map;
}

}  // namespace

Array decode_npy(Source& source) {
  const std::string_view dictionary = take_dictionary(source);
  std::string_view type = value_of(dictionary, "descr");
  const bool is_fortran = parse_fortran_order(value_of(dictionary, "fortran_order"));
  const Dims shape = parse_shape(value_of(dictionary, "shape"));
  if (take(type, kQuotes)) {
    const std::endian order = type.starts_with('>') ? std::endian::big : std::endian::little;
    take(type, "<>=");
    type = type.substr(0, type.find_first_of(kQuotes));
    if (type == "f4") return read_body<float>(source, order, shape, is_fortran);
    if (type == "f8") return read_body<double>(source, order, shape, is_fortran);
  }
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
  append_floats(bytes, map, std::numeric_limits<float>::quiet_NaN());
  return bytes;
}

}  // namespace costvol::io
