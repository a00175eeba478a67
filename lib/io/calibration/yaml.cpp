// YAML and JSON, as flat entries.
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <sstream>

#include "core/message.h"
#include "io/calibration/syntax.h"

namespace costvol::calibration {
namespace {

[[noreturn]] void fail_for_size() { fail("it is too deep or too large for a calibration"); }

// A dry run of the parser. yaml-cpp takes hundreds of bytes for each node, and at a token that
// it cannot place, such as a stray comma, it starts empty documents for ever.
class DryRun final : public YAML::EventHandler {
 public:
  static void check(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    DryRun run;
    while (parser.HandleNextDocument(run)) run.count_node();
  }

 private:
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;
  using Style = YAML::EmitterStyle::value;

  void count_node() {
    constexpr int kMostNodes = 100'000;
    if (++nodes_ > kMostNodes) fail_for_size();
  }

  void OnDocumentStart(const Mark& mark) override {
    if (mark.pos == last_start_) throw YAML::ParserException(mark, "a character is out of place");
    last_start_ = mark.pos;
  }
  // NOLINTBEGIN(readability-named-parameter)
  void OnNull(const Mark&, Anchor) override { count_node(); }
  void OnAlias(const Mark&, Anchor) override { count_node(); }
  void OnScalar(const Mark&, const std::string&, Anchor, const std::string&) override {
    count_node();
  }
  void OnSequenceStart(const Mark&, const std::string&, Anchor, Style) override { count_node(); }
  void OnMapStart(const Mark&, const std::string&, Anchor, Style) override { count_node(); }
  // NOLINTEND(readability-named-parameter)
  void OnSequenceEnd() override {}
  void OnMapEnd() override {}
  void OnDocumentEnd() override {}

  int nodes_ = 0;
  int last_start_ = -1;
};

class Flattener {
 public:
  explicit Flattener(Entries& entries) : entries_(entries) {}

  void add(const std::string& key, const YAML::Node& node, int depth) {
    visit(key.size(), depth);
    if (node.IsSequence() && holds_a_map(node, depth)) {
      int index = 0;
      for (const YAML::Node& item : node) add(concat(key, ".", index++), item, depth + 1);
      return;
    }
    if (!node.IsMap() || (!key.empty() && node["data"])) {
      entries_.add(key, text_of(node.IsMap() ? node["data"] : node, depth));
      return;
    }
    for (const auto& entry : node)
      add((key.empty() ? "" : key + ".") + entry.first.Scalar(), entry.second, depth + 1);
  }

 private:
  // Aliases let a small file hold a huge or endless tree.
  void visit(std::size_t bytes, int depth) {
    constexpr int kDeepest = 16;
    constexpr std::size_t kMostBytes = 16 << 20;
    constexpr std::size_t kBytesPerNode = 64;
    bytes_ += bytes + kBytesPerNode;
    if (depth > kDeepest || bytes_ > kMostBytes) fail_for_size();
  }

  bool holds_a_map(const YAML::Node& node, int depth) {
    visit(0, depth);
    if (!node.IsSequence()) return node.IsMap();
    return std::any_of(node.begin(), node.end(),
                       [&](const YAML::Node& item) { return holds_a_map(item, depth + 1); });
  }

  std::string text_of(const YAML::Node& node, int depth) {
    visit(node.Scalar().size(), depth);
    if (!node.IsSequence()) return node.Scalar();
    std::string text;
    // Without a word for a null, the numbers after it would move up.
    for (const YAML::Node& item : node)
      text += item.IsNull() ? "null " : text_of(item, depth + 1) + " ";
    return text;
  }

  Entries& entries_;
  std::size_t bytes_ = 0;
};

}  // namespace

Entries parse_yaml(std::string_view text) {
  // OpenCV starts with %YAML:1.0 and takes `data:[`, which are not YAML.
  std::string plain;
  constexpr std::string_view kTight = "data:[";
  for (std::size_t at = 0; (at = text.find(kTight)) != std::string_view::npos;
       text.remove_prefix(at + kTight.size())) {
    plain.append(text.substr(0, at)).append("data: [");
  }
  plain.append(text);
  if (plain.find('\n') == std::string::npos) std::ranges::replace(plain, '\r', '\n');
  if (const std::size_t start = plain.find("%YAML"); start != std::string::npos) plain[start] = '#';
  Entries entries;
  Flattener flattener(entries);
  try {
    DryRun::check(plain);
    // `rostopic echo` ends with ---, and OpenCV starts another document when it appends.
    for (const YAML::Node& document : YAML::LoadAll(plain)) {
      if (document.IsMap()) flattener.add("", document, 0);
    }
  } catch (const YAML::Exception& error) {
    fail("as YAML or JSON, line ", error.mark.line + 1, " is wrong: ", excerpt(error.msg));
  }
  return entries;
}

}  // namespace costvol::calibration
