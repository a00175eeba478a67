#include "command_line.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>

#include "core/message.h"
#include "costvol/system.h"

namespace costvol::cli {
namespace {

// CLI11's own numbers read 064 as octal, and give confusing reasons. This gives what follows the
// number, or nothing if there is none.
template <class Number>
std::optional<std::string_view> after_number(std::string_view text, Number& value) {
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) return std::nullopt;
  return text.substr(stop - text.data());
}

template <class Value>
Command::Reader whole_number_reader(Value& value, int low, int high) {
  return [=, &value](const std::string& text) -> std::string {
    int number = 0;
    if (!parse_number(text, number) || number < low || number > high) {
      return concat(text, " is not a whole number from ", low, " to ", high);
    }
    value = number;
    return "";
  };
}

template <class Number, class Value>
Command::Reader positive_number_reader(Value& value) {
  return [&value](const std::string& text) -> std::string {
    double number = 0;
    if (!parse_number(text, number) || !(number > 1e-30 && number < 1e30)) {
      return text + " is not a positive, finite number";
    }
    value = static_cast<Number>(number);
    return "";
  };
}

std::string read_byte_size(const std::string& text, std::int64_t& value) {
  double bytes = 0;
  std::string unit(after_number(text, bytes).value_or("?"));
  for (char& letter : unit) {
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  }
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    const bool matches = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
    if (matches && bytes >= 1 && bytes < 1e18) {
      value = std::llround(bytes);
      return "";
    }
    bytes *= 1024;
  }
  return text + " is not a size such as 512MiB or 1.5GiB";
}

std::string check_path(const std::string& text) { return text.empty() ? "the name is empty" : ""; }

// The app, or the subcommand of it, at which the command line stopped.
const CLI::App& innermost(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : innermost(*app.get_subcommands().front());
}

}  // namespace

bool parse_number(std::string_view text, int& value) { return after_number(text, value) == ""; }
bool parse_number(std::string_view text, double& value) { return after_number(text, value) == ""; }

void Command::option(const char* name, const std::string& type, const std::string& usual,
                     const char* help, Reader read, Need need) {
  CLI::Option* const option = app_.add_option(name, CLI::callback_t(), help);
  option->check(std::move(read))
      ->type_name(type)
      ->default_str(usual)
      ->required(need == Need::required);
}

void Command::flag(const char* name, bool& value, const char* help) {
  app_.add_flag(name, value, help);
}

void Command::path(const char* name, std::string& value, const char* help, Need need,
                   const char* type) {
  const auto read = [&value](const std::string& text) { return check_path(value = text); };
  option(name, type, "", help, read, need);
}

void Command::paths(const char* name, std::vector<std::string>& values, int most,
                    const char* help) {
  const auto read = [&values, most](const std::string& text) {
    values.push_back(text);
    return std::ssize(values) > most ? concat("it may be given ", most, " times at most")
                                     : check_path(text);
  };
  option(name, "FILE", "", help, read);
  app_.get_options().back()->take_all();
}

void Command::whole_number(const char* name, int& value, int low, int high, const char* help) {
  option(name, "N", std::to_string(value), help, whole_number_reader(value, low, high));
}

void Command::whole_number(const char* name, std::optional<int>& value, int low, int high,
                           const char* help) {
  option(name, "N", "", help, whole_number_reader(value, low, high));
}

void Command::positive_number(const char* name, double& value, const char* help) {
  option(name, "X", concat(value), help, positive_number_reader<double>(value));
}

void Command::positive_number(const char* name, std::optional<float>& value, const char* help) {
  option(name, "X", "", help, positive_number_reader<float>(value));
}

void Command::byte_size(const char* name, std::int64_t& value, const char* help) {
  option(name, "SIZE", "", help,
         [&value](const std::string& text) { return read_byte_size(text, value); });
}

std::string with_dashes(std::string name) {
  std::ranges::replace(name, '_', '-');
  return name;
}

void Command::one_of(const char* name, const std::vector<std::string>& words,
                     const std::string& usual, const char* help,
                     const std::function<void(std::size_t)>& choose) {
  std::string list;
  for (const std::string& word : words) list += (list.empty() || word.empty() ? "" : "|") + word;
  const auto read = [=](const std::string& text) -> std::string {
    const auto found = std::ranges::find(words, with_dashes(text));
    if (text.empty() || found == words.end()) return text + " is not one of " + list;
    choose(found - words.begin());
    return "";
  };
  option(name, list, usual, help, read);
}

Command Command::subcommand(const char* name, const char* help) {
  app_.require_subcommand(0, 1);
  return Command(*app_.add_subcommand(name, help));
}

void Command::on_run(std::function<void()> work) { app_.callback(std::move(work)); }

void run_command_line(int argc, char** argv, const char* description,
                      const std::function<void(Command&)>& declare) {
  CLI::App app(description, "costvol");
  app.set_version_flag("--version", "costvol " + version());
  Command top(app);
  declare(top);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  std::string choices;
  for (const CLI::App* each : innermost(app).get_subcommands({})) {
    choices += (choices.empty() ? "" : ", ") + each->get_name();
  }
  if (!choices.empty()) throw UsageError("a command is needed: " + choices);
}

}  // namespace costvol::cli
