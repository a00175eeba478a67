#include "io/jpeg_segments.h"

#include <cstdint>
#include <optional>

#include "costvol/message.h"

namespace costvol::io {
namespace {

using namespace std::string_view_literals;

class Numbers {
 public:
  Numbers(std::string_view bytes, bool is_big_endian)
      : bytes_(bytes), is_big_endian_(is_big_endian) {}

  std::uint32_t at(std::size_t offset, std::size_t count) const {
    if (offset > bytes_.size() || count > bytes_.size() - offset)
      fail<FileError>("damaged JPEG: one of its headers ends early");
    std::uint32_t number = 0;
    for (std::size_t i = 0; i < count; ++i) {
      number = number << 8 |
               static_cast<unsigned char>(bytes_[offset + (is_big_endian_ ? i : count - 1 - i)]);
    }
    return number;
  }

 private:
  std::string_view bytes_;
  bool is_big_endian_;
};

// What follows `name` in the first application segment that starts with it.
std::optional<std::string_view> find_segment(std::string_view jpeg, std::string_view name) {
  constexpr std::uint32_t kStartOfScan = 0xFFDA;
  const Numbers numbers(jpeg, true);
  for (std::size_t at = 2;
       at + 4 <= jpeg.size() && jpeg[at] == '\xFF' && numbers.at(at, 2) != kStartOfScan;
       at += 2 + numbers.at(at + 2, 2)) {
    const std::string_view body = jpeg.substr(at + 4, numbers.at(at + 2, 2) - 2);
    if (body.starts_with(name)) return body.substr(name.size());
  }
  return std::nullopt;
}

// EXIF and MPF both hold a TIFF file. Gives where a tag's entry is in its first directory.
std::optional<std::size_t> find_tag(const Numbers& tiff, std::uint32_t tag) {
  const std::size_t directory = tiff.at(4, 4);
  for (std::size_t i = 0; i < tiff.at(directory, 2); ++i) {
    if (const std::size_t entry = directory + 2 + 12 * i; tiff.at(entry, 2) == tag) return entry;
  }
  return std::nullopt;
}

}  // namespace

int exif_orientation(std::string_view jpeg) {
  constexpr std::uint32_t kOrientation = 0x0112;
  const auto segment = find_segment(jpeg, "Exif\0\0"sv);
  if (!segment) return 1;
  const Numbers tiff(*segment, segment->starts_with("MM"));
  const auto entry = find_tag(tiff, kOrientation);
  return entry ? static_cast<int>(tiff.at(*entry + 8, 2)) : 1;
}

std::vector<std::string_view> mpo_views(std::string_view jpeg) {
  constexpr std::uint32_t kEntries = 0xB002;
  constexpr std::uint32_t kThumbnailClass = 1;
  const auto segment = find_segment(jpeg, "MPF\0"sv);
  if (!segment) return {};
  const Numbers tiff(*segment, segment->starts_with("MM"));
  const auto tag = find_tag(tiff, kEntries);
  std::vector<std::string_view> views;
  for (std::size_t done = 0; tag && done < tiff.at(*tag + 4, 4); done += 16) {
    const std::size_t entry = tiff.at(*tag + 8, 4) + done;
    if ((tiff.at(entry, 4) >> 16 & 255) == kThumbnailClass) continue;
    // The first picture is the file's own. The others' offsets count from the segment's TIFF
    // header.
    const std::size_t start =
        done == 0 ? 0 : segment->data() - jpeg.data() + std::size_t{tiff.at(entry + 8, 4)};
    if (start >= jpeg.size())
      fail<FileError>("damaged MPO: the file ends before its second picture");
    views.push_back(jpeg.substr(start));
  }
  return views;
}

JpsLayout jps_layout(std::string_view jpeg) {
  constexpr std::uint32_t kSideBySide = 2;
  constexpr std::uint32_t kOverUnder = 3;
  constexpr std::uint32_t kLeftFirst = 0x040000;
  const auto segment = find_segment(jpeg, "_JPSJPS_");
  if (!segment) return {};
  const std::uint32_t descriptor = Numbers(*segment, true).at(2, 4);
  const std::uint32_t layout = descriptor >> 8 & 255;
  if (layout != kSideBySide && layout != kOverUnder)
    fail<FileError>("its views are neither side by side nor above each other");
  return {layout == kOverUnder, (descriptor & kLeftFirst) != 0};
}

}  // namespace costvol::io
