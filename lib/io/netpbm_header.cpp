#include "io/netpbm_header.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace costvol::io {
namespace {

void drop_any_of(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

void drop_comment(std::string_view& text) {
  if (text.starts_with('#')) text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
}

bool starts_with_gap(std::string_view text) {
  return text.starts_with('#') || text.substr(0, 1).find_first_of(kNetpbmBlanks) == 0;
}

template <class T>
bool take_header_number(std::string_view& text, T& number) {
  if (!starts_with_gap(text)) return false;
  while (starts_with_gap(text)) {
    drop_comment(text);
    drop_any_of(text, kNetpbmBlanks);
  }
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(stop - text.data());
  return error == std::errc();
}

// Spaces, a comment and the line's end. It is empty if anything else comes first.
std::string_view rest_of_header_line(std::string_view text) {
  std::string_view rest = text;
  drop_any_of(rest, " \t");
  drop_comment(rest);
  const std::size_t returns = rest.find_first_not_of('\r');
  const bool has_line_feed = returns != std::string_view::npos && rest[returns] == '\n';
  if (!has_line_feed && !rest.starts_with('\r')) return {};
  return text.substr(0, text.size() - rest.size() + (has_line_feed ? returns + 1 : 1));
}

}  // namespace

NetpbmHeader parse_netpbm_header(const Source& source, const char* complaint) {
  std::string_view text = source.start().substr(2);
  NetpbmHeader header;
  if (!take_header_number(text, header.width) || !take_header_number(text, header.height) ||
      !take_header_number(text, header.level) || !starts_with_gap(text) ||
      !std::isnormal(header.level)) {
    fail<FileError>(complaint);
  }
  check_claimed_size(header.width, header.height);
  header.length = source.start().size() - text.size();
  return header;
}

// The formats allow one blank after the level, but writers end that line in many ways, and samples
// can look like any of them. So the file's size has a say.
std::size_t find_netpbm_body(Source& source, const NetpbmHeader& header, std::int64_t body_bytes) {
  const std::size_t strict = header.length + 1;
  const std::string_view ending = rest_of_header_line(source.start().substr(header.length));
  if (ending.size() <= 1) return strict;
  const std::size_t lenient = header.length + ending.size();
  const bool has_lines = source.start().find('\n') < header.length;
  if (has_lines && ending.find('#') == std::string_view::npos) return lenient;

  const std::int64_t lenient_size = static_cast<std::int64_t>(lenient) + body_bytes;
  if (!source.bytes_left()) source.extend_start(lenient_size);
  const std::int64_t lacking = lenient_size - source.bytes_left().value_or(lenient_size);
  if (lacking <= 0 || std::cmp_greater(lacking, lenient - strict)) return lenient;
  // What looked like the line's end was samples, if only blanks are left in front of them.
  const std::size_t first = lenient - lacking;
  return source.start().find_first_not_of(kNetpbmBlanks, header.length) >= first ? first : lenient;
}

}  // namespace costvol::io
