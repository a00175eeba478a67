#include "costvol/ssim.h"

#include <cmath>
#include <iostream>

#include "commands.h"
#include "console.h"
#include "costvol/message.h"
#include "costvol/photometric_check.h"
#include "images.h"
#include "json.h"
#include "run_options.h"
#include "saving.h"

namespace costvol::cli {
namespace {

struct SsimArguments {
  std::string a;
  std::string b;
  std::string map;
  std::optional<float> white_level;
  SsimOptions ssim{SsimResult::mean, SsimBorder::valid};
  RunOptions run;
};

void check_images(const SsimArguments& arguments, const SsimOptions& options, const Array& a,
                  const Array& b) {
  const auto describe = [](const Array& image) {
    return concat(image.shape()[1], "x", image.shape()[0],
                  colour_count(image) == 1 ? " grey" : " colour");
  };
  if (describe(a) != describe(b)) {
    fail(arguments.a, " is ", describe(a), " and ", arguments.b, " is ", describe(b),
         "; the images must be alike");
  }
  if (options.border == SsimBorder::valid && std::min(a.shape()[0], a.shape()[1]) < options.size) {
    fail(arguments.a, " is ", describe(a), ", which is smaller than the window; use --size below ",
         options.size, " or another --border");
  }
}

// The mean over the channels.
Array compute_map(const Context& context, const Array& a, const Array& b, SsimOptions options) {
  options.result = SsimResult::map;
  const Dims shape = ssim_shape(a.shape(), options);
  const Array on_device(DType::float64, shape, context.device());
  ssim(context, a, b, on_device, options);
  const Array channels = copy_to(context, on_device, Device::cpu());
  Array map(DType::float32, {shape[2], shape[3]});
  for (std::int64_t y = 0; y < shape[2]; ++y) {
    for (std::int64_t x = 0; x < shape[3]; ++x) {
      double sum = 0;
      for (int c = 0; c < shape[1]; ++c) sum += channels.at<double>(0, c, y, x);
      map.at<float>(y, x) = static_cast<float>(sum / static_cast<double>(shape[1]));
    }
  }
  return map;
}

void save_map(const std::string& path, const Array& map, FileBatch& batch) {
  if (extension_of(path) != ".png") {
    static_cast<void>(write_disparity(path, map, &batch));  // The float formats hold any value.
    return;
  }
  auto* const values = static_cast<float*>(map.data());
  std::for_each_n(values, element_count(map.shape()),
                  [](float& value) { value = std::max(value, 0.0F); });
  write_confidence(path, map, &batch);
}

void run(const SsimArguments& arguments) {
  const SsimOptions& options = arguments.ssim;
  if (options.size % 2 == 0) fail<UsageError>("--size: ", options.size, " is not odd");
  if (options.window == SsimWindow::box && options.sigma != SsimOptions().sigma) {
    fail<UsageError>("--sigma: a box window has none");
  }
  check_outputs({arguments.a, arguments.b}, {{"--map", arguments.map, OutputFile::Kind::map}});
  const Array a = load_image(arguments.a);
  const Array b = load_image(arguments.b);
  check_images(arguments, options, a, b);

  const Context context = arguments.run.make_context();
  const std::array whites = {arguments.white_level.value_or(full_white(a.dtype())),
                             arguments.white_level.value_or(full_white(b.dtype()))};
  const Array first = moved_to(context, to_features(a, whites[0]), context.device());
  const Array second = moved_to(context, to_features(b, whites[1]), context.device());
  const Array mean(DType::float64, {1}, context.device());
  const double milliseconds = arguments.run.median_milliseconds(
      context, [&] { ssim(context, first, second, mean, options); });
  const double similarity = moved_to(context, mean, Device::cpu()).at<double>(0);
  if (std::isnan(similarity))
    fail(arguments.a, " or ", arguments.b, " has pixels that are not finite");
  if (!arguments.map.empty()) {
    const Array map = compute_map(context, first, second, options);
    write_together([&](FileBatch& batch) { save_map(arguments.map, map, batch); });
  }

  if (const std::array likely = white_levels(context, a, b, arguments.white_level);
      likely != whites) {
    const int side = likely[0] != whites[0] ? 0 : 1;
    print_warning(concat("white was taken as ", whites[side], ", but the values suggest ",
                         likely[side], "; --white-level sets it"));
  }
  if (arguments.run.json) {
    print_json({{"ssim", similarity},
                {"width", a.shape()[1]},
                {"height", a.shape()[0]},
                {"channels", colour_count(a)},
                {"white_level", whites[0]},
                {"device", to_string(context.device())},
                {"compute_ms", milliseconds}});
    return;
  }
  std::cout << "SSIM " << std::fixed << std::setprecision(6) << similarity << '\n';
  if (!arguments.map.empty()) std::cout << "Wrote " << arguments.map << '\n';
}

}  // namespace

void add_ssim(CLI::App& parent) {
  const auto arguments = std::make_shared<SsimArguments>();
  SsimOptions& options = arguments->ssim;
  CLI::App& command = *parent.add_subcommand("ssim", "Compare two images by structural similarity");
  add_path(command, "A", arguments->a, "One image")->required();
  add_path(command, "B", arguments->b, "The other")->required();
  add_path(command, "--map", arguments->map, "The SSIM of each pixel: 16-bit .png, .pfm or .npy");
  add_choice<SsimWindow>(command, "--window", options.window, "The window's weights");
  command.add_option("--size", options.size, "The window's odd side")
      ->transform(whole_number(1, SsimOptions::kMaxSize))
      ->capture_default_str();
  command.add_option("--sigma", options.sigma, "The Gaussian's standard deviation")
      ->transform(positive_number())
      ->capture_default_str();
  add_choice<SsimBorder>(command, "--border", options.border,
                         "What the window sees beyond the image");
  command
      .add_option("--white-level", arguments->white_level,
                  "The value of white; by default 255, 65535, or 1 for floats")
      ->transform(positive_number());
  arguments->run.add_to(command);
  command.callback([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
