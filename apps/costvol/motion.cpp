#include <future>
#include <iostream>

#include "commands.h"
#include "console.h"
#include "costvol/field.h"
#include "costvol/pictures.h"
#include "frames/outputs.h"
#include "json.h"
#include "run_options.h"
#include "tracking.h"

namespace costvol::cli {
namespace {

enum class PoseFormat : std::uint8_t { kitti, tum };
constexpr auto names_of(PoseFormat /*any*/) { return std::array{"kitti", "tum"}; }

struct MotionArguments {
  std::string left;
  std::string right;
  std::string poses;
  PoseFormat format = PoseFormat::kitti;
  std::string trajectory;
  std::string disparity;
  std::string next_disparity;
  std::string flow;
  std::string moving;
  std::string picture;
  bool json = false;
  LoneInput lone;
  YuvInput yuv;
  StereoArguments matcher;
  DepthArguments geometry;
  DeviceOptions device;
};

// A name that is a number stands for the time; one of 18 digits or more counts nanoseconds.
std::string time_of(const std::string& name, std::size_t index) {
  constexpr const char* kDigits = "0123456789";
  const bool is_number = name.find_first_not_of(".0123456789") == std::string::npos &&
                         name.find_first_of(kDigits) == 0 && name.find('.') == name.rfind('.');
  if (!is_number) return std::to_string(index);
  const bool is_nanoseconds = name.size() >= 18 && name.find('.') == std::string::npos;
  return is_nanoseconds ? std::string(name).insert(name.size() - 9, ".") : name;
}

// The flow, with a black line around what moves.
Array picture_of(const MotionMaps& maps) {
  Array picture = opencv::draw_flow(maps.flow);
  const auto moves = [&](std::int64_t x, std::int64_t y) {
    const Dims& shape = maps.moving.shape();
    return x >= 0 && y >= 0 && x < shape[1] && y < shape[0] &&
           maps.moving.at<std::uint8_t>(y, x) != 0;
  };
  for_pixels(maps.moving, [&](std::int64_t x, std::int64_t y) {
    if (moves(x, y) && !(moves(x - 2, y) && moves(x + 2, y) && moves(x, y - 2) && moves(x, y + 2)))
      std::fill_n(&picture.at<std::uint8_t>(y, x), 3, 0);
  });
  return picture;
}

void save_maps(const FrameOutputs& outputs, const std::string& frame, const MotionMaps& maps) {
  std::vector<std::string> warnings;
  write_together([&](FileBatch& batch) {
    for (const auto& [option, field] : {std::pair{"--disparity", maps.disparity},
                                        {"--next-disparity", maps.next_disparity},
                                        {"--flow", maps.flow}}) {
      if (const std::string path = outputs.path(option, frame); !path.empty())
        save_field(path, field, batch, warnings);
    }
    if (const std::string path = outputs.path("--moving", frame); !path.empty())
      write_png(path, maps.moving, &batch);
    if (const std::string path = outputs.path("--picture", frame); !path.empty())
      save_picture(path, picture_of(maps), batch);
  });
  for (const std::string& warning : warnings) print_warning(warning);
}

void save_path(const MotionArguments& arguments, const Path& path) {
  std::string rows;
  for (std::size_t i = 0; i < path.poses.size(); ++i) {
    rows += arguments.format == PoseFormat::tum ? tum_row(time_of(path.names[i], i), path.poses[i])
                                                : kitti_row(path.poses[i]);
  }
  write_together([&](FileBatch& batch) {
    if (!arguments.poses.empty()) batch.add(arguments.poses, rows);
    if (!arguments.trajectory.empty())
      save_picture(arguments.trajectory, draw_trajectory(path.poses), batch);
  });
}

void report(const Path& path, const std::vector<std::string>& files, bool as_json) {
  double distance = 0;
  for (std::size_t i = 1; i < path.poses.size(); ++i)
    distance += (path.poses[i].translation() - path.poses[i - 1].translation()).norm();
  if (as_json) {
    return print_json({{"frames", path.poses.size()},
                       {"failed_frames", path.failed_frames},
                       {"unknown_steps", path.unknown_steps},
                       {"distance", distance},
                       {"files", files}});
  }
  std::cout << concat("The camera moved ", std::fixed, std::setprecision(3), distance, " m in ",
                      path.poses.size(), " frames; unknown steps: ", path.unknown_steps, "\n");
  for (const std::string& file : files) std::cout << "Wrote " << on_one_line(file) << '\n';
}

void run(const MotionArguments& arguments) {
  using Kind = OutputFile::Kind;
  arguments.matcher.check();
  arguments.geometry.check(true);
  PairSource source(arguments.left, arguments.right, arguments.lone, arguments.yuv);
  if (source.is_single_pair()) fail<UsageError>("motion needs folders or videos, not one pair");
  std::vector<std::string> inputs = arguments.geometry.calibration;
  for (const std::filesystem::path& file : source.files()) inputs.push_back(file);
  std::vector<OutputFile> whole{{"--poses", arguments.poses, Kind::text},
                                {"--trajectory", arguments.trajectory, Kind::picture}};
  std::erase_if(whole, [](const OutputFile& output) { return output.path.empty(); });
  check_outputs(inputs, whole);
  const FrameOutputs outputs(source, arguments.geometry.calibration,
                             {{"--disparity", arguments.disparity, Kind::map},
                              {"--next-disparity", arguments.next_disparity, Kind::map},
                              {"--flow", arguments.flow, Kind::flow},
                              {"--moving", arguments.moving, Kind::mask},
                              {"--picture", arguments.picture, Kind::picture}});
  if (whole.empty() && outputs.files().empty())
    fail<UsageError>("an output is required, such as --poses");

  Tracker tracker(arguments.device.make_context(), arguments.matcher, arguments.geometry,
                  !outputs.files().empty());
  std::future<void> saving = std::async(std::launch::deferred, [] {});
  const Path path =
      follow_camera(source, tracker, [&](const std::string& frame, const MotionMaps& maps) {
        saving.get();
        saving = std::async(save_maps, std::cref(outputs), frame, maps);
      });
  saving.get();
  save_path(arguments, path);

  std::vector<std::string> files;
  whole.insert(whole.end(), outputs.files().begin(), outputs.files().end());
  files.reserve(whole.size());
  for (const OutputFile& output : whole) files.push_back(output.path);
  report(path, files, arguments.json);
  if (path.failed_frames > 0)
    fail<FileError>(path.failed_frames, " of ", path.poses.size(), " frames failed");
}

}  // namespace

void add_motion(CLI::App& parent) {
  const auto arguments = std::make_shared<MotionArguments>();
  CLI::App& command = *parent.add_subcommand(
      "motion", "Compute the camera's path, scene flow and what moves, from stereo frames");
  add_path(command, "LEFT", arguments->left, "A folder or video of the left frames")->required();
  add_path(command, "RIGHT", arguments->right, "The right ones, unless LEFT has both views");
  add_lone_options(command, arguments->lone);
  add_path(command, "--poses", arguments->poses, "A text file with a row for each frame");
  add_choice<PoseFormat>(command, "--pose-format", arguments->format, "Of those rows");
  add_path(command, "--trajectory", arguments->trajectory, "A picture of the path from above");
  add_path(command, "--disparity", arguments->disparity,
           "This and the next four are a folder, or have {} for the earlier frame's name");
  add_path(command, "--next-disparity", arguments->next_disparity,
           "The disparity that each of its points has in the later frame");
  add_path(command, "--flow", arguments->flow, "The flow: .flo, KITTI .png or .npy");
  add_path(command, "--moving", arguments->moving, "A .png that is 255 where something moves");
  add_path(command, "--picture", arguments->picture, "The flow in colour, with a line around that");
  command.add_flag("--force", arguments->matcher.range.force,
                   "Start on images that look blank, equal, swapped, unrelated or unrectified");
  arguments->matcher.add_to(command, "The highest disparity; by default a coarse match finds it");
  add_yuv_options(command, arguments->yuv);
  arguments->geometry.add_calibration_to(command);
  command.get_option("--calib")->required();
  arguments->device.add_to(command);
  command.add_flag("--json", arguments->json, kJsonHelp);
  command.callback([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
