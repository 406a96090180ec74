#include "scenarios/table/scenario.hpp"

#include "tests/fuzz/fuzzer.hpp"

void orrery::fuzzing::check(const std::string& input) {
  const auto scenario = accepted([&] { return scenarios::parse_scenario(input, "s.toml"); });
  if (!scenario) return;
  require(scenario->repetitions > 0, "a run is made at least once");
  for (const scenarios::Row& row : scenario->runs.rows) {
    require(row.cells.size() == scenario->runs.columns.size(), "a row has a cell for each column");
    require(completed(row.run) == row.run, "a run is complete");
  }
}
