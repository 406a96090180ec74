#include "calibrate/metg.hpp"

#include "cli/question.hpp"
#include "cli/subcommands.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/names.hpp"
#include "support/error.hpp"

namespace orrery::cli {
namespace {

struct MetgFlags {
  std::vector<std::string> run_files;
  double threshold = 0.5;
  bool curve = false;
  std::string format;
};

Cell cell_of(const std::optional<double>& number) { return number ? Cell(*number) : Cell(); }

Cell cell_of(const std::optional<model::Basis>& basis) {
  return basis ? Cell(std::string(name_of(*basis))) : Cell();
}

Table points_of(const calibrate::EfficiencyCurve& curve) {
  Table table{.columns = {"origin", "iterations", "task_seconds", "efficiency", "efficiency_low",
                          "efficiency_high", "basis", "alternative"}};
  for (std::size_t i = 0; const auto& point : curve.points) {
    const auto bounds = curve.efficiency_bounds(i++);
    table.rows.push_back({std::string(name_of(curve.origin)), point.iterations, point.task_seconds,
                          point.efficiency, bounds ? Cell(bounds->first) : Cell(),
                          bounds ? Cell(bounds->second) : Cell(), cell_of(point.basis),
                          curve.alternative});
  }
  return table;
}

Table table_of(const calibrate::EfficiencyCurve& curve, const MetgFlags& options) {
  if (options.curve) return points_of(curve);
  const auto metg = metg_of(curve, options.threshold);
  const char* remark = !metg                  ? "never reaches the threshold; run more iterations"
                       : metg->is_upper_bound ? "an upper bound; run fewer iterations"
                                              : "";
  return {{"origin", "metg_seconds", "remark", "metg_low_seconds", "metg_high_seconds", "basis",
           "alternative"},
          {{std::string(name_of(curve.origin)), metg ? Cell(metg->seconds) : Cell(), remark,
            metg ? cell_of(metg->low_seconds) : Cell(), metg ? cell_of(metg->high_seconds) : Cell(),
            cell_of(curve.basis()), curve.alternative}}};
}

void run(const MetgFlags& options) {
  std::vector<scenarios::Row> rows;
  for (const scenarios::RunTable& table : questions::TimingFiles{options.run_files}.read())
    rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  std::vector<scenarios::Run> runs;
  std::vector<Table> tables;
  std::vector<calibrate::EfficiencyCurve> curves = calibrate::efficiency_curves(rows);
  const bool has_alternatives =
      std::ranges::adjacent_find(curves, std::not_equal_to(),
                                 &calibrate::EfficiencyCurve::alternative) != curves.end();
  for (calibrate::EfficiencyCurve& curve : curves) {
    if (!has_alternatives && options.format == "table") curve.alternative.clear();
    runs.push_back(curve.run);
    runs.back().set(scenarios::arguments::iterations, 0);
    tables.push_back(table_of(curve, options));
  }
  if (runs.empty()) {
    throw InputError(options.run_files.front() +
                     " has no taskgraph rows with a kernel, iterations and a time; "
                     "measure or predict a sweep over iterations first");
  }
  const Table table = nested(distinguishing_columns(runs), tables);
  print(options.format == "table" ? without_empty_columns(table) : table, options.format);
}

}  // namespace

void add_metg(Command orrery) {
  const Command command = orrery.subcommand("metg",
                                            "Find the minimum effective task granularity (METG): "
                                            "the shortest task that keeps half of peak throughput");
  auto& options = command.runs<MetgFlags>(run);
  command.option("runs FILE", options.run_files, "Run tables with a sweep over iterations")
      .required();
  command.option("--efficiency", options.threshold, "The share of peak throughput to keep")
      .within(0.01, 1);
  command.flag("--curve", options.curve, "Print the efficiency at each task size");
  add_format_option(command, options.format);
  command.footer(
      "Example: orrery predict --model mi210 mi210-metg --format csv > runs.csv; orrery "
      "metg runs.csv");
}

}  // namespace orrery::cli
