#include "io/image_formats.h"

#include <algorithm>

#include "io/netpbm_header.h"
#include "io/source.h"

namespace costvol::io {
namespace {

using namespace std::string_view_literals;

// Two letters alone would match many a text.
bool has_netpbm_gap(std::string_view start) {
  const std::size_t next = start.find_first_not_of(kNetpbmBlanks, 2);
  return next > 2 && next < start.size() && "#0123456789"sv.find(start[next]) != std::string::npos;
}

bool has_avif_brand(std::string_view start) {
  return start.substr(0, static_cast<unsigned char>(start[3])).find("avif") != std::string::npos;
}

bool has_animation_flag(std::string_view start) {
  return start.size() > 20 && (start[20] & 2) != 0;
}

// In the first TIFF directory, if that is near the start.
bool has_dng_version(std::string_view start) {
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes && at + bytes <= start.size(); ++i) {
      value = value << 8 |
              static_cast<unsigned char>(start[at + (start[0] == 'M' ? i : bytes - 1 - i)]);
    }
    return value;
  };
  constexpr std::size_t kEntryBytes = 12;
  constexpr std::size_t kDngVersion = 50706;
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    if (number(directory + 2 + i * kEntryBytes, 2) == kDngVersion) return true;
  }
  return false;
}

struct Signature {
  ImageFormat format;
  std::string_view pattern;  // A dot stands for any byte.
  bool (*confirms)(std::string_view start) = nullptr;
  std::size_t offset = 0;
};

// The first that matches counts.
constexpr Signature kSignatures[] = {
    {{"PNG"}, "\x89PNG"},
    {{"JPEG-LS"}, "\xFF\xD8\xFF\xF7"},
    {{"JPEG"}, "\xFF\xD8"},
    {{"JPEG XL"}, "\xFF\x0A"},
    {{"JPEG XL"}, "\0\0\0\x0CJXL "sv},
    {{"JPEG XR"}, "II\xBC"},
    {{"JPEG 2000"}, "\0\0\0\x0CjP  "sv},
    {{"JPEG 2000"}, "\xFF\x4F\xFF\x51"},
    {{"DNG", true}, "II*\0"sv, has_dng_version},
    {{"DNG", true}, "MM\0*"sv, has_dng_version},
    {{"Canon CR2", true}, "II*\0....CR\2"sv},
    {{"Canon CR3", true}, "....ftypcrx "},
    {{"Fujifilm RAF", true}, "FUJIFILMCCD-RAW"},
    {{"Olympus ORF", true}, "IIR.\x08\0"sv},
    {{"Panasonic RW2", true}, "IIU\0"sv},
    {{"TIFF"}, "II*\0"sv},
    {{"TIFF"}, "MM\0*"sv},
    {{"TIFF"}, "II+\0"sv},
    {{"TIFF"}, "MM\0+"sv},
    {{"AVIF"}, "....ftypavi"},
    {{"AVIF"}, "....ftypmif1", has_avif_brand},
    {{"HEIC"}, "....ftyphei"},
    {{"HEIC"}, "....ftyphev"},
    {{"HEIF"}, "....ftypmif1"},
    {{"HEIF"}, "....ftypmsf1"},
    {{"PBM"}, "P1", has_netpbm_gap},
    {{"plain PGM"}, "P2", has_netpbm_gap},
    {{"plain PPM"}, "P3", has_netpbm_gap},
    {{"PBM"}, "P4", has_netpbm_gap},
    {{"PGM"}, "P5", has_netpbm_gap},
    {{"PPM"}, "P6", has_netpbm_gap},
    {{"PAM"}, "P7\n"},
    {{"PFM"}, "Pf", has_netpbm_gap},
    {{"PFM"}, "PF", has_netpbm_gap},
    {{"BMP"}, "BM.............\0\0\0"sv},
    {{"animated WebP", true}, "RIFF....WEBPVP8X....", has_animation_flag},
    {{"WebP"}, "RIFF....WEBP"},
    {{"GIF"}, "GIF8.a"},
    {{"OpenEXR"}, "v/1\1"},
    {{"Radiance HDR"}, "#?RADIANCE"},
    {{"Radiance HDR"}, "#?RGBE"},
    {{"Sun raster"}, "\x59\xA6\x6A\x95"},
    {{"Photoshop"}, "8BPS\0"sv},
    {{"QOI"}, "qoif\0"sv},
    {{"FITS"}, "SIMPLE  ="},
    {{"DICOM"}, "DICM", nullptr, 128},
};

bool has_signature(std::string_view start, const Signature& signature) {
  const std::string_view bytes =
      start.substr(std::min(signature.offset, start.size()), signature.pattern.size());
  const auto fits = [](char byte, char wanted) { return wanted == '.' || byte == wanted; };
  return std::ranges::equal(bytes, signature.pattern, fits) &&
         (signature.confirms == nullptr || signature.confirms(start));
}

}  // namespace

std::optional<ImageFormat> image_format_of(std::string_view start) {
  for (const Signature& signature : kSignatures) {
    if (has_signature(start, signature)) return signature.format;
  }
  return std::nullopt;
}

bool looks_like_image(const std::filesystem::path& path) {
  return file_starts_so(
      path, [](const Source& source) { return image_format_of(source.start()).has_value(); });
}

}  // namespace costvol::io
