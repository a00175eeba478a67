// A benchmark's own tables, summed up pair by pair.
//
//   const costvol::Dataset dataset("kitti2015", costvol::Task::stereo);
//   costvol::Scoreboard board(dataset);
//   for (const auto& pair : dataset.pairs()) board.add(pair, dataset.load_truth(pair), run(pair));
//   double d1 = board.total("d1_all_noc").value;
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "costvol/dataset.h"
#include "costvol/score.h"

#pragma GCC visibility push(default)
namespace costvol {

/// One cell of a table.
struct Figure {
  enum class Unit { percent, pixels };

  std::string key;  ///< Such as "d1_all_noc". It is unique among a benchmark's figures.
  std::string table;
  std::string row;
  std::string column;
  Unit unit;
};

class Scoreboard {
 public:
  struct Total {
    double value;  ///< NaN if no pair has the ground truth that it needs.
    int pairs;
  };

  explicit Scoreboard(const Dataset& dataset);
  ~Scoreboard();
  Scoreboard(Scoreboard&& other) noexcept;
  Scoreboard& operator=(Scoreboard&& other) noexcept;

  /// Table by table and row by row: the benchmark's own, and then one that is the same for all.
  const std::vector<Figure>& figures() const;

  /// Gives the pair's own value of each figure, or NaN. If it throws, nothing has been added.
  /// For Middlebury's stereo, the estimate may have a half or a quarter of the truth's size.
  std::vector<double> add(const DatasetPair& pair, const GroundTruth& truth,
                          const ConstView& estimate);

  Total total(const std::string& key) const;

  /// The benchmark's usual rule, in the images' own pixels: that by which to rank or colour errors.
  OutlierRule main_rule() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace costvol
#pragma GCC visibility pop
