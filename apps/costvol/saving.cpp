#include "saving.h"

#include <filesystem>

#include "costvol/field.h"
#include "costvol/pictures.h"
#include "costvol/sequence.h"
#include "images.h"
#include "interrupts.h"

namespace costvol::cli {
namespace {

namespace fs = std::filesystem;

bool names_jpeg(const std::string& path) {
  return extension_of(path) == ".jpg" || extension_of(path) == ".jpeg";
}

void check_picture_format(const std::string& path) {
  if (extension_of(path) == ".png" || names_jpeg(path)) return;
  if (const ImageModule* module = image_module(path)) return module->check_picture_extension(path);
  fail<FileError>(
      path, ": cannot write: a picture's extension must be .png or .jpg in a build without OpenCV");
}

}  // namespace

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  if (fs::equivalent(a, b, absent)) return true;
  const auto resolved = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, absent), absent);
  };
  return resolved(a) == resolved(b);
}

void make_folders(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail<FileError>(folder.string(), ": cannot make the folder: ", error.message());
}

void write_together(const std::function<void(FileBatch&)>& write) {
  const HoldInterrupts hold;
  FileBatch batch;
  write(batch);
  batch.commit();
}

void probe_output(const fs::path& path) {
  const HoldInterrupts hold;
  check_writable(path);
}

void save_field(const std::string& path, const ConstView& field, FileBatch& batch,
                std::vector<std::string>& warnings) {
  const std::int64_t misfits = (is_flow(field) ? write_flow : write_disparity)(path, field, &batch);
  if (misfits == 0) return;
  warnings.push_back(concat(
      path, ": ", misfits,
      is_flow(field) ? " flow vectors are beyond 1e9 px, and were written as no value; use .npy"
                     : " disparities are just below 0, which a KITTI PNG cannot hold, and were "
                       "written as no value; use .pfm or .npy"));
}

void save_depth(const std::string& path, const ConstView& depth, FileBatch& batch,
                std::vector<std::string>& warnings) {
  if (const std::int64_t misfits = write_depth(path, depth, &batch); misfits > 0) {
    warnings.push_back(concat(path, ": ", misfits,
                              " depths are not from 1 to 65535 mm, which a PNG holds, and were "
                              "written as no value; use .pfm or .npy"));
  }
}

void save_picture(const std::string& path, const Array& picture, FileBatch& batch) {
  if (extension_of(path) == ".png") return write_png(path, picture, &batch);
  if (!names_jpeg(path)) return image_module(path)->write_picture(path, picture, &batch);
  std::string bytes;
  try {
    bytes = to_jpeg(picture, 95);
  } catch (const FileError& error) {
    fail<FileError>(path, ": ", error.what());
  }
  batch.add(path, bytes);
}

void save_flow_picture(const std::string& path, const ConstView& flow,
                       std::optional<float> max_flow, FileBatch& batch) {
  save_picture(path, opencv::draw_flow(flow, max_flow), batch);
}

void save_disparity_picture(const std::string& path, const ConstView& disparity,
                            DisparityRange range, FileBatch& batch) {
  save_picture(path, opencv::draw_disparity(disparity, range), batch);
}

void check_format(const OutputFile& output) {
  switch (output.kind) {
    case OutputFile::Kind::map:
      return check_map_extension(output.path);
    case OutputFile::Kind::flow:
      return check_flow_extension(output.path);
    case OutputFile::Kind::cloud:
      return check_cloud_extension(output.path);
    case OutputFile::Kind::height:
      return check_height_extension(output.path);
    case OutputFile::Kind::scan:
      return check_scan_extension(output.path);
    case OutputFile::Kind::page:
      if (extension_of(output.path).starts_with(".htm")) return;
      fail<FileError>(output.path, ": cannot write: the extension must be .html");
    case OutputFile::Kind::mask:
      if (extension_of(output.path) == ".png") return;
      fail<FileError>(output.path, ": cannot write: the extension must be .png");
    case OutputFile::Kind::picture:
      return check_picture_format(output.path);
    case OutputFile::Kind::text:
      // An option that lacks its value may have taken an image for it.
      if (!names_image(output.path)) return;
      fail<FileError>(output.path, ": cannot write: it is text, and the extension is an image's");
  }
}

void check_outputs(const std::vector<std::string>& inputs, const std::vector<OutputFile>& outputs) {
  for (const OutputFile& output : outputs) {
    if (output.path.empty()) continue;
    check_format(output);
    probe_output(output.path);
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
