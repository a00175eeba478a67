#include "io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

#include "costvol/stereo.h"

namespace costvol::io {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail_to(const char* verb, const fs::path& path, int error_number) {
  fail<FileError>(path.string(), ": cannot ", verb, ": ",
                  std::generic_category().message(error_number));
}

}  // namespace

// A new file beside the target, which is removed again unless it is committed.
class PendingFile {
 public:
  explicit PendingFile(const fs::path& path) : path_(path) {
    std::error_code error;
    target_ = fs::weakly_canonical(path, error);  // A link keeps pointing at the new content.
    if (error) fail_to("write", path_, error.value());
    struct stat existing {};
    const bool exists = stat(target_.c_str(), &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode)) {
      fail<FileError>(path_.string(), ": cannot write: it is ",
                      S_ISDIR(existing.st_mode) ? "a folder" : "not a regular file");
    }
    if (exists && access(target_.c_str(), W_OK) != 0) fail_to("write", path_, errno);

    temporary_ =
        target_.parent_path() / concat(".costvol-", std::hex, std::random_device()(), ".tmp");
    file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
    if (!file_) fail_to("write", path_, errno);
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
      fail_to("write", path_, errno);
    }
  }

  void commit() {
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to("write", path_, errno);
    temporary_.clear();
  }

 private:
  fs::path path_;
  fs::path target_;
  fs::path temporary_;
  File file_;
};

std::string read_file(const fs::path& path, std::int64_t most_bytes) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail_to("read", path, errno);
  std::error_code not_a_regular_file;
  const std::uintmax_t size = fs::file_size(path, not_a_regular_file);
  const auto check_length = [&](std::uintmax_t length) {
    if (std::cmp_less_equal(length, most_bytes)) return;
    fail<FileError>(path.string(), ": the file is larger than ", mebibytes(most_bytes));
  };
  std::string bytes;
  if (!not_a_regular_file) {
    check_length(size);
    bytes.reserve(size);
  }
  std::array<char, 1 << 16> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    check_length(bytes.size() + count);
    bytes.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) fail_to("read", path, errno);
  if (bytes.empty()) fail<FileError>(path.string(), ": the file is empty");
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes, FileBatch* batch) {
  if (batch != nullptr) return batch->add(path, bytes);
  FileBatch alone;
  alone.add(path, bytes);
  alone.commit();
}

std::vector<fs::path> sorted_entries(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> entries(fs::directory_iterator(folder, error), {});
  if (error) fail<FileError>(folder.string(), ": cannot list: ", error.message());
  std::ranges::sort(entries);
  return entries;
}

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(), [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  });
  return extension;
}

void check_claimed_size(std::int64_t width, std::int64_t height) {
  if (width < 1 || height < 1 || width > kMaxImageSide || height > kMaxImageSide ||
      width * height > kMaxFilePixels) {
    fail<FileError>("it claims to be ", width, "x", height, "; a file may have 1 to ",
                    kMaxImageSide, " pixels a side, and ", kMaxFilePixels, " in all");
  }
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

void check_writable(const std::filesystem::path& path) { const io::PendingFile probe(path); }

}  // namespace costvol
