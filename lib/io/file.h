// Whole files in and out of memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/message.h"
#include "costvol/io.h"

namespace costvol::io {

inline constexpr std::int64_t kMaxFileBytes = std::int64_t{16} << 30;

/// An empty file is an error.
std::string read_file(const std::filesystem::path& path, std::int64_t most_bytes = kMaxFileBytes);

/// The file appears complete or not at all: now, or when the batch is committed if there is one.
void write_file(const std::filesystem::path& path, std::string_view bytes, FileBatch* batch);

/// With the dot, in lower case.
std::string extension_of(const std::filesystem::path& path);

/// For decoders, before they allocate.
void check_claimed_size(std::int64_t width, std::int64_t height);

/// Decoders know only bytes; this puts the path in front of their errors.
template <class Decode>
auto decode_file(const std::filesystem::path& path, const Decode& decode) {
  const std::string bytes = read_file(path);
  try {
    return decode(std::string_view(bytes));
  } catch (const FileError& error) {
    fail<FileError>(path.string(), ": ", error.what());
  }
}

std::vector<std::filesystem::path> sorted_entries(const std::filesystem::path& folder);

}  // namespace costvol::io
