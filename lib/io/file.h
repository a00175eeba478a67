// Writing whole files, and paths.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/message.h"
#include "costvol/io.h"

namespace costvol::io {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// Makes room to append `count` bytes. Throws OutOfMemory.
void reserve_more(std::string& bytes, std::int64_t count);

/// The file appears complete or not at all: now, or when the batch is committed if there is one.
void write_file(const std::filesystem::path& path, std::string_view bytes, FileBatch* batch);

/// A broken link counts, so that it gets reported and is not taken for absent.
bool is_there(const std::filesystem::path& path);

std::vector<std::filesystem::path> sorted_entries(const std::filesystem::path& folder);

}  // namespace costvol::io
