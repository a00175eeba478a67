#include "io/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

#include "core/memory.h"

namespace costvol::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const fs::path& path, int error_number) {
  fail<FileError>(path.string(), ": cannot write: ", std::generic_category().message(error_number));
}

}  // namespace

// A new file beside the target, which is removed again unless it is committed.
class PendingFile {
 public:
  explicit PendingFile(const fs::path& path) : path_(path) {
    std::error_code error;
    target_ = fs::weakly_canonical(path, error);  // A link keeps pointing at the new content.
    if (error) fail_to_write(path_, error.value());
    struct stat existing {};
    const bool exists = stat(target_.c_str(), &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode)) {
      fail<FileError>(path_.string(), ": cannot write: it is ",
                      S_ISDIR(existing.st_mode) ? "a folder" : "not a regular file");
    }
    if (exists && access(target_.c_str(), W_OK) != 0) fail_to_write(path_, errno);

    temporary_ =
        target_.parent_path() / concat(".costvol-", std::hex, std::random_device()(), ".tmp");
    file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
    if (!file_) fail_to_write(path_, errno);
    if (exists) fchmod(fileno(file_.get()), existing.st_mode & 0777);
  }

  ~PendingFile() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
  }
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  void write(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
        std::fclose(file_.release()) != 0) {
      fail_to_write(path_, errno);
    }
  }

  void commit() {
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to_write(path_, errno);
    temporary_.clear();
  }

 private:
  fs::path path_;
  fs::path target_;
  fs::path temporary_;
  File file_;
};

void reserve_more(std::string& bytes, std::int64_t count) {
  const std::int64_t needed = std::ssize(bytes) + count;
  if (std::cmp_less_equal(needed, bytes.capacity())) return;
  const std::int64_t wanted = std::max(needed, 2 * static_cast<std::int64_t>(bytes.capacity()));
  try {
    bytes.reserve(wanted);
  } catch (const std::bad_alloc&) {
    fail_out_of_memory(Device::cpu(), wanted);
  }
}

void write_file(const fs::path& path, std::string_view bytes, FileBatch* batch) {
  if (batch != nullptr) return batch->add(path, bytes);
  FileBatch alone;
  alone.add(path, bytes);
  alone.commit();
}

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(fs::symlink_status(path, unreadable));
}

std::vector<fs::path> sorted_entries(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> entries(fs::directory_iterator(folder, error), {});
  if (error) fail<FileError>(folder.string(), ": cannot list: ", error.message());
  std::ranges::sort(entries);
  return entries;
}

}  // namespace costvol::io

namespace costvol {

FileBatch::FileBatch() = default;
FileBatch::~FileBatch() = default;

void FileBatch::add(const std::filesystem::path& path, std::string_view bytes) {
  auto file = std::make_unique<io::PendingFile>(path);
  file->write(bytes);
  files_.push_back(std::move(file));
}

void FileBatch::commit() {
  for (const auto& file : std::exchange(files_, {})) file->commit();
}

std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(), [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  });
  return extension;
}

void check_writable(const std::filesystem::path& path) { const io::PendingFile probe(path); }

}  // namespace costvol
