// libtiff on a Source. Its errors become FileError, with the cause alone.
#pragma once

#include <tiffio.h>

#include <array>
#include <cstdarg>
#include <memory>

#include "io/source.h"

namespace costvol::opencv {

class TiffFile {
 public:
  explicit TiffFile(io::Source& source);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* get() const { return tiff_.get(); }

  /// T must be the very type that libtiff has for the tag.
  template <class T>
  T field(std::uint32_t tag, T fallback = 0) const {
    TIFFGetField(get(), tag, &fallback);
    return fallback;
  }

  /// Throws unless a call succeeded, and libtiff has not complained since the file was opened.
  void check(bool has_succeeded) const;

 private:
  void note(const char* format, va_list arguments);

  std::array<char, 256> complaint_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace costvol::opencv
