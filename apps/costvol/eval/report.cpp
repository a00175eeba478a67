// The findings as one HTML page.
#include <algorithm>
#include <tuple>

#include "costvol/colours.h"
#include "costvol/field.h"
#include "costvol/io.h"
#include "costvol/system.h"
#include "eval/findings.h"
#include "eval/thumbnails.h"

namespace costvol::cli {
namespace {

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.4 system-ui, sans-serif; max-width: 1260px; margin: 1.5em auto; padding: 0 1em; color: #222; }
h1 { font-size: 1.4em; } h2 { font-size: 1.2em; margin-top: 1.5em; }
h3 { font-size: 1em; margin: 1.5em 0 .4em; } h3 span, figcaption { font-weight: normal; color: #555; }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums; }
caption { text-align: left; font-weight: 600; white-space: nowrap; }
th, td { padding: .2em .9em; text-align: right; border-bottom: 1px solid #ddd; } th:first-child { text-align: left; }
.pictures { display: grid; grid-template-columns: 1fr 1fr; gap: .5em; }
figure { margin: 0; } figure > img { width: 100%; display: block; }
figcaption { font-size: .85em; } figcaption img { vertical-align: middle; }
.band { display: inline-block; padding: .1em .6em; font-size: .85em; } .error { color: #b00; }
</style>
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text) {
    const bool is_markup = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    html += is_markup ? concat("&#", int{c}, ";") : std::string(1, c);
  }
  return html;
}

std::string base64(std::string_view bytes) {
  constexpr const char* kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view group = bytes.substr(first, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      bits |= unsigned{static_cast<unsigned char>(group[i])} << (16 - 8 * i);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
    }
  }
  return text;
}

// JPEG would smear single pixels and flat colours, so only smooth pictures get it.
enum class Format { png, jpeg };

std::string image_tag(const Array& picture, Format format, const char* description) {
  constexpr int kQuality = 85;
  const bool is_png = format == Format::png;
  return concat("<img alt=\"", description, "\" src=\"data:image/", is_png ? "png" : "jpeg",
                ";base64,", base64(is_png ? to_png(picture) : to_jpeg(picture, kQuality)), "\">");
}

std::string figure(const Array& picture, Format format, const char* name,
                   const std::string& legend) {
  return concat("<figure>", image_tag(picture, format, name), "<figcaption>", name, legend,
                "</figcaption></figure>\n");
}

// Colours a pair's estimate and truth alike.
class Palette {
 public:
  explicit Palette(const ConstView& truth) : is_flow_(is_flow(truth)) {
    if (is_flow_) {
      max_flow_ = usual_max_flow(truth);
    } else {
      range_ = usual_range(truth);
      range_.max = std::max(range_.max, range_.min + 1);
    }
  }

  Array picture_of(const ConstView& field) const {
    return is_flow_ ? paint_flow(field, max_flow_) : paint_disparity(field, range_);
  }

  std::string legend() const {
    if (is_flow_) return concat(": full colour at ", max_flow_, " px");
    const Array ramp = paint(128, 10, [](std::int64_t x, std::int64_t /*y*/) {
      return disparity_colour(static_cast<double>(x) / 127);
    });
    return concat(": ", range_.min, " ", image_tag(ramp, Format::png, "blue to red"), " ",
                  range_.max, " px");
  }

 private:
  bool is_flow_;
  float max_flow_ = 0;
  DisparityRange range_;
};

std::string table_html(const Table& table) {
  std::string html = "<table><caption>" + escaped(table.title) + "</caption>\n";
  for (const auto& row : table.rows) {
    html += "<tr>";
    for (const std::string& cell : row) {
      const char* const tag = &row == table.rows.data() || &cell == row.data() ? "th" : "td";
      html += concat("<", tag, ">", escaped(cell), "</", tag, ">");
    }
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

std::string legends_html(const Findings& findings) {
  const OutlierRule rule = findings.subject.main_rule;
  std::string html = "<p>Errors: ";
  for (const auto& [limit, colour] : kErrorBands) {
    const bool is_dark = colour[1] < 130;
    html += concat(
        R"(<span class="band" style="background:rgb()", int{colour[0]}, ",", int{colour[1]}, ",",
        int{colour[2]}, ");color:", is_dark ? "#fff" : "#000", "\">",
        std::isinf(limit) ? "more" : concat("&le; ", std::setprecision(3), limit * rule.pixels),
        "</span>");
  }
  html += concat(" px. Blue is right; yellow and red are outliers, above ", rule.pixels, " px",
                 rule.share > 0 ? ". The limits grow with true values above 60 px" : "",
                 ". Holes are filled by KITTI's rule, occluded pixels are darker, and black has no "
                 "value.</p>\n");
  if (findings.subject.task == to_string(Task::stereo)) return html;
  constexpr int kRadius = 40;
  const Array wheel = paint(2 * kRadius + 1, 2 * kRadius + 1, [](std::int64_t x, std::int64_t y) {
    const float u = static_cast<float>(x - kRadius) / kRadius;
    const float v = static_cast<float>(y - kRadius) / kRadius;
    return u * u + v * v <= 1 ? flow_colour(u, v) : Rgb{255, 255, 255};
  });
  return concat(
      html, "<figure><figcaption>", image_tag(wheel, Format::png, "colour wheel"),
      " Flow, as seen from the centre. Vectors beyond the rim are darker.</figcaption></figure>\n");
}

}  // namespace

PairPage make_page(const Findings& findings, const std::string& name, const ConstView& image,
                   const ConstView& estimate, const GroundTruth& truth) {
  const OutlierRule rule = findings.subject.main_rule;
  const Score result = score(estimate, truth.widest(), rule);
  const Thumbnails small(estimate);
  const Array small_truth = small.shrunk(truth.widest());
  const Palette palette(small_truth);

  std::string html = concat("<section><h3>", escaped(name), " <span>");
  html += result.pixels == 0
              ? "has no ground-truth pixels"
              : concat(std::fixed, std::setprecision(2), result.outlier_percent(),
                       " % outliers, EPE ", result.epe(), " px, density ", 100 * result.density(),
                       " %, over ", truth.all ? "all" : "the non-occluded", " pixels");
  html += "</span></h3><div class=\"pictures\">\n";
  html += image && size_text(image) == size_text(estimate)
              ? figure(small.of_image(image), Format::jpeg, "Image", "")
              : "<figure><figcaption>The image is absent.</figcaption></figure>\n";
  html += figure(small.of_errors(estimate, truth, rule), Format::png, "Errors", "");
  html += figure(palette.picture_of(small.shrunk(estimate)), Format::jpeg, "Estimate",
                 palette.legend());
  const bool is_sparse = 2 * result.pixels < estimate.shape()[0] * estimate.shape()[1];
  html += figure(palette.picture_of(small_truth), is_sparse ? Format::png : Format::jpeg,
                 "Ground truth", palette.legend());
  const double badness = findings.subject.ranks_by_epe ? result.epe() : result.outlier_percent();
  return {std::isnan(badness) ? -1 : badness, html + "</div></section>\n"};
}

std::string make_report(const Findings& findings) {
  const std::string title = escaped(findings.title());
  std::string html =
      concat(kHead, "<title>", title, "</title></head><body>\n<h1>", title, "</h1>\n<p>costvol ",
             version(), ": ", escaped(findings.options_text()), "</p>\n");
  for (const Table& table : tables_of(findings)) html += table_html(table);
  for (const std::string& note : findings.notes) html += "<p>" + escaped(note) + "</p>\n";

  std::vector<const PairPage*> pages;
  for (const PairFindings& pair : findings.pairs) {
    if (pair.page) pages.push_back(&*pair.page);
    if (pair.error.empty()) continue;
    html += concat("<p class=\"error\">", escaped(pair.name), ": ", escaped(pair.error), "</p>\n");
  }
  if (!pages.empty()) {
    html += concat("<h2>Pairs, from worst to best by ",
                   findings.subject.ranks_by_epe ? "EPE" : "outliers", "</h2>\n",
                   legends_html(findings));
  }
  std::ranges::sort(pages, [](const PairPage* a, const PairPage* b) {
    return std::tie(b->badness, a) < std::tie(a->badness, b);
  });
  for (const PairPage* page : pages) html += page->html;
  return html + "</body></html>\n";
}

}  // namespace costvol::cli
