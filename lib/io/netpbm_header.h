// The text in front of the samples of a PGM, PPM or PFM file.
#pragma once

#include <cstdint>

#include "io/source.h"

namespace costvol::io {

inline constexpr std::string_view kNetpbmBlanks = " \t\r\n\v\f";

struct NetpbmHeader {
  std::int64_t width = 0;  ///< The size is within the limits.
  std::int64_t height = 0;
  double level = 0;        ///< The value of white, or PFM's scale. It is finite and not 0.
  std::size_t length = 0;  ///< Up to the level's last digit.
};

/// Fails with `complaint` unless a magic of two letters has three such numbers after it.
NetpbmHeader parse_netpbm_header(const Source& source, const char* complaint);

/// Where the samples start, given how many bytes they take. It may extend `source.start()`.
std::size_t find_netpbm_body(Source& source, const NetpbmHeader& header, std::int64_t body_bytes);

}  // namespace costvol::io
