#include "io/calibration/syntax.h"

#include <tinyxml2.h>

#include "core/message.h"
#include "io/calibration/text.h"

namespace costvol::calibration {
namespace {

// Without comments and empty lines.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::string_view line : split(text, "\r\n")) {
    line = trimmed(line.substr(0, std::min(line.find('#'), line.find("//"))));
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

// The name in a line such as `[STEREO]`.
std::optional<std::string_view> section_in(std::string_view line) {
  constexpr std::size_t kLongest = 200;
  if (!line.starts_with('[') || !line.ends_with(']') || line.size() > kLongest) return std::nullopt;
  return trimmed(line.substr(1, line.size() - 2));
}

// Each line that has the separator, under its section's name if there is one.
Entries parse_lines(const std::vector<std::string_view>& lines, char separator) {
  Entries entries;
  std::string section;
  for (const std::string_view line : lines) {
    const std::size_t middle = line.find(separator);
    if (const auto name = section_in(line)) {
      section = concat(*name, ".");
    } else if (middle != kNowhere) {
      entries.add(section + std::string(trimmed(line.substr(0, middle))), line.substr(middle + 1));
    }
  }
  return entries;
}

// YAML has keys like these too, but never a bare row of numbers after them.
bool is_kitti_line(std::string_view line) {
  const std::size_t middle = line.find(':');
  if (middle == kNowhere) return false;
  const std::string key = folded(trimmed(line.substr(0, middle)));
  const bool has_its_key = key.starts_with("prect") || key.starts_with("k0") ||
                           key.starts_with("s0") ||
                           (key.size() == 2 && key[0] == 'p' && key[1] >= '0' && key[1] <= '3');
  const std::vector<std::string_view> words = split(line.substr(middle + 1), " \t,;");
  return has_its_key && words.size() > 1 && to_number(words[0]) && to_number(words[1]);
}

// ROS's ost.txt has a key on one line and its numbers on the next ones. Each camera starts with
// [image], and gets the keys of a camera_info under its number.
Entries parse_ost(const std::vector<std::string_view>& lines) {
  Entries entries;
  int camera = -1;
  for (auto line = lines.begin(); line != lines.end();) {
    const std::string_view head = *line++;
    if (const auto name = section_in(head)) {
      if (folded(*name) == "image") {
        ++camera;
      } else {
        entries.add(concat("ost.", camera, ".camera_name"), *name);
      }
      continue;
    }
    std::string numbers;
    for (; line != lines.end() && line->find_first_of("+-.0123456789") == 0; ++line)
      numbers.append(*line).push_back(' ');
    entries.add(concat("ost.", camera, ".", head), numbers);
  }
  return entries;
}

// Comments may stand between the numbers.
std::string text_in(const tinyxml2::XMLElement& element) {
  std::string text;
  for (const auto* node = element.FirstChild(); node != nullptr; node = node->NextSibling()) {
    if (node->ToText() != nullptr) text.append(node->Value()).push_back(' ');
  }
  return text;
}

void add_children(const tinyxml2::XMLElement& parent, const std::string& prefix, Entries& entries) {
  constexpr std::size_t kLongestKey = 200;
  for (const auto* child = parent.FirstChildElement(); child != nullptr;
       child = child->NextSiblingElement()) {
    const std::string key = prefix + child->Name();
    const tinyxml2::XMLElement* const data = child->FirstChildElement("data");
    entries.add(key, text_in(data != nullptr ? *data : *child));
    if (data == nullptr && key.size() < kLongestKey) add_children(*child, key + ".", entries);
  }
}

Entries parse_xml(std::string_view text) {
  tinyxml2::XMLDocument document;
  if (document.Parse(text.data(), text.size()) != tinyxml2::XML_SUCCESS ||
      document.RootElement() == nullptr) {
    fail("its XML is damaged at line ", document.ErrorLineNum());
  }
  Entries entries;
  add_children(*document.RootElement(), "", entries);
  return entries;
}

}  // namespace

Entries parse_entries(std::string_view bytes) {
  if (bytes.starts_with("PK\3\4")) return parse_npz(bytes);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    fail("it is UTF-16; save it as UTF-8");
  if (bytes.find('\0') != kNowhere) fail("it is not a text file, so it is no calibration");
  if (constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
      bytes.starts_with(kByteOrderMark)) {
    bytes.remove_prefix(kByteOrderMark.size());
  }
  if (trimmed(bytes).starts_with('<')) return parse_xml(trimmed(bytes));

  const std::vector<std::string_view> lines = lines_of(bytes);
  const auto has_line = [&](const char* wanted) {
    return std::ranges::any_of(lines,
                               [&](std::string_view line) { return folded(line) == wanted; });
  };
  if (has_line("[image]") && has_line("cameramatrix")) return parse_ost(lines);
  Entries assignments = parse_lines(lines, '=');
  if (has_line("[stereo]") || assignments.has_any({"cam0", "cam1", "baseline"})) return assignments;
  if (std::ranges::any_of(lines, is_kitti_line)) {
    Entries entries = parse_lines(lines, ':');
    entries.add(kKittiSyntax, "");
    return entries;
  }
  return parse_yaml(bytes);
}

}  // namespace costvol::calibration
