#include "costvol/ssim.h"

#include <cmath>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "core/message.h"
#include "files.h"
#include "io/file.h"
#include "planes.h"
#include "run_options.h"
#include "validators.h"

namespace costvol::cli {
namespace {

const std::map<std::string, SsimWindow> kWindows = {{"gaussian", SsimWindow::gaussian},
                                                    {"box", SsimWindow::box}};
const std::map<std::string, SsimBorder> kBorders = {
    {"valid", SsimBorder::valid}, {"reflect", SsimBorder::reflect}, {"zero", SsimBorder::zero}};

struct Arguments {
  std::string a;
  std::string b;
  std::string map;
  std::string window = "gaussian";
  std::string border = "valid";
  std::optional<float> white_level;
  SsimOptions ssim;
  RunOptions run;
};

void check_images(const Arguments& arguments, const SsimOptions& options, const Array& a,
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
Array compute_map(const Context& context, const PlanePair& images, SsimOptions options) {
  options.result = SsimResult::map;
  const Dims shape = ssim_shape(images.first.shape(), options);
  const Array on_device(DType::float64, shape, context.device());
  ssim(context, images.first, images.second, on_device, options);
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

void save_map(const std::string& path, const Array& map) {
  if (io::extension_of(path) != ".png") {
    static_cast<void>(write_disparity(path, map));  // The float formats hold any value.
    return;
  }
  auto* const values = static_cast<float*>(map.data());
  std::for_each_n(values, element_count(map.shape()),
                  [](float& value) { value = std::max(value, 0.0F); });
  write_confidence(path, map);
}

void run(const Arguments& arguments) {
  SsimOptions options = arguments.ssim;
  options.result = SsimResult::mean;
  options.window = kWindows.at(arguments.window);
  options.border = kBorders.at(arguments.border);
  check_outputs({arguments.a, arguments.b}, {{"--map", arguments.map, OutputFile::Kind::map}});
  const Array a = load_image(arguments.a);
  const Array b = load_image(arguments.b);
  check_images(arguments, options, a, b);

  const Context context = arguments.run.make_context();
  const PlanePair images(context, a, b, arguments.white_level);
  const Array mean(DType::float64, {1}, context.device());
  const double milliseconds = arguments.run.median_milliseconds(
      context, [&] { ssim(context, images.first, images.second, mean, options); });
  const double similarity = value_of(context, mean);
  if (std::isnan(similarity))
    fail(arguments.a, " or ", arguments.b, " has pixels that are not finite");
  if (!arguments.map.empty()) save_map(arguments.map, compute_map(context, images, options));

  if (arguments.run.json) {
    const nlohmann::ordered_json json = {{"ssim", similarity},
                                         {"width", a.shape()[1]},
                                         {"height", a.shape()[0]},
                                         {"channels", colour_count(a)},
                                         {"white_level", images.white_level},
                                         {"device", to_string(context.device())},
                                         {"compute_ms", milliseconds}};
    std::cout << json.dump(2) << '\n';
    return;
  }
  std::cout << "SSIM " << std::fixed << std::setprecision(6) << similarity << '\n';
  if (!arguments.map.empty()) std::cout << "Wrote " << arguments.map << '\n';
}

}  // namespace

void add_ssim(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("ssim", "Compare two images by structural similarity");
  add_file_option(command, "A", arguments->a, "One image")->required();
  add_file_option(command, "B", arguments->b, "The other")->required();
  add_file_option(command, "--map", arguments->map,
                  "The SSIM of each pixel: 16-bit .png, .pfm or .npy");
  command.add_option("--window", arguments->window, "The window's weights")
      ->check(CLI::IsMember(kWindows))
      ->capture_default_str();
  command.add_option("--size", arguments->ssim.size, "The window's side")
      ->transform(whole_number(1, SsimOptions::kMaxSize))
      ->check([](const std::string& size) {
        return std::stoi(size) % 2 == 0 ? size + " is not odd" : "";
      })
      ->capture_default_str();
  command.add_option("--sigma", arguments->ssim.sigma, "The Gaussian's standard deviation")
      ->check(positive_number())
      ->capture_default_str();
  command.add_option("--border", arguments->border, "What the window sees beyond the image")
      ->check(CLI::IsMember(kBorders))
      ->capture_default_str();
  command
      .add_option("--white-level", arguments->white_level,
                  "The value of white; by default it follows from the images")
      ->check(positive_number());
  arguments->run.add_to(command);
  command.callback([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
