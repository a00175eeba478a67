// NPY: a magic string, a version, the length of a Python dictionary in text, that text, the data.
#include "io/npy.h"

#include <charconv>
#include <functional>

#include "core/element_type.h"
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
  while (has_more && shape.rank() < Dims::kMaxRank) {
    std::int64_t size = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (error != std::errc()) break;
    shape.push_back(size);
    text.remove_prefix(stop - text.data());
    take(text, "L");  // Python 2 marks long integers.
    has_more = take(text, ",");
  }
  if (!take(text, ")")) fail<FileError>("damaged NPY: the shape is not a few whole numbers");
  double count = 1;
  for (const std::int64_t size : shape) count *= size < 1 ? INFINITY : static_cast<double>(size);
  if (count > 4.0 * kMaxFilePixels)
    fail<FileError>("it claims to be ", to_string(shape), "; ", size_limits());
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

template <class Work>
void with_stored_type(const std::string& type, const Work& work) {
  if (type == "u1" || type == "b1") return work(std::uint8_t{});
  if (type == "u2") return work(std::uint16_t{});
  if (type == "u4") return work(std::uint32_t{});
  if (type == "u8") return work(std::uint64_t{});
  if (type == "i1") return work(std::int8_t{});
  if (type == "i2") return work(std::int16_t{});
  if (type == "i4") return work(std::int32_t{});
  if (type == "i8") return work(std::int64_t{});
  if (type == "f2") return work(Float16{});
  if (type == "f4") return work(float{});
  if (type == "f8") return work(double{});
  fail<FileError>("the array's type must be one of whole or real numbers");
}

double number_of(auto stored) { return static_cast<double>(stored); }
double number_of(Float16 stored) { return static_cast<float>(stored); }

// Calls `visit(offset)` for each element of the axes from `axis` on, in row-major order.
void for_offsets(const View& view, int axis, std::int64_t offset,
                 const std::function<void(std::int64_t)>& visit) {
  if (axis == view.rank()) return visit(offset);
  for (std::int64_t i = 0; i < view.shape()[axis]; ++i)
    for_offsets(view, axis + 1, offset + i * view.strides()[axis], visit);
}

}  // namespace

NpyHeader read_npy_header(Source& source) {
  const std::string_view dictionary = take_dictionary(source);
  std::string_view type = value_of(dictionary, "descr");
  NpyHeader header{"", std::endian::little,
                   parse_fortran_order(value_of(dictionary, "fortran_order")),
                   parse_shape(value_of(dictionary, "shape"))};
  if (take(type, kQuotes)) {
    if (type.starts_with('>')) header.order = std::endian::big;
    take(type, "<>=|");
    header.type = type.substr(0, type.find_first_of(kQuotes));
  }
  return header;
}

Array read_npy_body(Source& source, const NpyHeader& header, DType dtype) {
  Array array;
  with_stored_type(header.type, [&]<class Stored>(Stored /*zero*/) {
    FloatReader<Stored> body(source, header.order, element_count(header.shape));
    array = Array(dtype, header.shape);
    std::function<void(std::int64_t, double)> store;
    with_element_type(dtype, [&]<class T>(T /*zero*/) {
      store = [to = static_cast<T*>(array.data())](std::int64_t at, double value) {
        to[at] = static_cast<T>(static_cast<RealFor<T>>(value));
      };
    });
    for_offsets(header.is_fortran ? with_axes_reversed(array) : View(array), 0, 0,
                [&](std::int64_t at) { store(at, number_of(body.next())); });
  });
  return array;
}

Array decode_npy(Source& source) {
  const NpyHeader header = read_npy_header(source);
  const Dims& shape = header.shape;
  if (shape.rank() != 2 && (shape.rank() != 3 || shape[2] != 2)) {
    fail<FileError>(
        "the array's shape must be (height, width) for a disparity map, or (height, width, 2) for "
        "a flow field");
  }
  check_claimed_size(shape[1], shape[0]);
  const auto read_as = [&]<class T>(T /*zero*/) {
    FloatReader<T> body(source, header.order, element_count(shape));
    Array map(DType::float32, shape);
    body.fill(header.is_fortran ? with_axes_reversed(map) : View(map));
    return map;
  };
  if (header.type == "f4") return read_as(float{});
  if (header.type == "f8") return read_as(double{});
  fail<FileError>("the array's type must be float32 or float64");
}

Array decode_npy_image(Source& source) {
  constexpr int kMostChannels = 4;
  NpyHeader header = read_npy_header(source);
  Dims& shape = header.shape;
  if (shape.rank() == 2) shape.push_back(1);
  if (shape.rank() != 3 || std::min(shape[0], shape[2]) > kMostChannels) {
    fail<FileError>("the array's shape is ", to_string(shape),
                    "; an image is (height, width), with 1 to 4 channels last or first");
  }
  const bool has_channels_first = shape[2] > kMostChannels;
  has_channels_first ? check_claimed_size(shape[2], shape[1])
                     : check_claimed_size(shape[1], shape[0]);
  const DType dtype = header.type == "u1"   ? DType::uint8
                      : header.type == "u2" ? DType::uint16
                                            : DType::float32;
  Array array = read_npy_body(source, header, dtype);
  if (!has_channels_first) return array;
  const ConstView pixels(array.data(), dtype, {shape[1], shape[2], shape[0]},
                         {shape[2], 1, shape[1] * shape[2]});
  return copy_to(Context::cpu(1), pixels, Device::cpu());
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
