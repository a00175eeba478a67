// Checks for numeric options. CLI11's own read 064 as octal, and give confusing reasons.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>

namespace costvol::cli {

/// Reads a decimal number from the start of `text`, and gives what follows it. `value` stays as it
/// is if there is none.
template <class Number>
std::string_view parse_number(std::string_view text, Number& value) {
  const char* const stop = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
  return text.substr(stop - text.data());
}

/// For `transform`.
inline CLI::Validator whole_number(int low, int high) {
  const auto normalise = [=](std::string& text) -> std::string {
    int value = low - 1;
    if (!parse_number(text, value).empty() || value < low || value > high) {
      return text + " is not a whole number from " + std::to_string(low) + " to " +
             std::to_string(high);
    }
    text = std::to_string(value);
    return "";
  };
  return {normalise, ""};
}

inline CLI::Validator positive_number() {
  const auto check = [](const std::string& text) -> std::string {
    double value = 0;
    const bool is_good = parse_number(text, value).empty() && value > 1e-30 && value < 1e30;
    return is_good ? "" : text + " is not a positive, finite number";
  };
  return {check, ""};
}

/// For `transform`: bytes, or a number with a unit such as M, MB or MiB, which all mean 2^20.
inline CLI::Validator byte_size() {
  const auto normalise = [](std::string& text) -> std::string {
    double bytes = 0;
    std::string unit(parse_number(text, bytes));
    for (char& letter : unit) {
      letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    }
    for (const std::string prefix : {"", "K", "M", "G", "T"}) {
      const bool matches = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
      if (matches && bytes >= 1 && bytes < 1e18) {
        text = std::to_string(std::llround(bytes));
        return "";
      }
      bytes *= 1024;
    }
    return text + " is not a size such as 512MiB or 1.5GiB";
  };
  return {normalise, ""};
}

}  // namespace costvol::cli
