#include "frames/yuv_file.h"

#include <filesystem>
#include <fstream>

#include "costvol/message.h"
#include "costvol/names.h"
#include "costvol/sequence.h"
#include "options.h"

namespace costvol::cli {
namespace {

class YuvFile final : public VideoReader {
 public:
  YuvFile(const std::string& path, YuvFormat format, const Dims& shape, std::int64_t frames)
      : file_(path, std::ios::binary), format_(format), yuv_(DType::uint8, shape), frames_(frames) {
    if (!file_) fail<FileError>(path, ": cannot read it");
  }

  std::int64_t frame_count() const override { return frames_; }
  bool advance() override { return ++index_ < frames_; }

  Frame current() override {
    const std::int64_t bytes = element_count(yuv_.shape());
    if (!file_.seekg(index_ * bytes).read(static_cast<char*>(yuv_.data()), bytes)) return {};
    rgb_ = rgb_of(Context::cpu(1), yuv_, format_);
    return {static_cast<const std::uint8_t*>(rgb_.data()), rgb_.shape()[0], rgb_.shape()[1],
            rgb_.strides()[0], false};
  }

 private:
  std::ifstream file_;
  YuvFormat format_;
  Array yuv_;
  Array rgb_;
  std::int64_t frames_;
  std::int64_t index_ = -1;
};

}  // namespace

std::unique_ptr<VideoReader> open_yuv_file(const std::string& path, YuvFormat format,
                                           ImageSize size) {
  const bool is_planar = format == YuvFormat::nv12 || format == YuvFormat::nv21;
  if (size.width % 2 != 0 || (is_planar && size.height % 2 != 0))
    fail<UsageError>("--yuv-size: ", to_string(size), " is odd, which ", name_of(format),
                     " cannot be");
  if (names_image(path) || names_video(path))
    fail<FileError>(path, ": --yuv is for raw frames, and this file has a format of its own");
  const Dims shape = is_planar ? Dims{std::int64_t{size.height} / 2 * 3, size.width}
                               : Dims{size.height, size.width, 2};
  std::error_code error;
  const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(path, error));
  if (error) fail<FileError>(path, ": cannot read: ", error.message());
  const std::int64_t frame_bytes = element_count(shape);
  if (bytes == 0 || bytes % frame_bytes != 0) {
    fail<FileError>(path, ": its ", bytes, " bytes are not a whole number of ", to_string(size),
                    " ", name_of(format), " frames, which have ", frame_bytes);
  }
  return std::make_unique<YuvFile>(path, format, shape, bytes / frame_bytes);
}

}  // namespace costvol::cli
