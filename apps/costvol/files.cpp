#include "files.h"

#include <filesystem>
#include <iostream>

#include "costvol/error.h"

#include "costvol/opencv.h"

namespace costvol::cli {
namespace {

namespace fs = std::filesystem;

constexpr bool kHasOpenCv = COSTVOL_WITH_OPENCV != 0;

// OpenCV prints its own lines about a damaged file, beside the error that it causes.
class MutedErrors {
 public:
  MutedErrors() : saved_(std::cerr.rdbuf(nullptr)) {}
  ~MutedErrors() { std::cerr.rdbuf(saved_); }
  MutedErrors(const MutedErrors&) = delete;
  MutedErrors& operator=(const MutedErrors&) = delete;

 private:
  std::streambuf* saved_;
};

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  if (fs::equivalent(a, b, absent)) return true;
  const auto resolved = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, absent), absent);
  };
  return resolved(a) == resolved(b);
}

void check_format(const OutputFile& output) {
  if (output.kind == OutputFile::Kind::map) {
    check_map_extension(output.path);
  } else if constexpr (kHasOpenCv) {
    opencv::check_picture_extension(output.path);
  } else {
    throw InvalidArgument(std::string(output.option) + ": pictures need a build with OpenCV");
  }
}

}  // namespace

Array load_image(const std::string& path) {
  if constexpr (kHasOpenCv) {
    const MutedErrors muted;
    return opencv::read_image(path);
  } else {
    return read_image(path);
  }
}

void save_disparity_picture(const std::string& path, const ConstView& disparity,
                            DisparityRange range, FileBatch& batch) {
  if constexpr (kHasOpenCv) {
    opencv::write_picture(path, opencv::draw_disparity(disparity, range), &batch);
  }
}

void check_outputs(const std::vector<std::string>& inputs, const std::vector<OutputFile>& outputs) {
  for (const OutputFile& output : outputs) {
    if (output.path.empty()) continue;
    check_format(output);
    check_writable(output.path);
    const std::string subject = std::string(output.option) + " " + output.path;
    for (const std::string& input : inputs) {
      if (is_same_file(output.path, input)) {
        throw InvalidArgument(subject + ": it would overwrite an input");
      }
    }
    for (const OutputFile& other : outputs) {
      if (&other != &output && !other.path.empty() && is_same_file(output.path, other.path)) {
        throw InvalidArgument(subject + ": " + other.option + " names the same file");
      }
    }
  }
}

}  // namespace costvol::cli
