// The folders of benchmarks, and their tables.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "costvol/scoreboard.h"
#include "values.h"

namespace costvol::python {
namespace {

using std::filesystem::path;

void open_dataset(Dataset* self, const path& folder, nb::handle task_name) {
  Task task{};
  Reader<Task>::read({"Dataset", "task"}, task_name, task);
  without_gil([&] { new (self) Dataset(folder, task); });
}

// Each as the fields of Python's DatasetPair.
nb::list pairs_of(const Dataset& dataset) {
  const auto or_none = [](const path& file) { return file.empty() ? nb::none() : nb::cast(file); };
  nb::list pairs;
  for (const DatasetPair& pair : dataset.pairs()) {
    pairs.append(nb::make_tuple(pair.name, pair.first, pair.second, or_none(pair.truth),
                                or_none(pair.visible_truth)));
  }
  return pairs;
}

nb::tuple truth_of(const Dataset& dataset, std::size_t index) {
  const GroundTruth truth =
      without_gil([&] { return dataset.load_truth(dataset.pairs().at(index)); });
  return nb::make_tuple(to_numpy(truth.all), to_numpy(truth.visible), to_numpy(truth.foreground),
                        truth.disparity_count);
}

std::vector<double> add_estimate(Scoreboard& board, const Dataset& dataset, std::size_t index,
                                 const Tensor& estimate) {
  const DatasetPair& pair = dataset.pairs().at(index);
  return board.add(pair, without_gil([&] { return dataset.load_truth(pair); }), estimate);
}

std::vector<std::string> keys_of(const Scoreboard& board) {
  std::vector<std::string> keys;
  for (const Figure& figure : board.figures()) keys.push_back(figure.key);
  return keys;
}

}  // namespace

void bind_datasets(nb::module_& module) {
  nb::class_<Dataset>(module, "Dataset")
      .def("__init__", open_dataset, nb::arg("folder"), nb::arg("task").none())
      .def("benchmark", [](const Dataset& self) { return name_of(self.benchmark()); })
      .def("pairs", pairs_of)
      .def("absences", &Dataset::absences)
      .def("load_truth", truth_of)
      .def("result_path", [](const Dataset& self, std::size_t index, const std::string& method) {
        return self.result_path(self.pairs().at(index), method);
      });
  nb::class_<Scoreboard>(module, "Scoreboard")
      .def(nb::init<const Dataset&>(), nb::keep_alive<1, 2>())
      .def("keys", keys_of)
      .def("add", add_estimate)
      .def("total",
           [](const Scoreboard& self, const std::string& key) { return self.total(key).value; });
}

}  // namespace costvol::python
