#include "scenarios/table/run_table.hpp"

#include <array>
#include <cmath>

#include "scenarios/table/columns.hpp"
#include "tests/fuzz/fuzzer.hpp"

void orrery::fuzzing::check(const std::string& input) {
  using namespace scenarios;
  constexpr std::array<std::string_view, 3> platform_keys{"bandwidth", "cores", "gpus"};
  const auto table =
      accepted([&] { return parse_run_table(input, "runs.csv", Cells::keep, {platform_keys}); });
  if (!table) return;
  for (const Row& row : table->rows) {
    const double seconds = row.seconds.value_or(1);
    require(seconds > 0 && std::isfinite(seconds), "a time is positive");
    require(row.cells.size() == table->columns.size(), "a row has a cell for each column");
    require(from_settings(to_settings(row.run)) == row.run, "a run reads back");
  }
}
