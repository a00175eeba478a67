// A file of a camera's frames as its driver delivers them, one after another and with no header.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "costvol/image_size.h"
#include "costvol/yuv.h"
#include "modules/video.h"

namespace costvol::cli {

struct YuvInput {
  std::optional<YuvFormat> format = std::nullopt;  ///< Unset for any other input.
  ImageSize size = {};
};

/// Throws FileError unless the file has a whole number of frames.
std::unique_ptr<VideoReader> open_yuv_file(const std::string& path, YuvFormat format,
                                           ImageSize size);

}  // namespace costvol::cli
