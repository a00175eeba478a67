#include <iostream>

#include "commands.h"
#include "costvol/diagnosis.h"
#include "costvol/field.h"
#include "depth_options.h"
#include "frames/run.h"
#include "images.h"
#include "matcher_options.h"
#include "run_options.h"

namespace costvol::cli {
namespace {

struct DisparityArguments {
  std::string left;
  std::string right;
  std::string output;
  std::string picture;
  std::string confidence;
  std::string right_disparity;
  std::string depth;
  std::string cloud;
  bool check = false;
  StereoArguments matcher;
  DepthArguments geometry;
  RunOptions run;
};

struct DisparityMaps {
  Array depth;
  Array cloud;
  Array disparity;
  Array confidence;
  Array right_disparity;
  Array left;
  Array right;
};

double density_of(const Array& disparity) {
  std::int64_t known = 0;
  for_pixels(disparity, [&](std::int64_t x, std::int64_t y) {
    known += value_at(disparity, x, y).has_value() ? 1 : 0;
  });
  return static_cast<double>(known) / static_cast<double>(element_count(disparity.shape()));
}

const char* remark_on(RangeChoice::Origin origin) {
  switch (origin) {
    case RangeChoice::Origin::given:
      break;
    case RangeChoice::Origin::found:
      return ", found by a coarse match";
    case RangeChoice::Origin::first_frame:
      return ", from the first frame and a margin: set --max-disparity if things come nearer";
    case RangeChoice::Origin::guess:
      return ", a guess: set --max-disparity";
  }
  return "";
}

// Sets itself up from the first pair, and then serves all.
class DisparityRun {
 public:
  DisparityRun(const DisparityArguments& arguments, std::optional<StereoRig> rig,
               bool has_many_frames, RunReport& report)
      : arguments_(arguments),
        rig_(std::move(rig)),
        has_many_frames_(has_many_frames),
        report_(report) {}

  // The time is that of the computing alone, with the images already on the device.
  DisparityMaps compute(const FramePair& pair) {
    if (!matcher_ && !pipeline_) set_up(pair);
    const Array left = moved_to(context_, pair.first, context_.device());
    const Array right = moved_to(context_, pair.second, context_.device());
    DisparityMaps result = make_result(pair);
    const DepthOutputs outputs{result.depth,      result.cloud,           result.disparity,
                               result.confidence, result.right_disparity, result.left,
                               result.right};
    pipeline_ ? pipeline_->reserve(left, right, outputs)
              : matcher_->reserve(left.shape()[0], left.shape()[1]);
    report_.compute_ms.add(arguments_.run.median_milliseconds(context_, [&] {
      if (pipeline_) return pipeline_->run(left, right, outputs);
      matcher_->match(left, right,
                      {outputs.disparity, outputs.confidence, outputs.right_disparity});
    }));
    for (Array* array : {&result.depth, &result.cloud, &result.disparity, &result.confidence,
                         &result.right_disparity, &result.left, &result.right}) {
      *array = moved_to(context_, *array, Device::cpu());
    }

    report_.size = image_size(result.disparity);
    report_.memory_bytes = pipeline_ ? pipeline_->memory_bytes() : matcher_->memory_bytes();
    density_.add(density_of(result.disparity));
    if (arguments_.check) {
      report_.add(check_photometry(context_, pipeline_ ? result.left : pair.first,
                                   pipeline_ ? result.right : pair.second, result.disparity,
                                   options_.white_level));
    }
    return result;
  }

  DisparityRange range() const { return options_.range; }

  void print_report() const {
    if (report_.warnings.empty() && density_.value() < 0.01) {
      report_.warnings.emplace_back(
          "hardly any pixel has a value; check --white-level and the range");
    }
    arguments_.run.json ? print_json() : print_text();
  }

 private:
  void set_up(const FramePair& pair) {
    RangeRequest request = arguments_.matcher.range;
    request.is_for_sequence = has_many_frames_;
    if (!rig_) {
      adopt(choose_range(context_, pair.first, pair.second, request));
      matcher_.emplace(context_, options_);
      return;
    }
    const Rectification rectification =
        arguments_.geometry.rectification(*rig_, image_size(pair.first), report_.warnings);
    has_maps_ = static_cast<bool>(rectification.left_map);
    adopt(choose_range(context_, rectification, pair.first, pair.second, request));
    pipeline_.emplace(context_, rectification, options_, arguments_.geometry.options());
  }

  void adopt(const RangeChoice& choice) {
    for (const PairProblem& problem : choice.diagnosis.problems)
      report_.warnings.push_back(problem.message);
    options_.range = choice.range;
    range_origin_ = choice.origin;
  }

  static Array image_like(const Array& image, ImageSize size, Device device) {
    return {image.dtype(), {size.height, size.width, image.shape()[2]}, device};
  }

  DisparityMaps make_result(const FramePair& pair) const {
    const Device device = context_.device();
    const ImageSize size = pipeline_ ? *pipeline_->rig().size : image_size(pair.first);
    const auto map_for = [&](const std::string& path) {
      return path.empty() ? Array() : Array(DType::float32, {size.height, size.width}, device);
    };
    const bool keeps_images = pipeline_ && arguments_.check;
    return {map_for(arguments_.depth),
            arguments_.cloud.empty() ? Array()
                                     : Array(DType::float32, pipeline_->cloud_shape(), device),
            Array(DType::float32, {size.height, size.width}, device),
            map_for(arguments_.confidence),
            map_for(arguments_.right_disparity),
            keeps_images ? image_like(pair.first, size, device) : Array(),
            keeps_images ? image_like(pair.second, size, device) : Array()};
  }

  void print_json() const {
    Json keys = {{"min_disparity", range().min},
                 {"max_disparity", range().max},
                 {"range_estimated", range_origin_ != RangeChoice::Origin::given},
                 {"density", density_.value()}};
    if (pipeline_) {
      const RectifiedRig& rig = pipeline_->rig();
      keys.update({{"baseline", rig.baseline},
                   {"fx", rig.fx},
                   {"fy", rig.fy},
                   {"cx", rig.cx},
                   {"cy", rig.cy},
                   {"doffs", rig.doffs},
                   {"remapped", has_maps_}});
    }
    report_.print_json(context_, keys);
  }

  void print_text() const {
    if (pipeline_) {
      std::cout << "Baseline " << pipeline_->rig().baseline << " m, focal length "
                << pipeline_->rig().fx << " px; the images "
                << (has_maps_ ? "were rectified\n" : "were taken as rectified\n");
    }
    std::cout << "Disparity range " << range().min << " to " << range().max
              << remark_on(range_origin_) << '\n';
    report_.print_text(context_, concat(std::fixed, std::setprecision(1), 100 * density_.value(),
                                        " % of the pixels have a value"));
  }

  const DisparityArguments& arguments_;
  std::optional<StereoRig> rig_;
  bool has_many_frames_;
  RunReport& report_;
  Context context_ = arguments_.run.make_context();
  StereoOptions options_ = arguments_.matcher.options;
  RangeChoice::Origin range_origin_ = RangeChoice::Origin::given;
  bool has_maps_ = false;
  Mean density_;
  std::optional<StereoMatcher> matcher_;
  std::optional<DepthPipeline> pipeline_;
};

Saver saver_for(const FrameOutputs& outputs, const std::string& frame, const DisparityMaps& result,
                DisparityRange range) {
  return [=, &outputs](FileBatch& batch, std::vector<std::string>& warnings) {
    const auto path = [&](const char* option) { return outputs.path(option, frame); };
    if (!path("--picture").empty())
      save_disparity_picture(path("--picture"), result.disparity, range, batch);
    if (result.confidence) write_confidence(path("--confidence"), result.confidence, &batch);
    if (result.right_disparity)
      save_field(path("--right-disparity"), result.right_disparity, batch, warnings);
    if (result.depth) save_depth(path("--depth"), result.depth, batch, warnings);
    if (result.cloud) write_cloud(path("--cloud"), result.cloud, &batch);
    if (!path("--output").empty()) save_field(path("--output"), result.disparity, batch, warnings);
  };
}

void run(const DisparityArguments& arguments) {
  using Kind = OutputFile::Kind;
  const bool gives_depth = !arguments.depth.empty() || !arguments.cloud.empty();
  if (arguments.output.empty() && !gives_depth)
    fail<UsageError>("--output, --depth or --cloud is required");
  arguments.matcher.check();
  std::optional<StereoRig> rig = arguments.geometry.read(gives_depth);
  PairSource source(arguments.left, arguments.right, PairSource::Lone::side_by_side);
  const FrameOutputs outputs(source, arguments.geometry.calibration,
                             {{"--output", arguments.output, Kind::map},
                              {"--right-disparity", arguments.right_disparity, Kind::map},
                              {"--confidence", arguments.confidence, Kind::map},
                              {"--depth", arguments.depth, Kind::map},
                              {"--cloud", arguments.cloud, Kind::cloud},
                              {"--picture", arguments.picture, Kind::picture}});

  RunReport report{arguments.matcher.options.preset, arguments.matcher.options.cost};
  DisparityRun matcher(arguments, std::move(rig), !source.is_single_pair(), report);
  const auto compute = [&](const FramePair& pair) {
    const DisparityMaps result = matcher.compute(pair);
    return saver_for(outputs, pair.name, result, matcher.range());
  };
  run_frames(source, outputs, compute, report);
  matcher.print_report();
}

}  // namespace

void add_disparity(CLI::App& parent) {
  const auto arguments = std::make_shared<DisparityArguments>();
  CLI::App& command = *parent.add_subcommand(
      "disparity", "Compute disparity, depth and point clouds from stereo images");
  add_path(command, "LEFT", arguments->left, "The left image, or a folder or video of them")
      ->required();
  add_path(command, "RIGHT", arguments->right,
           "The right one; without it, LEFT has both side by side");
  add_path(command, "-o,--output", arguments->output,
           "The disparity: KITTI .png, .pfm or .npy. For many frames, each output is a folder, "
           "or has {} for the frame's name");
  arguments->matcher.add_to(command,
                            "The highest disparity, inclusive; by default a coarse match finds it");
  command.add_flag("--check", arguments->check, kCheckHelp);
  add_path(command, "--picture", arguments->picture,
           "A colour picture of the disparity, with a scale");
  add_path(command, "--confidence", arguments->confidence,
           "Confidence from 0 to 1: 16-bit .png, .pfm or .npy");
  add_path(command, "--right-disparity", arguments->right_disparity, "The right image's disparity");
  add_path(command, "--depth", arguments->depth,
           "Depth: .pfm or .npy in metres, or .png in millimetres");
  add_path(command, "--cloud", arguments->cloud, "A coloured point cloud in metres: .ply or .pcd");
  arguments->geometry.add_to(command);
  arguments->run.add_to(command);
  command.callback([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
