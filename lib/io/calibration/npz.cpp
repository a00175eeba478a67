// What numpy.savez writes: a ZIP archive with an NPY file for each array.
#include <zlib.h>

#include <utility>

#include "core/message.h"
#include "io/calibration/syntax.h"
#include "io/npy.h"

namespace costvol::calibration {
namespace {

// Archives often hold rectification maps and corners too.
constexpr std::uint32_t kLargestArrayBytes = 4096;

std::string_view part_of(std::string_view bytes, std::size_t at, std::size_t count) {
  if (at > bytes.size() || count > bytes.size() - at) fail("its ZIP archive is damaged");
  return bytes.substr(at, count);
}

std::uint32_t little_endian(std::string_view bytes, std::size_t at, std::size_t count) {
  std::uint32_t number = 0;
  int shift = 0;
  for (const unsigned char byte : part_of(bytes, at, count))
    number |= std::uint32_t{byte} << std::exchange(shift, shift + 8);
  return number;
}

std::string inflated(std::string_view packed, std::uint32_t size) {
  std::string bytes(size, '\0');
  z_stream state{};
  state.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
  state.avail_in = static_cast<uInt>(packed.size());
  state.next_out = reinterpret_cast<Bytef*>(bytes.data());
  state.avail_out = size;
  // A negative window size means that there is no zlib header.
  if (inflateInit2(&state, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  inflate(&state, Z_FINISH);
  inflateEnd(&state);
  return bytes;
}

// `record` is the member's entry in the central directory.
std::string contents_of(std::string_view archive, std::string_view record) {
  const std::size_t header = little_endian(record, 42, 4);
  const std::size_t start =
      header + 30 + little_endian(archive, header + 26, 2) + little_endian(archive, header + 28, 2);
  const std::string_view packed = part_of(archive, start, little_endian(record, 20, 4));
  const bool is_deflated = little_endian(record, 10, 2) == Z_DEFLATED;
  std::string bytes = is_deflated ? inflated(packed, little_endian(record, 24, 4))
                                  : std::string(packed.substr(0, kLargestArrayBytes));
  if (crc32(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) !=
      little_endian(record, 16, 4)) {
    fail("its ZIP archive is damaged");
  }
  return bytes;
}

// Empty for what is not numbers, such as a pickled object.
std::string numbers_in(const std::string& npy) {
  try {
    io::Source source = io::Source::in_memory(npy);
    const io::NpyHeader header = io::read_npy_header(source);
    const Array array = io::read_npy_body(source, header, DType::float64);
    std::string text;
    for (std::int64_t i = 0; i < element_count(array.shape()); ++i) {
      text += concat(std::setprecision(17), static_cast<const double*>(array.data())[i], " ");
    }
    return text;
  } catch (const FileError&) {
    return "";
  }
}

}  // namespace

Entries parse_npz(std::string_view bytes) {
  constexpr std::size_t kRecordBytes = 46;
  const std::size_t end = bytes.rfind("PK\5\6");
  if (end == std::string_view::npos) fail("its ZIP archive is damaged");
  Entries entries;
  std::size_t at = little_endian(bytes, end + 16, 4);
  for (std::uint32_t left = std::min(little_endian(bytes, end + 10, 2), 1000U); left > 0; --left) {
    const std::string_view record = part_of(bytes, at, kRecordBytes);
    const std::string_view name = part_of(bytes, at + kRecordBytes, little_endian(record, 28, 2));
    at += kRecordBytes + name.size() + little_endian(record, 30, 2) + little_endian(record, 32, 2);
    if (!name.ends_with(".npy") || little_endian(record, 24, 4) > kLargestArrayBytes) continue;
    entries.add(name.substr(0, name.size() - 4), numbers_in(contents_of(bytes, record)));
  }
  return entries;
}

}  // namespace costvol::calibration
