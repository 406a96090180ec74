#include <cmath>

#include "calibrate/import/import.hpp"
#include "scenarios/table/columns.hpp"
#include "tests/fuzz/fuzzer.hpp"

void orrery::fuzzing::check(const std::string& input) {
  const auto imported = accepted(
      [&] { return calibrate::import_log(input, "log", {{{"nodes", "2"}, {"bodies", "64"}}}); });
  if (!imported) return;
  for (const auto& [run, seconds, notes] : imported->measurements) {
    require(seconds > 0 && std::isfinite(seconds), "a time is positive");
    require(scenarios::from_settings(scenarios::to_settings(run)) == run, "a run reads back");
  }
}
