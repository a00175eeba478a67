#include <cstring>
#include <iostream>

#include "commands.h"
#include "costvol/diagnosis.h"
#include "costvol/field.h"
#include "costvol/sequence.h"
#include "depth_options.h"
#include "device_arrays.h"
#include "disparity_maps.h"
#include "frames/run.h"
#include "ground_report.h"
#include "health_report.h"
#include "images.h"
#include "matcher_options.h"
#include "obstacle_options.h"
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
  YuvInput yuv;
  StereoArguments matcher;
  DepthArguments geometry;
  ObstacleArguments obstacles;
  FrameSelection selection;
  RunOptions run;

  bool gives_depth() const { return !depth.empty() || !cloud.empty() || obstacles.has_output(); }
};

double density_of(const Array& disparity) {
  const auto* const values = static_cast<const float*>(disparity.data());
  const std::int64_t count = element_count(disparity.shape());
  const auto known =
      std::count_if(values, values + count, [](float d) { return std::isfinite(d); });
  return static_cast<double>(known) / static_cast<double>(count);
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
class DisparityRun final : public FrameMatcher {
 public:
  DisparityRun(const DisparityArguments& arguments, bool has_many_frames, RunReport& report)
      : arguments_(arguments), has_many_frames_(has_many_frames), report_(report) {}

  const Context& context() const override { return context_; }

  // The time is that of the computing alone, with the images already on the device.
  FrameResult compute(const FramePair& given) override {
    const FramePair pair = in_colour(context_, given, arguments_.matcher.options.bayer);
    if (!matcher_ && !pipeline_) set_up(pair);
    arrays_.start_frame();
    const Array left = arrays_.upload(pair.first);
    const Array right = arrays_.upload(pair.second);
    DisparityMaps result = make_result(pair);
    const Array record = arrays_.make(DType::uint8, {sizeof(StereoHealth)});
    const DepthOutputs outputs = result.outputs(static_cast<StereoHealth*>(record.data()));
    pipeline_ ? pipeline_->reserve(left, right, outputs)
              : matcher_->reserve(left.shape()[0], left.shape()[1]);
    const double milliseconds = arguments_.run.median_milliseconds(context_, [&] {
      if (pipeline_) return pipeline_->run(left, right, outputs);
      matcher_->match(
          left, right,
          {outputs.disparity, outputs.confidence, outputs.right_disparity, outputs.health});
    });
    const StereoHealth health =
        *static_cast<const StereoHealth*>(moved_to(context_, record, Device::cpu()).data());
    accept(health);
    result.move_to_host(context_);

    report_.size = image_size(result.disparity);
    report_.memory_bytes = pipeline_ ? pipeline_->memory_bytes() : matcher_->memory_bytes();
    std::optional<PhotometricCheck> check;
    if (arguments_.check) {
      const auto turned = [&](const ConstView& view) {
        return pipeline_ ? pipeline_->rig().along_rows(view) : view;
      };
      check = check_photometry(context_, turned(pipeline_ ? result.left : pair.first),
                               turned(pipeline_ ? result.right : pair.second),
                               turned(result.disparity), options_.white_level);
    }
    const auto measure = [=, this, disparity = result.disparity,
                          ground = result.ground]() -> FrameResult::Tally {
      return [=, this, density = density_of(disparity)] {
        report_.add(milliseconds, check);
        density_.add(density);
        health_.add(health);
        if (ground) ground_.add(ground);
      };
    };
    return {result.savers(picture_range(), pipeline_ ? pipeline_->scan_layout() : ScanLayout{}),
            measure};
  }

  std::string describe_set_up(const FramePair& /*first_sound*/) const override {
    std::string text = concat("disparities ", range().min, " to ", range().max);
    if (!pipeline_) return text;
    const RectifiedRig& rig = pipeline_->rig();
    return concat(text, cameras_->fit.rectification.left_map ? "; raw" : "; rectified",
                  " images; focal length ", rig.fx, "; centre ", rig.cx, ", ", rig.cy,
                  "; baseline ", rig.baseline);
  }

  void print_report() const {
    health_.warn(first_look_, report_.warnings);
    ground_.warn(report_.warnings);
    if (report_.warnings.empty() && density_.value() < 0.01) {
      report_.warnings.emplace_back(
          "hardly any pixel has a value; check --white-level and the range");
    }
    arguments_.run.json ? print_json() : print_text();
  }

 private:
  DisparityRange range() const { return options_.range; }

  // A range that is found has room to spare, which would waste a picture's colours.
  DisparityRange picture_range() const {
    if (range_origin_ != RangeChoice::Origin::found) return range();
    return {range().min, std::max(first_look_.scene_range.max, range().min)};
  }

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
      DepthOptions depth = arguments_.geometry.options();
      depth.obstacles = arguments_.obstacles.options;
      pipeline_.emplace(context_, rectification, options_, depth);
    } catch (const InvalidArgument& error) {
      if (std::string_view(error.option()) != "force") throw;
      fail_naming("force", remark_on_exif(pair), error.cause());
    }
  }

  void accept(const StereoHealth& health) {
    if (health.fault() == nullptr || arguments_.matcher.range.force) {
      has_sound_frame_ = true;
      return;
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

  DisparityMaps make_result(const FramePair& pair) {
    const ImageSize size = pipeline_ ? *pipeline_->rig().size : image_size(pair.first);
    const auto map_if = [&](bool is_wanted) {
      return is_wanted ? arrays_.make(DType::float32, {size.height, size.width}) : Array();
    };
    const auto rectified = [&](const Array& image) {
      if (!pipeline_ || !arguments_.check) return Array();
      return arrays_.make(image.dtype(), {size.height, size.width, image.shape()[2]});
    };
    const ObstacleArguments& obstacles = arguments_.obstacles;
    const auto floats = [&](const Dims& shape) { return arrays_.make(DType::float32, shape); };
    return {map_if(!arguments_.depth.empty()),
            arguments_.cloud.empty() ? Array() : floats(pipeline_->cloud_shape()),
            map_if(true),
            map_if(!arguments_.confidence.empty()),
            map_if(!arguments_.right_disparity.empty()),
            rectified(pair.first),
            rectified(pair.second),
            obstacles.voxels.empty() ? Array() : floats(pipeline_->voxels_shape()),
            obstacles.needs_ground() ? floats({4}) : Array(),
            map_if(!obstacles.height.empty()),
            obstacles.scan.empty() ? Array() : floats({pipeline_->scan_layout().bearings})};
  }

  void print_json() const {
    Json keys = {{"min_disparity", range().min},
                 {"max_disparity", range().max},
                 {"range_estimated", range_origin_ != RangeChoice::Origin::given},
                 {"density", density_.value()}};
    keys.update(health_.keys());
    keys.update(ground_.keys());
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
              << health_.remark_on_drift() << ground_.remark();
    report_.print_text(context_, concat(std::fixed, std::setprecision(1), 100 * density_.value(),
                                        " % of the pixels have a value"));
  }

  const DisparityArguments& arguments_;
  bool has_many_frames_;
  RunReport& report_;
  Context context_ = arguments_.run.make_context();
  DeviceArrays arrays_{context_};
  StereoOptions options_ = without_bayer(arguments_.matcher.options);
  RangeChoice::Origin range_origin_ = RangeChoice::Origin::given;
  std::optional<FittedCameras> cameras_;
  Mean density_;
  PairDiagnosis first_look_{};
  HealthReport health_;
  GroundReport ground_;
  bool has_sound_frame_ = false;
  std::optional<StereoMatcher> matcher_;
  std::optional<DepthPipeline> pipeline_;
};

void run(const DisparityArguments& arguments, const CLI::App& command) {
  using Kind = OutputFile::Kind;
  if (arguments.output.empty() && !arguments.gives_depth())
    fail<UsageError>("--output, --depth, --cloud, --voxels, --height or --scan is required");
  arguments.matcher.check();
  arguments.geometry.check(arguments.gives_depth());
  arguments.obstacles.check(command);
  PairSource source(arguments.left, arguments.right, arguments.lone, arguments.yuv);
  const FrameOutputs outputs(source, arguments.geometry.calibration,
                             {{"--output", arguments.output, Kind::map},
                              {"--right-disparity", arguments.right_disparity, Kind::map},
                              {"--confidence", arguments.confidence, Kind::map},
                              {"--depth", arguments.depth, Kind::map},
                              {"--cloud", arguments.cloud, Kind::cloud},
                              {"--voxels", arguments.obstacles.voxels, Kind::cloud},
                              {"--height", arguments.obstacles.height, Kind::height},
                              {"--scan", arguments.obstacles.scan, Kind::scan},
                              {"--picture", arguments.picture, Kind::picture}});

  RunReport report{arguments.matcher.options.preset, arguments.matcher.options.cost};
  DisparityRun matcher(arguments, !source.is_single_pair(), report);
  run_frames(source, outputs, arguments.selection, command, matcher, report);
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
  add_lone_options(command, arguments->lone);
  command.add_flag("--force", arguments->matcher.range.force,
                   "Match images that look blank, equal, swapped, unrelated or unrectified");
  add_path(command, "-o,--output", arguments->output,
           "The disparity: KITTI .png, .pfm or .npy. For many frames, each output is a folder, "
           "or has {} for the frame's name");
  arguments->matcher.add_to(command,
                            "The highest disparity, inclusive; by default a coarse match finds it");
  add_yuv_options(command, arguments->yuv);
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
  arguments->obstacles.add_to(command);
  arguments->selection.add_to(command);
  arguments->run.add_to(command);
  command.callback([arguments, &command] { run(*arguments, command); });
}

}  // namespace costvol::cli
