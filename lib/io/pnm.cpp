// Binary PGM, PPM and PAM: "P5", "P6" or "P7", the size and white as text, then big-endian samples.
// OpenCV shifts the samples after a CRLF, leaves an image with a low white dark, and mixes up PAM's
// red and blue.
#include <algorithm>
#include <span>
#include <sstream>

#include "io/codecs.h"
#include "io/netpbm_header.h"

namespace costvol::io {
namespace {

DType pnm_type_for(double white) {
  if (white < 1 || white > 65535) fail<FileError>("damaged header: white must be from 1 to 65535");
  return white > 255 ? DType::uint16 : DType::uint8;
}

// Further images may follow, so a longer file is in order.
Array read_pnm_samples(Source& source, const Dims& shape, int white) {
  const DType dtype = pnm_type_for(white);
  const auto count = static_cast<std::size_t>(element_count(shape));
  const std::int64_t needed = element_count(shape) * size_of(dtype);
  const std::int64_t left = source.bytes_left().value_or(needed);
  if (left < needed) fail_for_short_body(left, needed);
  Array image(dtype, shape);
  const auto done = static_cast<std::int64_t>(source.read(image.data(), needed));
  if (done < needed) fail_for_short_body(done, needed);

  if (dtype == DType::uint16) {
    for (std::uint16_t& sample : std::span(static_cast<std::uint16_t*>(image.data()), count)) {
      sample = static_cast<std::uint16_t>(sample << 8 | sample >> 8);
    }
  } else if (white < 255) {
    for (std::uint8_t& sample : std::span(static_cast<std::uint8_t*>(image.data()), count)) {
      sample = static_cast<std::uint8_t>(std::min((sample * 255 + white / 2) / white, 255));
    }
  }
  return image;
}

Array decode_pam(Source& source) {
  const std::string_view start = source.start();
  const std::size_t last_line = start.find("\nENDHDR");
  const std::size_t end =
      last_line == std::string_view::npos ? last_line : start.find('\n', last_line + 1);
  const auto number = [&](std::string_view key) {
    const std::size_t at = start.substr(0, end).find(key);
    int value = 0;
    if (at != std::string_view::npos && end != std::string_view::npos) {
      std::istringstream(std::string(start.substr(at, end - at).substr(key.size()))) >> value;
    }
    if (value < 1)
      fail<FileError>("damaged PAM: the header lacks its ", key.substr(1), " or its end");
    return value;
  };
  const Dims shape{number("\nHEIGHT"), number("\nWIDTH"), number("\nDEPTH")};
  check_claimed_size(shape[1], shape[0]);
  if (shape[2] > 4)
    fail<FileError>("unsupported PAM: it has ", shape[2], " channels; 4 is the most");
  source.skip_header(end + 1);
  return read_pnm_samples(source, shape, number("\nMAXVAL"));
}

}  // namespace

Array decode_pnm(Source& source) {
  if (source.start()[1] == '7') return decode_pam(source);
  const NetpbmHeader header = parse_netpbm_header(
      source, "damaged PGM or PPM: the header must have a width, a height and the level of white");
  const Dims shape{header.height, header.width, source.start()[1] == '6' ? 3 : 1};
  const std::int64_t bytes = element_count(shape) * size_of(pnm_type_for(header.level));
  source.skip_header(find_netpbm_body(source, header, bytes));
  return read_pnm_samples(source, shape, static_cast<int>(header.level));
}

}  // namespace costvol::io
