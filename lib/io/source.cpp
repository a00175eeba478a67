#include "io/source.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "costvol/matching.h"

namespace costvol::io {
namespace {

constexpr std::size_t kBlockBytes = 1 << 16;

}  // namespace

Source::Source(const std::filesystem::path& path, std::int64_t most_bytes)
    : file_(std::fopen(path.c_str(), "rbe")), most_bytes_(most_bytes) {
  struct stat status {};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) error_number_ = errno;
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
  if (size_ > most_bytes_) error_number_ = EFBIG;
  std::string start(kBlockBytes, '\0');
  start.resize(read(start.data(), start.size()));
  check_reads();
  if (start.empty()) fail<FileError>("the file is empty");
  start_ = std::move(start);
  position_ = 0;
}

Source Source::in_memory(std::string_view bytes) {
  Source source;
  source.start_ = bytes;
  source.size_ = std::ssize(bytes);
  return source;
}

void Source::extend_start(std::int64_t length) {
  std::array<char, kBlockBytes> block{};
  const std::size_t position = position_;
  for (bool has_more = true; has_more && std::ssize(start_) < length;) {
    position_ = start_.size();
    const std::size_t count = read(block.data(), block.size());
    check_reads();
    reserve_more(start_, static_cast<std::int64_t>(count));
    start_.append(block.data(), count);
    has_more = count == block.size();
    if (!has_more) {
      size_ = std::ssize(start_);
      file_.reset();
    }
  }
  position_ = position;
}

void Source::seek(std::size_t position) noexcept {
  position_ = position;
  if (!file_) return;
  const auto offset = static_cast<off_t>(std::max(position, start_.size()));
  if (fseeko(file_.get(), offset, SEEK_SET) != 0) error_number_ = errno;
}

std::size_t Source::read(void* to, std::size_t count) noexcept {
  if (error_number_ != 0) return 0;
  auto* const bytes = static_cast<char*>(to);
  std::size_t done = position_ < start_.size() ? start_.copy(bytes, count, position_) : 0;
  if (done < count && file_) {
    done += std::fread(bytes + done, 1, count - done, file_.get());
    if (std::ferror(file_.get()) != 0) error_number_ = errno;
  }
  position_ += done;
  if (std::cmp_greater(position_, most_bytes_)) error_number_ = EFBIG;
  return done;
}

std::string Source::read_rest() {
  std::string bytes;
  std::array<char, kBlockBytes> block{};
  while (const std::size_t count = read(block.data(), block.size())) {
    reserve_more(bytes, static_cast<std::int64_t>(count));
    bytes.append(block.data(), count);
  }
  check_reads();
  return bytes;
}

std::optional<std::int64_t> Source::bytes_left() const {
  if (!size_) return std::nullopt;
  return *size_ - static_cast<std::int64_t>(position_);
}

void Source::check_reads() const {
  if (error_number_ == 0) return;
  if (error_number_ == EFBIG) fail<FileError>("the file is larger than ", mebibytes(most_bytes_));
  fail<FileError>("cannot read: ", std::generic_category().message(error_number_));
}

void fail_for_short_body(std::int64_t bytes, std::int64_t needed) {
  fail<FileError>("the file ends early: it has ", bytes, " of ", needed, " bytes of data");
}

std::string size_limits() {
  return concat("a file may have 1 to ", kMaxImageSide, " pixels a side, and ", kMaxFilePixels,
                " in all");
}

void check_claimed_size(std::int64_t width, std::int64_t height) {
  if (width < 1 || height < 1 || width > kMaxImageSide || height > kMaxImageSide ||
      width * height > kMaxFilePixels) {
    fail<FileError>("it claims to be ", width, "x", height, "; ", size_limits());
  }
}

bool file_starts_so(const std::filesystem::path& path, bool (*test)(const Source&)) {
  // Looking into a pipe would wait for it, and take its bytes.
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return false;
  try {
    return test(Source(path));
  } catch (const FileError&) {
    return false;
  }
}

std::string read_text_file(const std::filesystem::path& path) {
  constexpr std::int64_t kMostBytes = 4 << 20;
  return decode_file(
      path, [](Source& source) { return source.read_rest(); }, kMostBytes);
}

}  // namespace costvol::io
