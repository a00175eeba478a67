#include "frames/outputs.h"

#include <algorithm>

#include "costvol/message.h"
#include "costvol/sequence.h"
#include "options.h"

namespace costvol::cli {
namespace {

namespace fs = std::filesystem;
constexpr std::string_view kName = "{}";

// One that loses nothing.
const char* usual_extension(OutputFile::Kind kind) {
  using Kind = OutputFile::Kind;
  if (kind == Kind::map) return ".pfm";
  if (kind == Kind::flow) return ".flo";
  return kind == Kind::cloud ? ".ply" : ".png";
}

fs::path pattern_for(const OutputFile& output) {
  fs::path path = output.path;
  if (path.filename().string().find(kName) != std::string::npos) return path;
  std::error_code absent;
  if (output.path.find(kName) != std::string::npos ||
      (path.has_extension() && !fs::is_directory(path, absent))) {
    fail<UsageError>(
        output.option, " ", output.path,
        ": for many frames, give a folder, or a file name with {} for the frame's name");
  }
  return path / concat(kName, usual_extension(output.kind));
}

}  // namespace

FrameOutputs::FrameOutputs(const PairSource& source, std::vector<std::string> other_inputs,
                           std::vector<OutputFile> outputs)
    : has_patterns_(!source.is_single_pair()), outputs_(std::move(outputs)) {
  std::erase_if(outputs_, [](const OutputFile& output) { return output.path.empty(); });
  for (const std::string& input : source.paths()) other_inputs.push_back(input);
  if (has_patterns_) {
    for (OutputFile& output : outputs_) {
      const fs::path pattern = pattern_for(output);
      output.path = pattern;
      check_format(output);
      // They could replace frames now, and would be taken for frames next time.
      const auto holds_it = [&](const std::string& input) {
        return !input.empty() && is_same_file(input, fs::absolute(pattern).parent_path());
      };
      if (names_image(pattern) && std::ranges::any_of(source.paths(), holds_it)) {
        fail(output.option, " ", output.path, ": images cannot go into the folder of the frames");
      }
    }
    for (const OutputFile& output : outputs_) make_folders(fs::absolute(output.path).parent_path());
  }
  check_outputs(other_inputs, outputs_);
}

std::string FrameOutputs::path(std::string_view option, const std::string& frame) const {
  const auto output = std::ranges::find(outputs_, option, &OutputFile::option);
  if (output == outputs_.end()) return "";
  std::string result = output->path;
  return has_patterns_ ? result.replace(result.rfind(kName), kName.size(), frame) : result;
}

std::vector<std::string> FrameOutputs::patterns() const {
  std::vector<std::string> paths(outputs_.size());
  std::ranges::transform(outputs_, paths.begin(), &OutputFile::path);
  return paths;
}

}  // namespace costvol::cli
