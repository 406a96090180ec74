#include "scenarios/table/run_table.hpp"

#include <array>

#include "tests/fuzz/timings.hpp"

void orrery::fuzzing::check(const std::string& input) {
  using namespace scenarios;
  imply_application();
  constexpr std::array<std::string_view, 3> platform_keys{"bandwidth", "cores", "gpus"};
  const TimingOptions options{input.size() % 2 == 0 ? std::optional(4L) : std::nullopt};
  for (const TimingOptions* timings : {static_cast<const TimingOptions*>(nullptr), &options}) {
    const auto table = accepted([&] {
      return parse_run_table(input, "runs.csv", Cells::keep, {platform_keys, {}, timings});
    });
    if (!table) continue;
    check_rows(*table);
    for (const Row& row : table->rows)
      require(row.cells.size() == table->columns.size(), "a row has a cell for each column");
  }
}
