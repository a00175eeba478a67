#include <csignal>
#include <iostream>
#include <new>

#include "commands.h"
#include "console.h"
#include "costvol/system.h"

namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

int run(int argc, char** argv) {
  CLI::App app("Disparity from stereo images, on the CPU or a CUDA GPU.", "costvol");
  app.set_version_flag("--version", "costvol " + costvol::version());
  app.require_subcommand(0, 1);
  for (const auto add :
       {costvol::cli::add_disparity, costvol::cli::add_ssim, costvol::cli::add_info})
    add(app);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command");
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    costvol::cli::print_error(std::string(error.what()) + " (see --help)");
    return kBadUsage;
  }
  if (std::cout.flush()) return 0;
  costvol::cli::print_error("cannot write to standard output");
  return kFailure;
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails like a full disk, and cleans up.
  try {
    return run(argc, argv);
  } catch (const std::bad_alloc&) {
    costvol::cli::print_error("out of memory");
  } catch (const std::exception& error) {
    costvol::cli::print_error(error.what());
  }
  return kFailure;
}
