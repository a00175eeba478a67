#include "io/sequences/frame_name.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <regex>
#include <set>
#include <utility>

#include "costvol/sequence.h"
#include "io/file.h"
#include "io/image_formats.h"

namespace costvol::sequences {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::vector<std::string> words_in(const std::string& name) {
  std::vector<std::string> words;
  bool is_open = false;
  for (const char c : name) {
    const bool is_upper = c >= 'A' && c <= 'Z';
    if (!is_digit(c) && !is_upper && (c < 'a' || c > 'z') && static_cast<unsigned char>(c) < 128) {
      is_open = false;
      continue;
    }
    if (!std::exchange(is_open, true) || is_digit(c) != is_digit(words.back().back()))
      words.emplace_back();
    if (words.back() == "0") words.back().clear();
    words.back() += is_upper ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return words;
}

long double value_of(const std::string& whole, const std::string& fraction) {
  const auto shifted_in = [](long double value, char digit) {
    return (value + (digit - '0')) / 10;
  };
  return std::accumulate(fraction.rbegin(), fraction.rend(), 0.0L, shifted_in) + std::stold(whole);
}

std::optional<long double> time_in(const std::string& name) {
  static const std::regex kDate(
      R"((?:^|\D)((?:19|20)\d\d)\D?([01]\d)\D?([0-3]\d)\D?([0-2]\d)\D?([0-5]\d)\D?([0-6]\d)(?:\D?(\d{3,9})|[.](\d\d?))?(?!\d))");
  // Seconds since 1970 or a finer unit, or seconds since a start if they have a fraction.
  static const std::regex kStamp(
      R"((?:^|\D)(?:0*([1-9]\d{8,})(?:[.](\d+)|[-_](\d{9}))?(?!\d)|(\d+)[.](\d+)(?![\d.])))");
  std::smatch found;
  if (std::regex_search(name, found, kDate)) {
    const auto part = [&](int index) { return std::stoi(found[index]); };
    const std::chrono::sys_days day = std::chrono::year(part(1)) / part(2) / part(3);
    const long double minutes = (day.time_since_epoch().count() * 24.0L + part(4)) * 60 + part(5);
    return 60 * minutes + value_of(found[6], found.str(7) + found.str(8));
  }
  if (!std::regex_search(name, found, kStamp)) return std::nullopt;
  return value_of(found.str(1) + found.str(4), found.str(2) + found.str(3) + found.str(5));
}

bool comes_before(const std::string& a, const std::string& b) {
  return is_number(a) && is_number(b) && a.size() != b.size() ? a.size() < b.size() : a < b;
}

std::vector<std::filesystem::path> images_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files = io::sorted_entries(folder);
  // A damaged frame must be reported, so the name counts as well as the content.
  std::erase_if(files, [](const std::filesystem::path& file) {
    return file.filename().string().starts_with('.') ||
           (!names_image(file) && !io::looks_like_image(file));
  });
  // Beside photographs, these formats hold their depth maps or time stamps.
  const auto holds_numbers = [](const std::filesystem::path& file) {
    return extension_of(file) == ".npy" || extension_of(file) == ".pfm";
  };
  if (!std::ranges::all_of(files, holds_numbers)) std::erase_if(files, holds_numbers);
  return files;
}

}  // namespace

bool is_number(const std::string& word) { return is_digit(word.front()); }

FrameName::FrameName(std::filesystem::path path)
    : file(std::move(path)), words(words_in(file.stem())), time(time_in(file.stem())) {}

std::vector<FrameName> frame_names_in(const std::filesystem::path& folder) {
  std::vector<FrameName> frames;
  std::set<std::filesystem::path> stems;
  for (const std::filesystem::path& file : images_in(folder)) {
    if (!stems.insert(file.stem()).second)
      fail<FileError>(folder.string(), ": two images are called ", file.stem().string());
    frames.emplace_back(file);
  }
  if (frames.empty()) fail<FileError>(folder.string(), ": the folder has no images");
  // A date that several frames share, or a version such as v1.2, is no frame's time.
  std::set<std::optional<long double>> times;
  for (const FrameName& frame : frames) times.insert(frame.time);
  if (times.size() < frames.size() || times.contains(std::nullopt)) {
    for (FrameName& frame : frames) frame.time.reset();
  }
  const auto is_earlier = [](const FrameName& a, const FrameName& b) {
    return a.time ? a.time < b.time
                  : std::ranges::lexicographical_compare(a.words, b.words, comes_before);
  };
  std::ranges::sort(frames, [&](const FrameName& a, const FrameName& b) {
    return is_earlier(a, b) || (!is_earlier(b, a) && a.file < b.file);
  });
  return frames;
}

}  // namespace costvol::sequences
