#include "opencv/tiff_file.h"

#include <algorithm>
#include <cstdio>
#include <new>

namespace costvol::opencv {
namespace {

io::Source& source_of(thandle_t handle) { return *static_cast<io::Source*>(handle); }

tmsize_t read_for_tiff(thandle_t handle, void* to, tmsize_t count) {
  return static_cast<tmsize_t>(source_of(handle).read(to, count));
}

tmsize_t write_for_tiff(thandle_t /*handle*/, void* /*from*/, tmsize_t /*count*/) { return -1; }
int close_for_tiff(thandle_t /*handle*/) { return 0; }

toff_t size_for_tiff(thandle_t handle) {
  return source_of(handle).position() + source_of(handle).bytes_left().value_or(0);
}

toff_t seek_for_tiff(thandle_t handle, toff_t offset, int origin) {
  io::Source& source = source_of(handle);
  if (origin != SEEK_SET) offset += origin == SEEK_CUR ? source.position() : size_for_tiff(handle);
  source.seek(std::min(offset, size_for_tiff(handle)));
  return source.position();
}

}  // namespace

TiffFile::TiffFile(io::Source& source) {
  // A TIFF's parts lie in any order, and a pipe cannot go back.
  if (!source.bytes_left()) source.extend_start(kMaxFileBytes + 1);
#if TIFFLIB_VERSION >= 20221213  // Before 4.5, only the whole process could have handlers.
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  const auto on_error = [](TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                           va_list arguments) {
    static_cast<TiffFile*>(self)->note(format, arguments);
    return 1;
  };
  const auto on_warning = [](TIFF* /*tiff*/, void* self, const char* module, const char* format,
                             va_list arguments) {
    // libjpeg only warns when it makes up pixels.
    if (module != nullptr && std::string_view(module) == "JPEGLib") {
      static_cast<TiffFile*>(self)->note(format, arguments);
    }
    return 1;
  };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  tiff_.reset(TIFFClientOpenExt("TIFF", "r", &source, read_for_tiff, write_for_tiff, seek_for_tiff,
                                close_for_tiff, size_for_tiff, nullptr, nullptr, options.get()));
#else
  tiff_.reset(TIFFClientOpen("TIFF", "r", &source, read_for_tiff, write_for_tiff, seek_for_tiff,
                             close_for_tiff, size_for_tiff, nullptr, nullptr));
#endif
  if (!tiff_) check(false);
  complaint_ = {};  // A bad tag that libtiff can do without harms no pixel.
}

void TiffFile::note(const char* format, va_list arguments) {
  if (complaint_[0] == '\0')
    std::vsnprintf(complaint_.data(), complaint_.size(), format, arguments);
}

void TiffFile::check(bool has_succeeded) const {
  if (complaint_[0] != '\0') fail<FileError>("damaged TIFF: ", complaint_.data());
  if (!has_succeeded) fail<FileError>("damaged TIFF: libtiff cannot decode it");
}

}  // namespace costvol::opencv
