// The findings as tables, CSV and JSON.
#include "eval/findings.h"

#include <algorithm>
#include <iostream>
#include <set>

#include "console.h"
#include "costvol/message.h"
#include "costvol/system.h"

namespace costvol::cli {
namespace {

std::string plural(int count, const char* thing) {
  return concat(count, " ", thing, count == 1 ? "" : "s");
}

// Gives the index of the entry that `matches`, after adding `fresh` if none does.
template <class T, class Matches>
std::size_t place_in(std::vector<T>& entries, const T& fresh, const Matches& matches) {
  const auto place = std::ranges::find_if(entries, matches) - entries.begin();
  if (place == std::ssize(entries)) entries.push_back(fresh);
  return place;
}

Table make_table(const Findings& findings, const std::string& title) {
  std::vector<Figure> figures = findings.subject.figures;
  std::erase_if(figures, [&](const Figure& figure) { return figure.table != title; });
  std::set<int> counts;
  for (const Figure& figure : figures) counts.insert(findings.total(figure).pairs);
  counts.erase(0);
  Table table{title, {{""}}};
  if (counts.size() == 1) table.title += " (" + plural(*counts.begin(), "pair") + ")";
  if (counts.size() > 1) table.title += " (pairs in brackets)";

  for (const Figure& figure : figures) {
    const std::size_t column =
        place_in(table.rows[0], figure.column,
                 [&](const std::string& label) { return label == figure.column; });
    auto& row = table.rows[place_in(table.rows, {figure.row},
                                    [&](const auto& cells) { return cells[0] == figure.row; })];
    row.resize(std::max(row.size(), column + 1));
    const auto [value, pairs] = findings.total(figure);
    const bool is_percent = figure.unit == Figure::Unit::percent;
    row[column] = std::isnan(value) ? "-"
                                    : concat(std::fixed, std::setprecision(is_percent ? 2 : 3),
                                             value, is_percent ? " %" : " px",
                                             counts.size() > 1 ? concat(" (", pairs, ")") : "");
  }
  for (auto& row : table.rows) row.resize(table.rows[0].size());
  return table;
}

// A spreadsheet would run a cell that starts like a formula, even in quotes.
std::string csv_text(const std::string& text) {
  if (text.empty()) return "";
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char c : text) cell += c == '"' ? "\"\"" : std::string(1, c);
  return cell + '"';
}

std::string csv_number(double value) {
  return std::isnan(value) ? "" : concat(std::setprecision(10), value);
}

}  // namespace

Subject Subject::of(const Dataset& dataset, const Scoreboard& board) {
  const Benchmark benchmark = dataset.benchmark();
  return {to_string(benchmark),
          to_string(dataset.task()),
          dataset.folder().string(),
          board.figures(),
          [&board](const std::string& key) { return board.total(key); },
          dataset.downscale(),
          board.main_rule(),
          dataset.task() == Task::flow &&
              (benchmark == Benchmark::sintel || benchmark == Benchmark::middlebury)};
}

int Findings::scored_pairs() const {
  return static_cast<int>(
      std::ranges::count_if(pairs, [](const PairFindings& pair) { return !pair.values.empty(); }));
}

int Findings::failed_pairs() const {
  return static_cast<int>(
      std::ranges::count_if(pairs, [](const PairFindings& pair) { return !pair.error.empty(); }));
}

void Findings::note_failures() {
  if (failed_pairs() == 0) return;
  notes.push_back(concat("INCOMPLETE: ", failed_pairs(), " of ", pairs.size(), " pairs failed",
                         withholds_totals
                             ? ". There are no totals while a result is missing or bad."
                             : ", and are not in the totals."));
}

std::string Findings::title() const {
  return concat(subject.benchmark, " ", subject.task, ", ", subject.folder, ": ",
                plural(scored_pairs(), "pair"), " scored");
}

std::string Findings::options_text() const {
  std::string text;
  for (const auto& [key, value] : options.items()) {
    text += concat(text.empty() ? "" : " ", key, "=");
    text += value.is_string()         ? value.get<std::string>()
            : value.is_number_float() ? concat(value.get<double>())
                                      : value.dump();
  }
  return text;
}

std::vector<Table> tables_of(const Findings& findings) {
  std::vector<Table> tables;
  if (findings.withholds_totals || findings.scored_pairs() == 0) return tables;
  std::string last_title;
  for (const Figure& figure : findings.subject.figures) {
    if (std::exchange(last_title, figure.table) == figure.table) continue;
    tables.push_back(make_table(findings, figure.table));
  }
  return tables;
}

void print_table(const Table& table) {
  std::vector<int> widths(table.rows[0].size());
  for (const auto& row : table.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], static_cast<int>(row[i].size()));
    }
  }
  std::cout << '\n' << table.title << '\n';
  for (const auto& row : table.rows) {
    std::string line = concat("  ", std::left, std::setw(widths[0]), row[0]);
    for (std::size_t i = 1; i < row.size(); ++i) line += concat(std::setw(widths[i] + 3), row[i]);
    std::cout << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

void print_tables(const Findings& findings) {
  std::cout << on_one_line(findings.title()) << "\ncostvol " << version() << ": "
            << on_one_line(findings.options_text()) << '\n';
  for (const Table& table : tables_of(findings)) print_table(table);
  if (!findings.notes.empty()) std::cout << '\n';
  for (const std::string& note : findings.notes) std::cout << on_one_line(note) << '\n';
}

void print_csv(const Findings& findings) {
  const std::vector<Figure>& figures = findings.subject.figures;
  std::cout << "row,name";
  for (const Figure& figure : figures) std::cout << ',' << figure.key;
  std::cout << ",compute_ms,error,version,options\n";
  const auto print_row = [&](const char* kind, const PairFindings& row) {
    std::cout << kind << ',' << csv_text(row.name);
    for (std::size_t i = 0; i < figures.size(); ++i) {
      std::cout << ',' << csv_number(row.values.empty() ? NAN : row.values[i]);
    }
    std::cout << ',' << csv_number(row.compute_ms) << ',' << csv_text(row.error) << ','
              << csv_text(version()) << ',' << csv_text(findings.options_text()) << '\n';
  };
  for (const PairFindings& pair : findings.pairs) print_row("pair", pair);

  PairFindings totals;
  PairFindings counts;
  for (const Figure& figure : figures) {
    totals.values.push_back(findings.total(figure).value);
    counts.values.push_back(findings.total(figure).pairs);
  }
  if (const int failed = findings.failed_pairs(); failed > 0) {
    totals.error = plural(failed, "pair") + " failed";
  }
  print_row("total", totals);
  print_row("pairs_in_total", counts);
}

void print_json(const Findings& findings) {
  const std::vector<Figure>& figures = findings.subject.figures;
  Json totals;
  Json counts;
  for (const Figure& figure : figures) {
    totals.emplace(figure.key, findings.total(figure).value);
    counts.emplace(figure.key, findings.total(figure).pairs);
  }
  Json pairs = Json::array();
  for (const PairFindings& pair : findings.pairs) {
    Json entry = {{"name", pair.name}};
    for (std::size_t i = 0; i < pair.values.size(); ++i) {
      entry.emplace(figures[i].key, pair.values[i]);
    }
    if (!std::isnan(pair.compute_ms)) entry.emplace("compute_ms", pair.compute_ms);
    if (!pair.error.empty()) entry.emplace("error", pair.error);
    pairs.push_back(entry);
  }
  print_json(Json{{"version", version()},
                  {"benchmark", findings.subject.benchmark},
                  {"task", findings.subject.task},
                  {"folder", findings.subject.folder},
                  {"downscale", findings.subject.downscale},
                  {"options", findings.options},
                  {"scored_pairs", findings.scored_pairs()},
                  {"failed_pairs", findings.failed_pairs()},
                  {"totals", totals},
                  {"pairs_in_total", counts},
                  {"notes", findings.notes},
                  {"pairs", pairs}});
}

}  // namespace costvol::cli
