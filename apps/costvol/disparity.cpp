#include <cstring>
#include <iostream>

#include "commands.h"
#include "costvol/diagnosis.h"
#include "costvol/field.h"
#include "costvol/sequence.h"
#include "depth_options.h"
#include "frames/run.h"
#include "health_report.h"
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
  LoneInput lone;
  StereoArguments matcher;
  DepthArguments geometry;
  RunOptions run;

  bool gives_depth() const { return !depth.empty() || !cloud.empty(); }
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

bool are_equal(const Array& a, const Array& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() &&
         std::memcmp(a.data(), b.data(), element_count(a.shape()) * size_of(a.dtype())) == 0;
}

const char* remark_on(RangeChoice::Origin origin) {
  switch (origin) {
    case RangeChoice::Origin::given:
      break;
    case RangeChoice::Origin::found:
      return ", found by a coarse match";
    case RangeChoice::Origin::first_frame:
      return ", from the first frame and a margin";
    case RangeChoice::Origin::guess:
      return ", a guess: set --max-disparity";
  }
  return "";
}

// A viewer shows such a file upright, so its user cannot see what is wrong.
std::string remark_on_exif(const FramePair& pair) {
  for (const std::string& file : pair.origins) {
    std::error_code unreadable;
    const int degrees =
        std::filesystem::is_regular_file(file, unreadable) ? exif_rotation(file) : 0;
    if (degrees != 0)
      return concat(file, " has an EXIF rotation of ", degrees,
                    " degrees, which costvol ignores, so save it upright; as stored, ");
  }
  return "";
}

// Sets itself up from the first sound pair, and then serves all.
class DisparityRun {
 public:
  DisparityRun(const DisparityArguments& arguments, bool has_many_frames, RunReport& report)
      : arguments_(arguments), has_many_frames_(has_many_frames), report_(report) {}

  // The time is that of the computing alone, with the images already on the device.
  DisparityMaps compute(const FramePair& given) {
    const FramePair pair = in_colour(context_, given, arguments_.matcher.options.bayer);
    if (!matcher_ && !pipeline_) set_up(pair);
    const Array left = moved_to(context_, pair.first, context_.device());
    const Array right = moved_to(context_, pair.second, context_.device());
    DisparityMaps result = make_result(pair);
    const Array record(DType::uint8, {sizeof(StereoHealth)}, context_.device());
    const DepthOutputs outputs{result.depth,           result.cloud,
                               result.disparity,       result.confidence,
                               result.right_disparity, result.left,
                               result.right,           static_cast<StereoHealth*>(record.data())};
    pipeline_ ? pipeline_->reserve(left, right, outputs)
              : matcher_->reserve(left.shape()[0], left.shape()[1]);
    report_.compute_ms.add(arguments_.run.median_milliseconds(context_, [&] {
      if (pipeline_) return pipeline_->run(left, right, outputs);
      matcher_->match(
          left, right,
          {outputs.disparity, outputs.confidence, outputs.right_disparity, outputs.health});
    }));
    accept(*static_cast<const StereoHealth*>(moved_to(context_, record, Device::cpu()).data()));
    for (Array* array : {&result.depth, &result.cloud, &result.disparity, &result.confidence,
                         &result.right_disparity, &result.left, &result.right}) {
      *array = moved_to(context_, *array, Device::cpu());
    }

    report_.size = image_size(result.disparity);
    report_.memory_bytes = pipeline_ ? pipeline_->memory_bytes() : matcher_->memory_bytes();
    density_.add(density_of(result.disparity));
    if (arguments_.check) {
      const auto turned = [&](const ConstView& view) {
        return pipeline_ ? pipeline_->rig().along_rows(view) : view;
      };
      report_.add(check_photometry(context_, turned(pipeline_ ? result.left : pair.first),
                                   turned(pipeline_ ? result.right : pair.second),
                                   turned(result.disparity), options_.white_level));
    }
    return result;
  }

  DisparityRange range() const { return options_.range; }

  /// A range that is found has room to spare, which would waste a picture's colours.
  DisparityRange picture_range() const {
    if (range_origin_ != RangeChoice::Origin::found) return range();
    return {range().min, std::max(first_look_.scene_range.max, range().min)};
  }

  void print_report() const {
    health_.warn(first_look_, report_.warnings);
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
    try {
      if (arguments_.geometry.calibration.empty()) {
        adopt(choose_range(context_, pair.first, pair.second, request));
        matcher_.emplace(context_, options_);
        return;
      }
      // Fitting would take them for rectified images, and end the run.
      if (has_many_frames_ && !request.force && are_equal(pair.first, pair.second))
        fail_naming("force", "the two images are the same");
      cameras_ =
          arguments_.geometry.fit_to(context_, pair.first, pair.second, arguments_.gives_depth());
      const Rectification& rectification = cameras_->fit.rectification;
      adopt(choose_range(context_, rectification, pair.first, pair.second, request));
      pipeline_.emplace(context_, rectification, options_, arguments_.geometry.options());
    } catch (const InvalidArgument& error) {
      if (std::string_view(error.option()) != "force") throw;
      fail_naming("force", remark_on_exif(pair), error.cause());
    }
  }

  void accept(const StereoHealth& health) {
    if (health.fault() == nullptr || arguments_.matcher.range.force) {
      has_sound_frame_ = true;
      return health_.add(health);
    }
    if (!has_sound_frame_) {
      matcher_.reset();
      pipeline_.reset();
      report_.warnings.clear();
    }
    fail_naming("force", health.fault());
  }

  void adopt(const RangeChoice& choice) {
    for (const PairProblem& problem : choice.diagnosis.problems)
      report_.warnings.push_back(problem.message);
    options_.range = choice.range;
    options_.reach = arguments_.matcher.options.reach.value_or(choice.reach);
    range_origin_ = choice.origin;
    first_look_ = choice.diagnosis;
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
    keys.update(health_.keys());
    if (pipeline_) {
      const RectifiedRig& rig = pipeline_->rig();
      keys.update({{"baseline", cameras_->is_in_metres ? rig.baseline : NAN},
                   {"fx", rig.fx},
                   {"fy", rig.fy},
                   {"cx", rig.cx},
                   {"cy", rig.cy},
                   {"doffs", rig.doffs},
                   {"mounting", name_of(rig.mounting)},
                   {"remapped", static_cast<bool>(cameras_->fit.rectification.left_map)},
                   {"rectification", cameras_->fit.remark}});
    }
    report_.print_json(context_, keys);
  }

  void print_text() const {
    if (pipeline_) {
      const RectifiedRig& rig = pipeline_->rig();
      std::cout << "Baseline "
                << (cameras_->is_in_metres ? concat(rig.baseline, " m") : "in an unknown unit")
                << ", focal length " << rig.fx << " px; " << cameras_->fit.remark << '\n';
    }
    std::cout << "Disparity range " << range().min << " to " << range().max
              << remark_on(range_origin_) << '\n'
              << health_.remark_on_drift();
    report_.print_text(context_, concat(std::fixed, std::setprecision(1), 100 * density_.value(),
                                        " % of the pixels have a value"));
  }

  const DisparityArguments& arguments_;
  bool has_many_frames_;
  RunReport& report_;
  Context context_ = arguments_.run.make_context();
  StereoOptions options_ = without_bayer(arguments_.matcher.options);
  RangeChoice::Origin range_origin_ = RangeChoice::Origin::given;
  std::optional<FittedCameras> cameras_;
  Mean density_;
  PairDiagnosis first_look_{};
  HealthReport health_;
  bool has_sound_frame_ = false;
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
  if (arguments.output.empty() && !arguments.gives_depth())
    fail<UsageError>("--output, --depth or --cloud is required");
  arguments.matcher.check();
  arguments.geometry.check(arguments.gives_depth());
  PairSource source(arguments.left, arguments.right, arguments.lone);
  const FrameOutputs outputs(source, arguments.geometry.calibration,
                             {{"--output", arguments.output, Kind::map},
                              {"--right-disparity", arguments.right_disparity, Kind::map},
                              {"--confidence", arguments.confidence, Kind::map},
                              {"--depth", arguments.depth, Kind::map},
                              {"--cloud", arguments.cloud, Kind::cloud},
                              {"--picture", arguments.picture, Kind::picture}});

  RunReport report{arguments.matcher.options.preset, arguments.matcher.options.cost};
  DisparityRun matcher(arguments, !source.is_single_pair(), report);
  const auto compute = [&](const FramePair& pair) {
    const DisparityMaps result = matcher.compute(pair);
    return saver_for(outputs, pair.name, result, matcher.picture_range());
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
  add_path(command, "RIGHT", arguments->right, "The right one, unless LEFT has both views");
  LoneInput& lone = arguments->lone;
  CLI::Option* const side_by_side =
      command.add_flag("--side-by-side", lone.is_side_by_side, "LEFT has both views, side by side");
  command.add_flag("--top-bottom", lone.is_top_bottom, "LEFT has both views, one above the other")
      ->excludes(side_by_side);
  command.add_flag("--right-first", lone.is_right_first, "The right view comes first in it");
  command.add_flag("--force", arguments->matcher.range.force,
                   "Match images that look blank, equal, swapped, unrelated or unrectified");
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
