#include "frames/outputs.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "costvol/field.h"
#include "costvol/message.h"
#include "costvol/sequence.h"
#include "images.h"
#include "options.h"

namespace costvol::cli {
namespace {

namespace fs = std::filesystem;
constexpr std::string_view kName = "{}";

// One that loses nothing.
const char* usual_extension(OutputFile::Kind kind) {
  using Kind = OutputFile::Kind;
  if (kind == Kind::map || kind == Kind::height) return ".pfm";
  if (kind == Kind::scan) return ".csv";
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

// A file is the same by whatever link or name it is reached.
std::optional<std::pair<dev_t, ino_t>> identity_of(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

// Pictures have a legend, maps have 16 bits, and masks have two values. So what has the shape and
// type of an input frame is a camera's.
bool is_photograph_like(const fs::path& file, const fs::path& frame) {
  if (!names_image(file) || !identity_of(file) || extension_of(file) == ".pfm" ||
      extension_of(file) == ".npy")
    return false;
  try {
    const Array image = load_image(file);
    const Array input = names_pair(frame) ? read_pair(frame).left : load_image(frame);
    if (image.shape() != input.shape() || image.dtype() != input.dtype()) return false;
    bool is_mask = true;
    for_pixels(image, [&](std::int64_t x, std::int64_t y) {
      is_mask = is_mask && (image.number(y, x) == 0 || image.number(y, x) == 255);
    });
    return !is_mask;
  } catch (const FileError&) {
    return false;
  }
}

}  // namespace

void FrameOutputs::spare_originals(const PairSource& source) const {
  const std::vector<fs::path> inputs = source.files();
  std::set<std::optional<std::pair<dev_t, ino_t>>> originals;
  for (const fs::path& input : inputs) originals.insert(identity_of(input));
  originals.erase(std::nullopt);
  const std::vector<std::string> names = source.names();
  for (const OutputFile& output : outputs_) {
    for (const std::string& name : names) {
      const std::string target = path(output.option, name);
      if (originals.contains(identity_of(target)))
        fail(output.option, " ", target, ": it would overwrite an input");
    }
    // With a lone input, an option that lacks its value has taken the other input for it.
    if (const std::string first = path(output.option, names[0]);
        source.is_lone() && is_photograph_like(first, inputs[0])) {
      fail(output.option, " ", first,
           ": it would overwrite what looks like a camera's image; if that is meant, remove it "
           "first");
    }
  }
}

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
      if (names_image(pattern) && extension_of(pattern) != ".pfm" &&
          extension_of(pattern) != ".npy" && std::ranges::any_of(source.paths(), holds_it)) {
        fail(output.option, " ", output.path, ": images cannot go into the folder of the frames");
      }
    }
  }
  spare_originals(source);
  for (const OutputFile& output : outputs_) {
    if (has_patterns_) make_folders(fs::absolute(output.path).parent_path());
  }
  check_outputs(other_inputs, outputs_);
}

std::string FrameOutputs::path(std::string_view option, const std::string& frame) const {
  const auto output = std::ranges::find(outputs_, option, &OutputFile::option);
  if (output == outputs_.end()) return "";
  std::string result = output->path;
  return has_patterns_ ? result.replace(result.rfind(kName), kName.size(), frame) : result;
}

}  // namespace costvol::cli
