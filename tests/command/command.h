// Runs the costvol command as a user does.
#pragma once

#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "costvol/io.h"
#include "tests/stereo/scenes.h"
#include "tests/support/expect.h"
#include "tests/support/files.h"

namespace costvol::test {

struct Outcome {
  int status;
  std::string output;
  std::string errors;
};

class Command : public FolderTest {
 protected:
  Command() {
    write_png(folder / "left.png", pair.left);
    write_png(folder / "right.png", pair.right);
  }

  std::string shell_line(const std::string& arguments, const std::string& shell_setup) const {
    const std::filesystem::path path =
        std::filesystem::read_symlink("/proc/self/exe").parent_path() / program;
    return "cd '" + folder.string() + "' && " + shell_setup + " && exec '" + path.string() +
           "' >stdout 2>stderr " + arguments;
  }

  Outcome run(const std::string& arguments, const std::string& shell_setup = "true") const {
    const int status = std::system(shell_line(arguments, shell_setup).c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(folder / "stdout"),
            contents_of(folder / "stderr")};
  }

  // The one line of a run that must fail, and leave its output and the folder as they were.
  std::string refusal(const std::string& arguments, const std::string& shell_setup = "true") const {
    for (const char* name : {"old.pfm", "stdout", "stderr"}) write(name, "precious");
    const std::ptrdiff_t files = file_count();
    const Outcome outcome = run(arguments, shell_setup);
    EXPECT_THAT(outcome.status, testing::AnyOf(1, 2)) << arguments;
    EXPECT_EQ(outcome.output, "");
    EXPECT_EQ(std::ranges::count(outcome.errors, '\n'), 1) << outcome.errors;
    EXPECT_EQ(contents_of(folder / "old.pfm"), "precious");
    EXPECT_EQ(file_count(), files);
    return outcome.errors;
  }

  // As calib.txt. It puts the pair's box at 1 m, and its wall at 3 m.
  void write_calibration() const {
    write("calib.txt",
          "cam0=[100 0 120; 0 100 75; 0 0 1]\ncam1=[100 0 122; 0 100 75; 0 0 1]\n"
          "baseline=240\nwidth=240\nheight=150\n");
  }

  Grid<float> map_in(const char* name) const {
    return to_grid(Context::cpu(1), read_disparity(folder / name));
  }

  nlohmann::json report_of(const std::string& arguments) const {
    const Outcome outcome = run(arguments + " --json");
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return nlohmann::json::parse(outcome.output);
  }

  const Pair pair = box_pair(240, 150);
  std::string program = "costvol";
};

}  // namespace costvol::test
