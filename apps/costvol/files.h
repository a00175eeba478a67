// The command's files, with or without OpenCV in the build.
#pragma once

#include <string>
#include <vector>

#include "costvol/io.h"
#include "costvol/stereo.h"

namespace costvol::cli {

Array load_image(const std::string& path);

void save_disparity_picture(const std::string& path, const ConstView& disparity,
                            DisparityRange range, FileBatch& batch);

struct OutputFile {
  enum class Kind { map, picture };
  const char* option;
  std::string path;  ///< Empty if it was not asked for.
  Kind kind;
};

/// Fails before any work if an output has no known format, cannot be written, or would replace an
/// input or another output.
void check_outputs(const std::vector<std::string>& inputs, const std::vector<OutputFile>& outputs);

}  // namespace costvol::cli
