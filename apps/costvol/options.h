// The kinds of option that the subcommands share, on top of CLI11.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <stdexcept>
#include <string>

#include "costvol/image_size.h"
#include "costvol/names.h"
#include "spelling.h"

namespace costvol::cli {

/// The command line is wrong, whatever the files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Each of these goes to an option's `transform`.
CLI::Validator whole_number(int low, int high);
CLI::Validator positive_number();
/// Bytes, or a number with a unit such as M, MB or MiB, which all mean 2^20.
CLI::Validator byte_size();

/// An option such as 640x480.
CLI::Option* add_size(CLI::App& command, const char* name, std::function<void(ImageSize)> take,
                      const char* help);

/// `value` is a string, or a vector of them.
template <class Value>
CLI::Option* add_path(CLI::App& command, const char* name, Value& value, const char* help) {
  const auto is_named = [](const std::string& path) {
    return path.empty() ? "the name is empty" : "";
  };
  return command.add_option(name, value, help)->type_name("FILE")->check(is_named);
}

/// `value` is an Enum or an optional one, and its first value is the default.
template <class Enum, class Value>
void add_choice(CLI::App& command, const char* name, Value& value, const char* help,
                std::optional<Enum> without = {}) {
  std::vector<std::string> words;
  for (const char* word : names_of(Enum{})) {
    if (choice_named<Enum>(word) != without) words.push_back(with_dashes(word));
  }
  const std::optional<Enum> usual = value;
  command
      .add_option_function<std::string>(
          name,
          [&value](const std::string& word) {
            const Enum choice = *choice_named<Enum>(word);
            value = choice;
          },
          help)
      ->transform(CLI::IsMember(words, with_dashes))
      ->type_name("NAME")
      ->default_str(usual ? word_for(*usual) : "");
}

}  // namespace costvol::cli
