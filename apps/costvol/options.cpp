#include "options.h"

#include <cmath>
#include <cstdlib>

#include "costvol/message.h"

namespace costvol::cli {

CLI::Validator whole_number(int low, int high) {
  // CLI11 would read 064 as octal.
  const auto drop_zeros = [](std::string& text) {
    const std::size_t first = text.starts_with('-') ? 1 : 0;
    while (text.size() > first + 1 && text[first] == '0') text.erase(first, 1);
    return std::string();
  };
  return (CLI::Validator(drop_zeros, "") & CLI::Range(low, high))
      .description(concat(low, "..", high));
}

// CLI11's own takes NaN and infinity.
CLI::Validator positive_number() {
  const auto check = [](const std::string& text) {
    const double number = std::strtod(text.c_str(), nullptr);
    return number > 1e-30 && number < 1e30 ? "" : text + " is not a positive, finite number";
  };
  return {check, "POSITIVE"};
}

// CLI11's own takes no fractions.
CLI::Validator byte_size() {
  const auto to_bytes = [](std::string& text) -> std::string {
    char* end = nullptr;
    double bytes = std::strtod(text.c_str(), &end);
    const std::string unit = CLI::ignore_case(end);
    for (const std::string prefix : {"", "k", "m", "g", "t"}) {
      const bool matches = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
      if (matches && bytes >= 1 && bytes < 1e18) {
        text = std::to_string(std::llround(bytes));
        return "";
      }
      bytes *= 1024;
    }
    return text + " is not a size such as 512MiB or 1.5GiB";
  };
  return {to_bytes, "SIZE"};
}

CLI::Option* add_size(CLI::App& command, const char* name, std::function<void(ImageSize)> take,
                      const char* help) {
  const auto take_pair = [take = std::move(take)](std::pair<int, int> size) {
    take({size.first, size.second});
  };
  return command.add_option_function<std::pair<int, int>>(name, take_pair, help)
      ->delimiter('x')
      ->transform(whole_number(1, kMaxImageSide).description(""))
      ->type_name("WxH");
}

}  // namespace costvol::cli
