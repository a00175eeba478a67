// Where each pair's files go.
#pragma once

#include <string_view>

#include "frames/source.h"
#include "saving.h"

namespace costvol::cli {

/// For many frames, an output names a folder, or a file with {} for the frame's name.
class FrameOutputs {
 public:
  /// It makes the folders, and checks the files as `check_outputs` does.
  FrameOutputs(const PairSource& source, std::vector<std::string> other_inputs,
               std::vector<OutputFile> outputs);

  /// Empty if the option was not given.
  std::string path(std::string_view option, const std::string& frame) const;
  /// Those that were asked for, with their {}.
  const std::vector<OutputFile>& files() const { return outputs_; }

 private:
  void spare_originals(const PairSource& source) const;

  bool has_patterns_;
  std::vector<OutputFile> outputs_;
};

}  // namespace costvol::cli
