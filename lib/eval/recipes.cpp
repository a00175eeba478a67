#include "eval/recipes.h"

#include "core/message.h"

namespace costvol::eval {
namespace {

using Region = Selection::Region;
using Layer = Selection::Layer;

// Adds cells to the current row of the current table.
struct Writer {
  void cell(const std::string& column, const std::string& key, const Selection& selection,
            Reading reading) {
    const bool is_length = reading == Reading::epe || reading == Reading::estimated_epe;
    const bool is_of_estimated =
        reading == Reading::estimated_outliers || reading == Reading::estimated_epe;
    const Figure figure{key, table, row, column,
                        is_length ? Figure::Unit::pixels : Figure::Unit::percent};
    recipes.push_back({figure, selection, reading, pools, is_length ? factor : 1, prefix,
                       is_of_estimated && punishes_empty});
  }

  std::vector<Recipe>& recipes;
  std::string table;
  bool pools;
  double factor = 1;
  std::string row = {};
  std::string prefix = {};
  bool punishes_empty = false;
};

struct NamedRegion {
  Region region;
  std::string name;
};

Selection kitti_rule(Region region, Layer layer = Layer::both) {
  return {region, OutlierRule().pixels, OutlierRule().share, layer};
}

void add_kitti2015(std::vector<Recipe>& recipes, Task task) {
  const std::string label = task == Task::stereo ? "D1" : "Fl";
  const std::string stem = task == Task::stereo ? "d1_" : "fl_";
  Writer out{recipes, "Errors above 3 px and 5 %, pooled over all pixels", true};
  for (const auto& [region, name] : {NamedRegion{Region::all, "occ"}, {Region::visible, "noc"}}) {
    for (const bool is_filled : {true, false}) {
      out.row = name + (is_filled ? "" : ", estimated");
      for (const auto& [layer, part] :
           {std::pair{Layer::background, "bg"}, {Layer::foreground, "fg"}, {Layer::both, "all"}}) {
        out.cell(
            concat(label, "-", part), concat(stem, part, "_", name, is_filled ? "" : "_estimated"),
            kitti_rule(region, layer), is_filled ? Reading::outliers : Reading::estimated_outliers);
      }
      if (!is_filled) continue;
      out.cell("Density", "density_percent_" + name, kitti_rule(region), Reading::density);
    }
  }
}

void add_kitti2012(std::vector<Recipe>& recipes) {
  Writer out{recipes, "Errors above each limit, as the mean over the pairs", false};
  for (const int limit : {2, 3, 4, 5}) {
    out.row = concat(limit, " px");
    const Selection noc{Region::visible, static_cast<double>(limit)};
    const Selection all{Region::all, static_cast<double>(limit)};
    out.cell("Out-Noc", concat("out_noc_", limit), noc, Reading::outliers);
    out.cell("Out-All", concat("out_all_", limit), all, Reading::outliers);
    if (limit != 3) continue;
    out.cell("Avg-Noc", "avg_noc", noc, Reading::epe);
    out.cell("Avg-All", "avg_all", all, Reading::epe);
    out.cell("Density", "density_percent", all, Reading::density);
  }
}

void add_middlebury_stereo(std::vector<Recipe>& recipes, int downscale) {
  Writer out{recipes,
             concat("Without filling, in ", downscale > 1 ? "full-size" : "the images' own",
                    " pixels, as the mean over the scenes"),
             false, static_cast<double>(downscale)};
  for (const auto& [region, name] :
       {NamedRegion{Region::visible, "nonocc"}, {Region::all, "all"}}) {
    Selection selection{.region = region, .is_prepared = true};
    for (const bool is_total : {false, true}) {
      out.row = name + (is_total ? ", with invalid" : "");
      for (const double limit : {0.5, 1.0, 2.0, 4.0}) {
        selection.limit = limit / downscale;
        out.cell(concat("bad ", limit), concat(is_total ? "total_" : "bad_", limit, "_", name),
                 selection, is_total ? Reading::bad_or_invalid : Reading::bad);
      }
      if (is_total) continue;
      out.cell("invalid", "invalid_" + name, selection, Reading::invalid);
      out.cell("avgerr", "avgerr_" + name, selection, Reading::estimated_epe);
    }
  }
}

// Unlike Middlebury, it counts bad pixels among those that have a value.
void add_eth3d(std::vector<Recipe>& recipes) {
  Writer out{recipes, "Without filling, among the estimated pixels, as the mean over the scenes",
             false};
  out.punishes_empty = true;
  for (const auto& [region, name] :
       {NamedRegion{Region::visible, "nonocc"}, {Region::all, "all"}}) {
    Selection selection{.region = region, .is_prepared = true};
    for (const bool is_total : {false, true}) {
      out.row = name + (is_total ? ", holes as bad" : "");
      for (const double limit : {0.5, 1.0, 2.0, 4.0}) {
        selection.limit = limit;
        out.cell(concat("bad ", limit), concat(is_total ? "total_" : "bad_", limit, "_", name),
                 selection, is_total ? Reading::bad_or_invalid : Reading::estimated_outliers);
      }
      if (is_total) continue;
      out.cell("coverage", "coverage_" + name, selection, Reading::density);
      out.cell("avgerr", "avgerr_" + name, selection, Reading::estimated_epe);
    }
  }
}

void add_middlebury_flow(std::vector<Recipe>& recipes) {
  Writer out{recipes, "End-point errors, as the mean over the scenes", false, 1, "all"};
  out.cell("EPE", "epe", {}, Reading::epe);
  for (const double limit : {0.5, 1.0, 2.0}) {
    out.cell(concat("R", limit), concat("r", limit), {Region::all, limit}, Reading::outliers);
  }
}

void add_sintel(std::vector<Recipe>& recipes) {
  Writer out{recipes, "End-point errors, pooled over all valid pixels", true};
  for (const std::string pass : {"clean", "final"}) {
    out.row = pass;
    out.prefix = pass + "/";
    const auto add = [&](const char* column, const char* key, const Selection& selection) {
      out.cell(column, concat("epe_", key, "_", pass), selection, Reading::epe);
    };
    add("EPE all", "all", {});
    add("matched", "matched", {Region::visible});
    add("unmatched", "unmatched", {Region::occluded});
    add("s0-10", "s0_10", {.longest = 10});
    add("s10-40", "s10_40", {.shortest = 10, .longest = 40});
    add("s40+", "s40", {.shortest = 40});
  }
}

void add_common(std::vector<Recipe>& recipes) {
  Writer out{recipes,
             "One rule for all benchmarks: KITTI's fill, pooled, in the images' own pixels", true};
  for (const auto& [region, name] : {NamedRegion{Region::visible, "noc"}, {Region::all, "all"}}) {
    out.row = name;
    out.cell("> 3 px, 5 %", "pooled_outliers_" + name, kitti_rule(region), Reading::outliers);
    out.cell("> 1 px", "pooled_over_1px_" + name, {region, 1}, Reading::outliers);
    out.cell("EPE", "pooled_epe_" + name, kitti_rule(region), Reading::epe);
    out.cell("Density", "pooled_density_percent_" + name, kitti_rule(region), Reading::density);
  }
}

}  // namespace

std::vector<Recipe> recipes_for(const Dataset& dataset) {
  std::vector<Recipe> recipes;
  switch (dataset.benchmark()) {
    case Benchmark::kitti2015:
      add_kitti2015(recipes, dataset.task());
      break;
    case Benchmark::kitti2012:
      add_kitti2012(recipes);
      break;
    case Benchmark::middlebury:
      dataset.task() == Task::stereo ? add_middlebury_stereo(recipes, dataset.downscale())
                                     : add_middlebury_flow(recipes);
      break;
    case Benchmark::sintel:
      add_sintel(recipes);
      break;
    case Benchmark::eth3d:
      add_eth3d(recipes);
      break;
  }
  add_common(recipes);
  return recipes;
}

}  // namespace costvol::eval
