// Declaring and reading a command line. CLI11 does the parsing, behind this small interface, as
// each file that includes it takes a quarter of a minute to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "core/names.h"

namespace CLI {
class App;
}

namespace costvol::cli {

/// The command line is wrong, whatever the files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The command spells the library's names with dashes, and takes both.
std::string with_dashes(std::string name);

template <class Enum>
std::string name_of(Enum value) {
  return with_dashes(names_of(value)[static_cast<int>(value)]);
}

/// One subcommand. Each variable must live until the command has run; its first value is the
/// default. A name without a dash is a positional argument.
class Command {
 public:
  /// Takes an option's text, and gives what is wrong with it, or else nothing.
  using Reader = std::function<std::string(const std::string& text)>;
  enum class Need { optional, required };

  explicit Command(CLI::App& app) : app_(app) {}

  void flag(const char* name, bool& value, const char* help);
  void path(const char* name, std::string& value, const char* help, Need need = Need::optional,
            const char* type = "FILE");
  /// It may be given up to `most` times.
  void paths(const char* name, std::vector<std::string>& values, int most, const char* help);
  void whole_number(const char* name, int& value, int low, int high, const char* help);
  void whole_number(const char* name, std::optional<int>& value, int low, int high,
                    const char* help);
  void positive_number(const char* name, double& value, const char* help);
  void positive_number(const char* name, std::optional<float>& value, const char* help);
  /// Bytes, or a number with a unit such as M, MB or MiB, which all mean 2^20.
  void byte_size(const char* name, std::int64_t& value, const char* help);

  /// `value` is an Enum, or an optional one.
  template <class Enum, class Value>
  void choice(const char* name, Value& value, const char* help, std::optional<Enum> without = {}) {
    std::vector<std::string> words;
    std::string usual;
    for (std::size_t index = 0; index < names_of(Enum{}).size(); ++index) {
      const auto each = static_cast<Enum>(index);
      words.push_back(each == without ? "" : name_of(each));
      if (each == value) usual = words.back();
    }
    one_of(name, words, usual, help,
           [&value](std::size_t index) { value = static_cast<Enum>(index); });
  }

  /// Any other option. `usual` is the default, for the help.
  void option(const char* name, const std::string& type, const std::string& usual, const char* help,
              Reader read, Need need = Need::optional);

  Command subcommand(const char* name, const char* help);
  void on_run(std::function<void()> work);

 private:
  /// Empty words are not on offer.
  void one_of(const char* name, const std::vector<std::string>& words, const std::string& usual,
              const char* help, const std::function<void(std::size_t)>& choose);

  CLI::App& app_;
};

/// Runs the subcommand that is asked for, or prints the help or the version. `declare` adds them.
void run_command_line(int argc, char** argv, const char* description,
                      const std::function<void(Command&)>& declare);

/// True if all of `text` is a decimal number.
bool parse_number(std::string_view text, int& value);
bool parse_number(std::string_view text, double& value);

}  // namespace costvol::cli
