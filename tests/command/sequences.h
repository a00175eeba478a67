// Folders and videos of small frames, for the command.
#pragma once

#include "core/message.h"
#include "tests/command/command.h"
#include "tests/support/fields.h"

namespace costvol::test {

class Sequences : public Command {
 protected:
  // Frame i shows the texture from column 3 i on, and the right view from 5 + i further.
  static Array frame(int i, bool is_right) {
    return shifted_pair(96, 48, 3 * i + (is_right ? 5 + i : 0)).right;
  }

  void put_folders(int count) const {
    for (int i = 0; i < count; ++i) {
      put(folder / "l" / concat("f", 8 + i, ".png"), frame(i, false));
      put(folder / "r" / concat("f", 8 + i, ".png"), frame(i, true));
    }
  }

  static bool has_video_module() {
    return std::filesystem::exists(
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("costvol-video.so"));
  }

  // Uncompressed, and with no colour.
  void put_video(const char* name, int count, const std::vector<bool>& sides) const {
    const auto width = 96 * std::ssize(sides);
    std::string bytes = concat("YUV4MPEG2 W", width, " H48 F10:1 Ip A1:1 Cmono\n");
    for (int i = 0; i < count; ++i) {
      bytes += "FRAME\n";
      const Array images[] = {frame(i, false), frame(i, true)};
      for (int y = 0; y < 48; ++y) {
        for (const bool is_right : sides) bytes.append(&images[is_right ? 1 : 0].at<char>(y), 96);
      }
    }
    write(name, bytes);
  }
};

}  // namespace costvol::test
