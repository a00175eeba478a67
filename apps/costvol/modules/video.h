// The module that reads video.
#pragma once

#include <cstdint>

namespace costvol::cli {

class VideoReader {
 public:
  /// 8-bit colour, valid until the next frame is read.
  struct Frame {
    const std::uint8_t* pixels;
    std::int64_t height;
    std::int64_t width;
    std::int64_t row_bytes;
    bool is_bgr = true;
  };

  virtual ~VideoReader() = default;
  /// What the file claims, or 0.
  virtual std::int64_t frame_count() const = 0;
  /// Goes to the next frame. False at the end.
  virtual bool advance() = 0;
  /// Its pixels are null if it cannot be had.
  virtual Frame current() = 0;
};

}  // namespace costvol::cli

/// Null if the file cannot be read as a video. The caller owns the reader.
extern "C" [[gnu::visibility("default")]] costvol::cli::VideoReader* costvol_video_module(
    const char* absolute_path);
