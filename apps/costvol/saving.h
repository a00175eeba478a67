// Checks and writes the command's outputs, with or without OpenCV in the build.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "costvol/io.h"
#include "costvol/stereo.h"

namespace costvol::cli {

/// Either may not exist yet.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

void make_folders(const std::filesystem::path& folder);

/// The files that `write` adds appear together, and an interrupt leaves no part of one behind.
void write_together(const std::function<void(FileBatch&)>& write);
/// `check_writable`, with the same care for interrupts.
void probe_output(const std::filesystem::path& path);

/// Takes disparity or flow. Adds a warning if the format cannot hold all values.
void save_field(const std::string& path, const ConstView& field, FileBatch& batch,
                std::vector<std::string>& warnings);

void save_depth(const std::string& path, const ConstView& depth, FileBatch& batch,
                std::vector<std::string>& warnings);

/// Its format has been checked.
void save_picture(const std::string& path, const Array& picture, FileBatch& batch);
void save_disparity_picture(const std::string& path, const ConstView& disparity,
                            DisparityRange range, FileBatch& batch);
void save_flow_picture(const std::string& path, const ConstView& flow,
                       std::optional<float> max_flow, FileBatch& batch);

struct OutputFile {
  enum class Kind { map, flow, mask, cloud, height, scan, picture, page, text };
  const char* option;
  std::string path;  ///< Empty if it was not asked for.
  Kind kind;
};

void check_format(const OutputFile& output);
/// Fails before any work if an output has no known format, cannot be written, or would replace an
/// input or another output.
void check_outputs(const std::vector<std::string>& inputs, const std::vector<OutputFile>& outputs);

}  // namespace costvol::cli
