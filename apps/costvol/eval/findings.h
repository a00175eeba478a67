// What an evaluation found, and the ways to present it.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "costvol/scoreboard.h"
#include "json.h"

namespace costvol::cli {

/// A pair's part of the report.
struct PairPage {
  double badness;  ///< Pages are sorted by it.
  std::string html;
};

struct PairFindings {
  std::string name;
  std::vector<double> values = {};  ///< One for each figure; none if the pair was not scored.
  double compute_ms = NAN;
  std::string error = {};
  std::optional<PairPage> page = std::nullopt;
};

/// What is scored, and by which figures.
struct Subject {
  std::string benchmark;
  std::string task;
  std::string folder;
  std::vector<Figure> figures;
  std::function<Scoreboard::Total(const std::string& key)> total;
  int downscale = 1;
  OutlierRule main_rule = {};
  bool ranks_by_epe = false;

  /// `board` must outlive it.
  static Subject of(const Dataset& dataset, const Scoreboard& board);
};

struct Findings {
  Subject subject;
  /// What made the results: the matcher's options, or the folder.
  Json options = Json::object();
  std::vector<PairFindings> pairs = {};
  std::vector<std::string> notes = {};
  /// Leaving a method's worst results out must not improve its score.
  bool withholds_totals = false;

  Scoreboard::Total total(const Figure& figure) const {
    return withholds_totals ? Scoreboard::Total{NAN, 0} : subject.total(figure.key);
  }
  int scored_pairs() const;
  int failed_pairs() const;
  /// Call it after the last pair.
  void note_failures();
  std::string title() const;
  /// "preset=fast cost=census".
  std::string options_text() const;
};

/// One of a benchmark's tables, as text. The first row and column are the labels.
struct Table {
  std::string title;
  std::vector<std::vector<std::string>> rows;
};
/// None if the totals are withheld, or nothing was scored.
std::vector<Table> tables_of(const Findings& findings);

void print_table(const Table& table);
void print_tables(const Findings& findings);
void print_csv(const Findings& findings);
void print_json(const Findings& findings);

/// `image` may be absent.
PairPage make_page(const Findings& findings, const std::string& name, const ConstView& image,
                   const ConstView& estimate, const GroundTruth& truth);
/// One HTML page that needs no other file.
std::string make_report(const Findings& findings);

}  // namespace costvol::cli
