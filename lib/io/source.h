// A file's bytes in order. Decoders read only as far as they get, so a bad header costs nothing.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/message.h"
#include "io/file.h"

namespace costvol::io {

/// Its errors are FileError, with the cause alone.
class Source {
 public:
  /// It may be a pipe. An empty file is an error.
  explicit Source(const std::filesystem::path& path, std::int64_t most_bytes = kMaxFileBytes);
  static Source in_memory(std::string_view bytes);

  /// The first 64 KiB or more, which hold any header of ours. Looking consumes nothing.
  std::string_view start() const { return start_; }
  void skip_header(std::size_t length) { position_ = length; }
  /// Makes `start` hold `length` bytes, or the whole file, whose size is then known even in a pipe.
  /// Nothing may have been read yet.
  void extend_start(std::int64_t length);

  std::size_t position() const { return position_; }
  /// Only for a file whose size is known.
  void seek(std::size_t position) noexcept;

  /// Gives fewer than `count` only at the end or on a failure. C libraries may call it.
  std::size_t read(void* to, std::size_t count) noexcept;
  std::string read_rest();
  /// Unknown for a pipe.
  std::optional<std::int64_t> bytes_left() const;

  /// Throws if it was a failure that ended the bytes.
  void check_reads() const;

 private:
  Source() = default;

  File file_;
  std::string start_;
  std::size_t position_ = 0;
  std::optional<std::int64_t> size_;
  std::int64_t most_bytes_ = kMaxFileBytes;
  int error_number_ = 0;
};

[[noreturn]] void fail_for_short_body(std::int64_t bytes, std::int64_t needed);

std::string size_limits();
/// For decoders, before they allocate.
void check_claimed_size(std::int64_t width, std::int64_t height);

/// Gives `decode` the file's Source, and puts the path in front of its errors.
template <class Decode>
auto decode_file(const std::filesystem::path& path, const Decode& decode,
                 std::int64_t most_bytes = kMaxFileBytes) {
  std::optional<Source> source;
  try {
    try {
      return decode(source.emplace(path, most_bytes));
    } catch (const FileError&) {
      if (source) source->check_reads();
      throw;
    }
  } catch (const FileError& error) {
    fail<FileError>(path.string(), ": ", error.what());
  } catch (const OutOfMemory& error) {
    fail<OutOfMemory>(path.string(), ": ", error.what());
  }
}

/// Whether it is a regular file whose start passes the test. False if it is empty or unreadable.
bool file_starts_so(const std::filesystem::path& path, bool (*test)(const Source&));

/// For calibrations, which are small.
std::string read_text_file(const std::filesystem::path& path);

}  // namespace costvol::io
